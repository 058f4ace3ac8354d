//go:build integration

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestDemoPageShowsAPlanASuggestionAndAnUndo(t *testing.T) {
	v := visitDemo(t)
	v.choose(9)
	v.send("#composer")
	v.sees(pageCard, "$1,708.00")
	v.choose(10)
	v.is(rig.Finance1)
	v.screenshot("plan")
	v.press("Approve")
	v.sees(pageAgent, "The plan was applied")
	v.sees(pageCard, "Applied")
	assert.Equal(t, "14 14 14", await[string](v, `(e) => [...e.cells].map((c) => c.innerText).join(" ")`, "#coach [data-row]:has([data-changed])"))
	assert.LessOrEqual(t, await[int](v, `(e) => e.querySelectorAll("[data-event-type]").length`, "#replies"), 6, "posts")
	v.screenshot("plan-applied")

	v.choose(11)
	v.is(rig.Support1)
	v.send("#composer")
	v.sees(pageCard, "Refund $240.00")
	v.choose(12)
	v.is(rig.Finance1)
	v.press("Suggest a change…")
	await[bool](v, "(e) => (e.focus(), e.select(), true)", `#modal [name="argument:amount_cents"]`)
	v.do(chromedp.KeyEvent("150"))
	v.screenshot("suggest")
	v.click("#modal-submit")
	v.sees(pageAgent, "press Accept")
	v.choose(13)
	v.is(rig.Support1)
	v.screenshot("suggested")
	v.press("Accept")
	v.sees(pageAgent, "$150.00", "was applied")
	v.screenshot("accepted")

	v.choose(14)
	v.send("#composer")
	v.sees(pageCard, "south depot")
	v.actAs(rig.Lead1)
	v.press("Approve")
	v.sees(`#coach [data-row="P-16"]`, "south")
	v.choose(15)
	v.is(rig.Support1)
	v.press("Undo")
	v.click(`#confirm [data-button="Undo"]`)
	v.sees(pageCard, "north depot")
	v.actAs(rig.Lead1)
	v.screenshot("undo")
	v.press("Approve")
	v.sees(`#coach [data-row="P-16"]`, "north")
	v.click("#show-tables")
	v.sees(`[data-table="repayments"] [data-row="15"]`, "P-15", "15000")
}

func TestDemoPageLeavesOutAnItemAndSuggestsAChoiceOnAPhone(t *testing.T) {
	v := visitDemo(t)
	v.choose(9)
	v.send("#composer")
	v.sees(pageCard, "$1,708.00")
	v.resize(390, 720)
	v.click("#coach-next")
	v.is(rig.Finance1)
	v.screenshot("plan-phone")
	v.press("Leave out items…")
	v.click(`#modal [name="7"]`)
	v.screenshot("leave-out-phone")
	v.click("#modal-submit")
	v.sees(pageCard, "$728.00")
	v.press("Approve")
	v.sees(pageAgent, "26 of its 28 steps", "Steps 13, 14: left out by finance1")
	v.screenshot("partial-phone")

	v.resize(1440, 900)
	v.choose(14)
	v.send("#composer")
	v.sees(pageCard, "south depot")
	v.actAs(rig.Lead1)
	v.press("Suggest a change…")
	await[bool](v, `(e) => e.value === "south" && (e.value = "east", true)`, "#modal select")
	v.click("#modal-submit")
	v.actAs(rig.Support1)
	v.press("Accept")
	v.sees(`#coach [data-row="P-16"]`, "east")
}
