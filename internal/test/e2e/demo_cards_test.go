//go:build integration

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// In pixels. A phone of 390 by 720 leaves phoneView for messages.
const (
	phoneView   = 511
	plainRefund = 340
)

// measure returns the height on a phone of the newest card with these texts, and saves its picture.
func (v *visitor) measure(name string, texts ...string) float64 {
	v.t.Helper()
	return v.measureTo("card", name, texts...)
}

// measureTo measures from the top of the card to the bottom of an element, given in JavaScript.
func (v *visitor) measureTo(element, name string, texts ...string) float64 {
	v.t.Helper()
	v.sees(pageCard, texts...)
	v.do(chromedp.EmulateViewport(390, 720))
	height := await[float64](v, `(card) => {
		card.scrollIntoView({block: "end"});
		return innerWidth === 390 && card.scrollWidth <= card.clientWidth &&
			Math.round(`+element+`.getBoundingClientRect().bottom - card.getBoundingClientRect().top);
	}`, pageCard, texts...)
	v.screenshot("phone-" + name)
	v.do(chromedp.EmulateViewport(1440, 900))
	v.t.Logf("%s: %v pixels", name, height)
	assert.LessOrEqual(v.t, height, float64(phoneView), name)
	return height
}

func (v *visitor) askFor(account, command string) {
	v.t.Helper()
	v.actAs(account)
	v.write("#composer-text", "@countersign "+command)
	v.send("#composer")
}

func (v *visitor) askAgain(account, command string) {
	v.t.Helper()
	v.actAs(account)
	v.write("#reply-text", command)
	v.send("#reply")
}

func TestDemoPageFitsEachCardOnAPhone(t *testing.T) {
	v := visitDemo(t)
	v.askFor(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	assert.LessOrEqual(t, v.measure("refund", "Refund $240.00"), float64(plainRefund))
	v.actAs(rig.Finance1)
	v.answer("Deny with reason…", "Only the part that broke.")
	assert.LessOrEqual(t, v.measure("denied", "Denied by finance1"), float64(plainRefund))
	v.askAgain(rig.Support1, "refund ticket_id=TKT-2 amount_cents=21000")
	v.measure("refund-changed", "Refund $210.00", "Only the part that broke.")

	v.askFor(rig.Support1, "refund ticket_id=TKT-3 amount_cents=250000")
	v.sees(pageCard, "ORD-3")
	v.actAs(rig.Finance1)
	v.press("Approve")
	v.measure("refund-voted", "ORD-3", "1 of 2")

	v.askFor(rig.Support1, `set_priority ticket_id=TKT-1 priority=high note="The customer has called twice."`)
	waiting := v.measure("priority", "TKT-1")
	v.actAs(rig.Lead1)
	v.press("Approve")
	assert.Less(t, v.measure("applied", "Applied", "As proposed, before it was applied"), waiting)

	v.askFor(rig.Support1, "restart service=checkout")
	v.measure("grant", "Restart checkout", "With the grant")
	v.actAs(engineer1)
	v.answer("Deny with reason…", "It is search that is down.")
	v.sees(pageCard, "Denied by engineer1")
	v.askAgain(rig.Support1, "restart service=search")
	v.measure("grant-changed", "Restart search", "With the grant", "It is search that is down.")

	v.askFor(rig.Support1, "deploy service=checkout version=v2.0")
	v.measure("deploy", "Deploy checkout v2.0")
	v.actAs(security1)
	v.answer("Deny with reason…", "Ship v1.5 first.")
	v.sees(pageCard, "Denied by security1")
	v.askAgain(rig.Support1, "deploy service=checkout version=v1.5")
	v.measure("deploy-changed", "Deploy checkout v1.5", "Ship v1.5 first.")

	v.askFor(rig.Support1, "credit customer=bakery amount_cents=6000")
	v.measure("credit", "Credit $60.00")
}

// askForPlan pastes a plan, which would take long to type. Each item is its steps' JSON.
func (v *visitor) askForPlan(items ...string) {
	v.t.Helper()
	v.actAs(rig.Support1)
	command := `@countersign countersign_plan {"items":[{"steps":[` + strings.Join(items, `]},{"steps":[`) + `]}]}`
	await[bool](v, fmt.Sprintf(`(e) => (e.value = %q, e.dispatchEvent(new Event("input", {bubbles: true})), true)`, command), "#composer-text")
	v.send("#composer")
}

func TestDemoPageFitsAPlansSummaryAndButtonsOnAPhone(t *testing.T) {
	v := visitDemo(t)
	credit := func(customer string, cents int) string {
		return fmt.Sprintf(`{"action":"credit","arguments":{"customer":%q,"amount_cents":%d}}`, customer, cents)
	}
	v.askForPlan(`{"action":"refund","arguments":{"ticket_id":"TKT-2","amount_cents":24000}},
		{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high"}}`)
	v.measure("plan-short", "Step 1: Refund $240.00", "Step 2: Change the priority")

	var items []string
	for i := range 100 {
		items = append(items, credit("bakery", 1+i%9*5+i/9*50))
	}
	items[56] = credit("hotel", 900_000)
	v.askForPlan(items...)
	v.measure("plan-large", "$9,000.00 in item 57", "Read all 100 steps")

	// This one has nearly every warning, and needs two roles.
	items = nil
	for i := range 14 {
		items = append(items, credit("garage", 6000+i)+`,{"action":"restart","arguments":{"service":"search"}}`)
	}
	items[6] = credit("hotel", 98_000) + `,{"action":"restart","arguments":{"service":"checkout"}}`
	v.askForPlan(items...)
	v.measure("plan-unusual", "$980.00 in item 7", "Read all 28 steps")
	v.actAs(rig.Finance1)
	v.press("Approve")
	// With a vote as well, its small print is off the screen.
	v.measureTo(`[...card.querySelectorAll("button")].find((b) => b.innerText === "Approve")`, "plan-voted", "$980.00 in item 7", "Still needed")
	v.actAs(engineer1)
	v.press("Approve")
	v.measure("plan-applied", "Steps applied: 28 of 28")
}
