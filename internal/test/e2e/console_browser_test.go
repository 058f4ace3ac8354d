//go:build integration

package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const hostileMarkup = `"></textarea><img src=x onerror=alert(1)><script>alert(2)</script>`

// A consoleVisitor uses the console by keyboard alone.
type consoleVisitor struct {
	*visitor
	*rig.Rig
	*rig.Console
}

func visitConsole(t *testing.T, withConsole consoleSetup, edits ...string) consoleVisitor {
	r := rig.New(t, rig.Options{Stopped: true})
	c := withConsole(r)
	r.Edit(rig.WithAPI(edits...)...)
	r.Start()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	// Chromium reports the status of a refusal as an error. A breach of the CSP still fails.
	return consoleVisitor{openChromium(ctx, t, "console", "responded with a status of 4"), r, c}
}

func (v consoleVisitor) js(script string) string {
	v.t.Helper()
	result, err := chromedp.Run(v.ctx, chromedp.Evaluate[string](script))
	require.NoError(v.t, err)
	return result
}

// reads waits, across any number of redirects, for a page that says all of texts.
func (v consoleVisitor) reads(texts ...string) {
	v.t.Helper()
	require.EventuallyWithT(v.t, func(t *assert.CollectT) {
		page, err := chromedp.Run(v.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? document.body.innerText : ""`))
		require.NoError(t, err)
		for _, text := range texts {
			assert.Contains(t, page, text)
		}
	}, time.Minute, 50*time.Millisecond)
}

// tabTo moves the focus to the control with this label, and checks that it shows.
func (v consoleVisitor) tabTo(label string) {
	v.t.Helper()
	const focused = `(e => e == document.body ? "" : (e.labels?.[0] ?? e).innerText.trim())(document.activeElement)`
	for range 80 {
		if v.do(chromedp.KeyEvent(kb.Tab)); strings.HasPrefix(v.js(focused), label) {
			assert.Equal(v.t, "solid", v.js(`getComputedStyle(document.activeElement).outlineStyle`), label)
			return
		}
	}
	require.Fail(v.t, "the keyboard does not reach "+label)
}

func (v consoleVisitor) enter(label string, then ...string) {
	v.t.Helper()
	v.tabTo(label)
	v.do(chromedp.KeyEvent(kb.Enter))
	v.reads(then...)
}

func (v consoleVisitor) fill(label, text string) {
	v.t.Helper()
	v.tabTo(label)
	v.do(chromedp.KeyEvent(text))
}

// look saves the whole page at two widths, and checks that no text has become markup
// or pushed anything off the screen.
func (v consoleVisitor) look(name string) {
	v.t.Helper()
	v.seesNo("script, main img, iframe")
	for suffix, width := range map[string]int64{"": 1180, "-phone": 360} {
		v.do(chromedp.EmulateViewport(width, 640))
		var wide, high int64
		_, err := fmt.Sscan(v.js(`document.documentElement.scrollWidth + " " + document.documentElement.scrollHeight`), &wide, &high)
		require.NoError(v.t, err)
		assert.LessOrEqual(v.t, wide, width, name)
		v.do(chromedp.EmulateViewport(width, high))
		v.screenshot(name + suffix)
	}
}

func TestConsoleStepUpInABrowser(t *testing.T) { atEachProvider(t, stepUpInABrowser) }

func stepUpInABrowser(t *testing.T, withConsole consoleSetup) {
	v := visitConsole(t, withConsole, "{by: [finance], quorum: 2}", "{by: [finance], quorum: 2, sign_in: 5m}", "admins:", "auditors: [finance]\nadmins:")
	const hostile, spelled = hostileMarkup + "\u202egnp.exe", hostileMarkup + "⟨U+202E⟩gnp.exe"
	v.Exec("UPDATE orders SET total_cents = 500000, customer = 'Example" + hostile + "'")
	v.Ask(rig.Support2, "refund ticket_id=TKT-1 amount_cents=24000").Wait(rig.Card)
	thread := v.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=150000")
	card := thread.Wait(rig.Card)
	first := v.SignIn(rig.As("finance2"))
	first.StepUp(rig.RequestID(card), rig.As("finance2"))
	first.Decide(rig.RequestID(card), "approve", "Matches the loss report. "+hostile)
	v.Click(rig.Finance1, card, "Approve")
	v.do(chromedp.Navigate(rig.Leads(v.Told(rig.Finance1, "has not counted"), "Sign in to approve")))
	v.look("sign-in")

	v.Next(rig.As("finance1"))
	v.enter("Sign in", "Refund $1,500.00", "needs a fresh sign-in")
	v.look("request")
	v.enter("Inbox", "Requests that you can decide now")
	v.look("inbox")
	v.enter("Refund $1,500.00", "needs a fresh sign-in")
	v.fill("Reason", "Agreed. "+hostileMarkup)
	v.Next(rig.As("finance2"))
	v.enter("Sign in again", "You signed in as someone else")
	v.enter("Back to the request", "needs a fresh sign-in")
	v.Next(rig.As("finance1"))
	v.enter("Sign in again", "not approved until you confirm", "Example"+spelled, "loss report. "+spelled)
	v.look("confirm")
	v.enter("Confirm approval", "is recorded")
	thread.Wait(rig.Card, "Applied", "finance1")
	v.reads("Applied.", "Agreed. "+hostileMarkup)
	v.look("applied")

	v.enter("Every record", "Newest first")
	v.enter("refused", "finance1 tried to approve the refund request", "Open the request")
	v.look("audit")
	v.enter("As its approvers saw it", "finance2 approved", "Waiting", "Today: Applied")
	v.look("shown")
	v.enter("Tokens", "You have no tokens")
	v.fill("Name", "laptop")
	v.enter("Create a token", "cs_personal_")
	v.look("tokens")
	secret := v.js(`document.querySelector(".secret").innerText`)
	v.do(chromedp.Reload())
	v.reads(secret)
	v.enter("Revoke", "laptop is revoked")
	v.enter("Your account", "Known by")
	v.enter("Sign out", "You are signed out")
}

func TestConsoleLinkingAndHostileTextInABrowser(t *testing.T) { atEachProvider(t, linkInABrowser) }

func linkInABrowser(t *testing.T, withConsole consoleSetup) {
	const group, role, asker = "<b>leads</b>", "<i>audit</i>", "<u>support</u>"
	v := visitConsole(t, withConsole, "leads: [", `"`+role+`": ["oidc:`+group+`"]`+"\n  leads: [\"oidc:"+group+`", `, "admins:", `auditors: ["`+role+`"]`+"\nadmins:",
		"support1: {", `"`+asker+`": {`, "[support1,", `["`+asker+`",`, "Now:", `"<s>Now</s>":`, "title: Change", "title: </title><script>alert(3)</script> Change")
	hostile := hostileMarkup + "\u202egnp.exe Z\u0301\u0301\u0301\u0301\u0301\u0301 " + strings.Repeat("W", 150)
	const spelled = hostileMarkup + "⟨U+202E⟩gnp.exe"
	v.Exec("UPDATE tickets SET subject = '" + hostile + "'")

	kim := rig.As("k'{{.CSRF}}&amp+"+strings.Repeat("m", 50), group, hostile)
	kim.Subject, kim.Token = hostileMarkup, map[string]any{"name": hostile}
	v.do(chromedp.Navigate(v.URL + "/console/"))
	v.Next(kim)
	v.enter("Sign in", "does not know you yet", kim.Email[:2]+"{{.csrf}}&amp+")
	v.look("unknown")
	v.do(chromedp.Navigate(rig.Leads(v.Slash(rig.Stranger, "link"), "Sign in to link")))
	v.look("link")
	v.enter("Show my code", "Finish in Slack")
	v.look("code")
	v.do(chromedp.Reload())
	v.reads("Finish in Slack")
	line := strings.TrimPrefix(v.js(`document.querySelector(".secret").innerText`), "/countersign ")
	assert.Contains(t, v.Slash(rig.Lead2, line).PlainText(), "no link under way")
	assert.Contains(t, v.Slash(rig.Stranger, line).PlainText(), "now linked")
	v.enter("I have sent it", rig.Stranger, group, role)
	v.look("account")

	typed := strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(hostile)
	thread := v.Say(slacksim.Post{User: rig.Support1, Channel: rig.Channel, Text: v.Mention("set_priority ticket_id=TKT-1 priority=high note='" + typed + "'")})
	thread.Wait(rig.Card)
	v.enter("Inbox", asker, "<script>alert(3)")
	v.look("hostile-inbox")
	v.enter("</title>", "written by the agent, unverified", "stored text", spelled, "<s>Now</s>")
	v.enter("Ask the agent first", "What do you want to know?")
	v.fill("What do you want to know?", hostileMarkup)
	v.enter("Send the question", "gone to the agent")
	v.look("hostile-request")
	v.fill("Reason", hostileMarkup)
	v.enter("Deny", "Denied by")
	thread.Wait(rig.Card, "Denied", hostileMarkup)
	v.look("hostile-denied")

	v.enter("Audit", "Newest first")
	v.enter("proposed", "⟨U+202E⟩")
	v.enter("first sign-in", hostileMarkup)
	v.look("hostile-audit")
	for _, field := range []string{"Person", "Request ID"} {
		v.fill(field, hostileMarkup)
	}
	v.enter("Search", "Nothing was searched")
	assert.Equal(t, hostileMarkup, v.js(`document.querySelector("[name=person]").value`))
	v.look("hostile-search")
	v.enter("Tokens", "You have no tokens")
	v.fill("Name", hostileMarkup)
	v.enter("Create a token", "No token was made")
	v.look("hostile-tokens")
}
