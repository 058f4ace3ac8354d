//go:build integration

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// What the open thread shows.
const (
	pageCard    = `#replies [data-event-type="countersign_card"]`
	pageAgent   = `#replies [data-event-type="countersign_agent"]`
	pageWhisper = `#replies [data-ephemeral]`
)

func TestDemoPageApprovesAfterARestart(t *testing.T) {
	v := visitDemo(t)
	v.screenshot("welcome")
	v.choose(1)
	v.send("#composer")
	v.is(rig.Lead1)
	v.sees(pageCard, "Change the priority of TKT-1", "low", "high")
	v.screenshot("pending")

	v.press("Approve")
	v.sees(pageWhisper, "nobody may decide their own request")
	v.choose(2)
	v.is(rig.Lead1Alt)
	for _, refused := range []struct{ account, why string }{
		{rig.Lead1Alt, "nobody may decide their own request"},
		{rig.Stranger, "not in Countersign's directory"},
		{rig.Finance1, "do not hold a role"},
	} {
		v.actAs(refused.account)
		v.seesNo(pageWhisper)
		v.press("Approve")
		v.sees(pageWhisper, "Only visible to you", refused.why)
	}
	v.screenshot("refused")

	v.choose(3)
	v.is(rig.Lead2)
	v.sees(`[data-row="TKT-1"]`, "low")
	v.click("#restart")
	v.sees("#toast", "The bot has restarted.")
	v.press("Approve")
	v.sees(pageCard, "Applied", "Approved by lead2")
	v.seesNo(pageCard + " [data-button]")
	v.sees(pageAgent, "in its own words", "was applied", "lead2")
	v.sees(`[data-row="TKT-1"] [data-changed]`, "high")
	v.screenshot("applied")
}

func TestDemoPageDeniesWithAReason(t *testing.T) {
	const hostile = `<img src=x onerror=alert(1)> <!channel> *bold* [link](javascript:alert(1)) &amp;`
	v := visitDemo(t)
	v.write("#composer-text", `@countersign set_priority ticket_id=TKT-1 priority=high note="`+hostile+`"`)
	v.send("#composer")
	v.sees(pageCard, hostile, "unverified")

	v.actAs(rig.Lead2)
	v.press("Deny with reason…")
	v.sees("#modal", "Deny or ask for a change", "TKT-1")
	v.click("#modal-close")
	v.press("Deny with reason…")
	v.write("#modal textarea", "No: "+hostile)
	v.screenshot("modal")
	v.click("#modal-submit")

	v.sees(pageCard, "Denied", "lead2", "No: "+hostile)
	v.sees(pageAgent, "was denied by lead2", "<img src=x onerror=alert(1)>")
	v.seesNo(`#modal[open], #replies .blocks :is(img, a, [data-button], [data-mention="channel"])`)
	v.click("#show-tables")
	v.sees(`[data-row="TKT-1"]`, "low")
	v.screenshot("denied")
}

func TestDemoPageSetsTheAgentApartFromTheCard(t *testing.T) {
	v := visitDemo(t)
	v.do(chromedp.EmulateViewport(1440, 980))
	v.write("#composer-text", "@countersign refund ticket_id=TKT-2 amount_cents=50000")
	v.send("#composer")
	v.sees(pageAgent, "in its own words", "more than what is left")
	v.write("#reply-text", "refund ticket_id=TKT-2 amount_cents=24000")
	v.send("#reply")
	v.sees(pageCard+" h3", "Refund $240.00")
	v.actAs(rig.Finance1)
	v.screenshot("agent-and-card")
}

// The pictures in the README and docs/using/ask-and-approve.md come from here. To retake them:
//
//	go test -tags integration ./internal/test/e2e -run TestDemoPageShowsTheManualsCards
//	for name in request plan warning; do cp out/demo-card-$name.png docs/images/card-$name.png; done
func TestDemoPageShowsTheManualsCards(t *testing.T) {
	v := visitDemo(t)
	v.askFor(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	v.screenshotCard("card-request", "Refund $240.00", "Approve")

	v.choose(9)
	v.send("#composer")
	v.screenshotCard("card-plan", "$1,708.00", "Approve")

	v.choose(32)
	v.send("#composer")
	v.sees(pageAgent, "collector@example.net")
	v.choose(33)
	v.send("#reply")
	v.screenshotCard("card-warning", "was not typed by support1", "Approve")
}

func TestDemoPageKeepsTheRestOfItsSuggestions(t *testing.T) {
	v := visitDemo(t)
	v.choose(4)
	v.send("#composer")
	v.sees(pageAgent, "refund was applied")
	v.screenshot("small-refund")
	v.choose(4)
	v.send("#composer")
	v.sees(pageAgent, "was not applied")
	v.screenshot("second-refund")

	v.choose(5)
	v.send("#composer")
	v.sees(pageCard, "ORD-3")
	v.actAs(rig.Finance1)
	v.press("Approve")
	v.sees(pageCard, "Approved so far by: finance1")
	v.screenshot("large-refund")
	v.actAs(rig.Finance2)
	v.press("Approve")
	v.sees(pageCard, "Applied", "finance1", "finance2")

	v.choose(6)
	v.send("#composer")
	v.sees(pageCard, "TKT-2")
	v.choose(7)
	v.send("#reply")
	v.sees(pageCard, "TKT-2", "urgent")
	v.actAs(rig.Lead1)
	v.press("Approve")
	v.sees(pageAgent, "set_priority was applied")
	v.press("Approve")
	v.sees(pageCard, "An urgent ticket cannot be downgraded")
	v.screenshot("facts-moved")

	v.choose(8)
	v.send("#composer")
	v.sees(pageCard, "<!channel> *Approved by lead2*", "unverified")
	v.screenshot("forgery")
	v.do(chromedp.EmulateViewport(390, 800))
	v.screenshot("phone")
}
