//go:build integration

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestHomeOnAPhoneDecidesInViewAndAsksBeforePausingAll(t *testing.T) {
	v := visitDemo(t)
	v.askFor(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	v.sees(pageCard, "Change the priority of TKT-1")
	v.actAs(rig.Lead1)
	v.click("#show-home")
	v.do(chromedp.EmulateViewport(390, 720))
	v.sees("#home", "As of", "Open the thread")
	v.screenshot("phone-home")

	v.click(`#home [data-button="Review"]`)
	hidden := await[string](v, "(e) => String(e.scrollHeight - e.clientHeight)", "#modal", "Change the priority of TKT-1")
	assert.Equal(t, "0", hidden, "pixels of the card that are out of view")
	v.screenshot("phone-review")
	v.click(`#modal [data-button="Approve"]`)
	v.sees("#modal", "Applied.")
	v.click("#modal-close")

	v.click(`#home [data-button="Pause every action"]`)
	v.sees("#confirm", "Pause every action?")
	v.screenshot("phone-pause")
	v.click(`#confirm [data-button="Back"]`)
	v.click(`#home [data-button="Pause every action"]`)
	v.click(`#confirm [data-button="Pause everything"]`)
	v.sees("#home", "Done. Paused now: every action")
}
