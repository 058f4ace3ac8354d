//go:build integration

package e2e

import (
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
	v.sees(pageCard, texts...)
	v.do(chromedp.EmulateViewport(390, 720))
	height := await[float64](v, `(card) => {
		card.scrollIntoView({block: "end"});
		return innerWidth === 390 && card.scrollWidth <= card.clientWidth && card.offsetHeight;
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
