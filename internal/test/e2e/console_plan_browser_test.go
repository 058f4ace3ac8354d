//go:build integration

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func withMockProvider(r *rig.Rig) *rig.Console { return r.WithConsole(false) }

func TestConsolePlanInABrowser(t *testing.T) {
	v := visitConsole(t, withMockProvider, "{by: [finance]}", "{by: [finance], sign_in: 5m}", "{by: [leads],", "{by: [leads, finance],", "admins:", "auditors: [finance]\nadmins:")
	note := strings.NewReplacer("<", "&lt;", ">", "&gt;", `"`, `\"`).Replace(hostileMarkup) + strings.Repeat("W", 150)
	thread := v.Ask(rig.Support1, `countersign_plan {"items": [
		{"steps": [{"action": "refund", "arguments": {"ticket_id": "TKT-3", "amount_cents": 90000}}]},
		{"steps": [{"action": "refund", "arguments": {"ticket_id": "TKT-1", "amount_cents": 4500}},
			{"action": "set_priority", "arguments": {"ticket_id": "TKT-1", "priority": "high", "note": "`+note+`"}}]},
		{"steps": [{"action": "refund", "arguments": {"ticket_id": "TKT-2", "amount_cents": 4000}}]}]}`)
	thread.Wait(rig.Card)
	v.do(chromedp.Navigate(v.URL + "/console/"))
	v.Next(rig.As("finance1"))
	v.enter("Sign in", "A plan of 4 steps")
	v.look("plan-inbox")
	v.do(chromedp.Navigate(v.js(`document.querySelector(".rows a").href`)))
	v.reads("Refund $900.00", hostileMarkup)
	v.look("plan")

	// Enter on a checkbox presses the form's first button, which must not be the one that approves.
	v.js(`document.forms.decision.addEventListener("submit", e => { e.preventDefault(); document.title = e.submitter.value }, {once: true}), ""`)
	v.tabTo("Leave out")
	v.do(chromedp.KeyEvent(kb.Enter))
	assert.Equal(t, "leave_out", v.js(`document.title`))
	v.do(chromedp.KeyEvent(" "))
	v.reads("Leave out the ticked items first")
	assert.NotContains(t, v.js(`document.body.innerText`), "Sign in again to approve")
	v.look("plan-ticked")
	v.enter("Leave out the ticked items", "finance1 left item 1 out")
	v.enter("Approve", "is recorded") // the step that took a sign-in is gone
	thread.Wait(rig.Card, "Partly applied")
	v.reads("Partly applied")
	v.look("plan-partial")
	v.enter("Step 1", "Left out by finance1")
	v.look("plan-step")
	v.enter("This is step 1", "Partly applied")
	v.enter("Every record", "left out item 1 of the plan")
	v.look("plan-audit")
}

func TestConsoleSuggestionInABrowser(t *testing.T) {
	v := visitConsole(t, withMockProvider)
	thread := v.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	page := v.URL + "/console/requests/" + rig.RequestID(thread.Wait(rig.Card))
	v.do(chromedp.Navigate(page))
	v.Next(rig.As("finance1"))
	v.enter("Sign in", "Refund $240.00")
	v.enter("Suggest a change", "150 means $150.00")
	assert.NotContains(t, v.js(`document.body.innerText`), "Approve")
	v.fill("amount_cents", "1,50") // the focus selects what the field holds
	v.fill("Why", "Only the part.")
	v.enter("Deny and suggest", "Nothing was suggested or denied")
	v.look("suggest")
	v.fill("amount_cents", "150")
	v.enter("Deny and suggest", "a requester can now accept", "Only the part.")

	v.enter("Your account", "Known by")
	v.enter("Sign out", "You are signed out")
	v.do(chromedp.Navigate(page))
	v.Next(rig.As("support1"))
	v.enter("Sign in", "$150.00")
	v.look("accept")
	v.enter("Accept", "You have proposed")
	thread.Wait(rig.Agent, "applied")
	assert.Equal(t, "15000", v.Value("SELECT sum(amount_cents) FROM refunds"))
}
