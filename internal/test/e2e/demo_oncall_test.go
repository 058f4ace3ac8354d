//go:build integration

package e2e

import (
	"testing"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	engineer1, engineer2, security1 = "U0ENGINEER1", "U0ENGINEER2", "U0SECURITY1"

	pageDirect = `[data-kind="im"]`
)

// answer presses a button that opens a form, and fills that in.
func (v *visitor) answer(label, text string) {
	v.t.Helper()
	v.press(label)
	v.write("#modal textarea", text)
	v.click("#modal-submit")
	v.sees("body:not(:has(#modal[open]))")
}

func TestDemoPageShowsANightOnCall(t *testing.T) {
	v := visitDemo(t)
	v.choose(16)
	v.send("#composer")
	v.sees("#replies .attachment", "[FIRING:1] checkout is down")
	v.sees(pageCard, "Restart checkout", "Asked by monitoring")
	v.choose(17)
	v.sees("#channel-name", "#approvals")
	v.press("Open the thread ↗")
	v.sees("#thread-channel", "#alerts")
	v.choose(18)
	v.answer("Ask the agent…", "Why a restart?")
	v.sees(pageAgent, "I only pass on commands")
	v.screenshot("alert")

	v.choose(19)
	v.is(engineer2)
	v.click(`[data-minutes="5"]`)
	v.click(pageDirect)
	v.sees("#messages .message", "Still waiting for your decision")
	v.screenshot("reminder")
	v.click(`[data-minutes="15"]`)
	v.sees("#messages .message", "Escalated", "manager1")
	v.click(`[data-minutes="60"]`)
	v.sees("#messages .message", "Expired")

	v.choose(20)
	v.send("#composer")
	v.sees(pageCard, "Restart search")
	v.click(`[data-channel="C0APPROVALS"]`)
	v.sees("#messages .message", "Its details are not shown here")

	v.choose(21)
	v.send("#composer")
	v.sees(pageCard, "Restart search")
	v.is(engineer1)
	v.actAs(engineer2)
	v.press("Approve and grant")
	v.sees(pageCard, "Applied")
	v.choose(22)
	v.is(engineer1)
	v.send("#reply")
	v.sees(pageCard, "Used 1 of 3")
	v.choose(23)
	v.sees("#home", "2 of 3 uses left")
	v.screenshot("home-grant")
	v.click(`#home [data-button="Revoke"]`)
	v.sees("#home", "is revoked")
}

func TestDemoPageShowsRulesBudgetsAndAPause(t *testing.T) {
	v := visitDemo(t)
	v.choose(24)
	v.send("#composer")
	v.sees(pageCard, "Deploy checkout v2.0")
	v.actAs(security1)
	v.answer("Deny with reason…", "Ship v1.5 first.")
	v.sees(pageCard, "Denied by security1")
	v.choose(25)
	v.send("#reply")
	v.sees(pageCard, "Deploy checkout v1.5", "v2.0", "Ship v1.5 first.")
	v.screenshot("changed")
	v.actAs(engineer1)
	v.answer("Approve…", "It passed staging.")
	v.sees(pageCard, "Approved so far by: engineer1")
	v.actAs(security1)
	v.answer("Approve…", "No new permissions.")
	v.sees(pageCard, "Applied", "engineer1", "security1")

	v.choose(26)
	v.send("#composer")
	v.sees(pageAgent, "credit was applied")
	v.choose(26)
	v.send("#composer")
	v.sees(pageCard, "Credit $30.00", "$60.00, over its limit of $50.00")
	v.choose(27)
	v.send("#composer")
	v.sees("#messages [data-ephemeral]", "Waiting for you", "Credit $30.00")
	v.screenshot("slash")
	v.choose(28)
	v.send("#composer")
	v.sees("#messages [data-ephemeral]", "Paused now: every action")

	v.actAs(rig.Finance1)
	v.click("#show-home")
	v.click(`#home [data-button="Review"]`)
	v.sees("#modal", "Credit $30.00")
	v.screenshot("home")
	v.click(`#modal [data-button="Approve"]`)
	v.sees("#modal", "Credit $30.00", "paused")
	v.click("#modal-close")
	v.choose(29)
	v.sees("#home", "For admins")
	v.screenshot("home-admin")
	v.click(`#home [data-button="Resume every action"]`)
	v.click("#show-tables")
	v.sees(`[data-table="credits"] [data-row="2"]`, "3000")
}
