package console_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

var choiceButton = regexp.MustCompile(`name="choice" value="(\w+)"`)

func offered(page rig.Page) (choices []string) {
	for _, match := range choiceButton.FindAllStringSubmatch(page.HTML, -1) {
		choices = append(choices, match[1])
	}
	return choices
}

func TestADecisionInTheConsoleSettlesTheCard(t *testing.T) {
	s := newSite(t, rule, "{by: [leads], reason: required, grant: {resource: args.ticket_id, for: 30m, times: 3}}")
	thread, id := s.ask(rig.Support1, raise+" note=\"&lt;script&gt;alert(1)&lt;/script&gt; \u202egnp.exe\"")
	lead, asker := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("support1"))
	s.shows(lead.Get(""), 200, "Change the priority of TKT-1", "support1")
	s.shows(asker.Get(""), 200, "Nothing is waiting")
	s.shows(asker.Get("history"), 200, "TKT-1")

	page := lead.Get("requests/" + id)
	s.shows(page, 200, "written by the agent, unverified <script>alert(1)</script> ⟨U+202E⟩gnp.exe", "stored text")
	assert.NotContains(t, page.HTML, "<script")
	assert.Equal(t, []string{"approve", "grant", "deny", "suggest", "ask"}, offered(page))
	assert.Equal(t, []string{"cancel"}, offered(asker.Get("requests/"+id)))

	s.refuses(asker.Decide(id, "approve", "mine"), 403, "own_request")
	s.refuses(lead.Decide(id, "approve", " "), 422, "reason_required")
	s.shows(lead.Decide(id, "approve", strings.Repeat("long ", 300)), 422, "long long")
	s.shows(lead.Decide(id, "ask", "why <b>now</b>?"), 200, "gone to the agent", "why <b>now</b>?")
	_, err := s.Sim.WaitChannel(s.Context(), s.Sim.DM(rig.Lead1), rig.Is(rig.Notice, "has answered your question"))
	require.NoError(t, err, "the answer goes to the asker's Slack account")
	s.shows(lead.Decide(id, "grant", "checked\r\ntwice"), 200, "is recorded")
	thread.Wait(rig.Card, "Applied", "lead1", "checked\ntwice")
	s.shows(lead.Get("requests/"+id), 200, "support1 asked for it", "lead1 approved it and its grant in the console")
	s.refuses(lead.Decide(id, "deny", ""), 409, "already_settled")

	s.shows(asker.Get("grants"), 200, "TKT-1", "grant ends")
	s.shows(asker.Decide(id, "revoke", ""), 200, "is revoked")
	s.shows(asker.Get("grants"), 200, "no live grant")
	for _, record := range s.Audit("decision") {
		assert.Equal(t, "console", record.Route)
	}
}

func TestAHiddenRequestLooksLikeAMissingOne(t *testing.T) {
	s := newSite(t, rule, "{by: [leads], sign_in: 5m}")
	_, id := s.ask(rig.Support1, raise)
	b, missing := s.SignIn(rig.As("finance1")), strings.Repeat("0", 26)
	for _, try := range []func(string) rig.Page{
		func(id string) rig.Page { return b.Get("requests/" + id) },
		func(id string) rig.Page { return b.Post("requests/" + id + "/step-up") },
		func(id string) rig.Page { return b.Decide(id, "approve", "") },
		func(id string) rig.Page { return b.Decide(id, "cancel", "") },
		func(id string) rig.Page { return b.Decide(id, "nonsense", "") },
	} {
		hidden := try(id)
		assert.Equal(t, 404, hidden.Status)
		assert.Equal(t, try(missing).HTML, strings.ReplaceAll(hidden.HTML, id, missing), "but for the way back to the ID that they gave")
	}
	assert.Equal(t, "lacks_role", s.Audit("decision_refused")[0].Refusal)
}

func TestADeactivatedPersonDecidesNothing(t *testing.T) {
	s := newSite(t)
	thread, id := s.ask(rig.Support1, raise)
	lead1, lead2 := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("lead2"))
	s.Sim.RecordUser(slacksim.User{ID: rig.Lead2, Name: "lead2", Deleted: true}) // with no event
	s.refuses(lead2.Decide(id, "approve", ""), 403, "deactivated")
	s.shows(lead2.Get("requests/"+id), 403, "deactivated")
	s.shows(lead2.Post("tokens", "name", "x", "days", "1"), 403)

	lift := s.Sim.Fail("users.info", slacksim.Fault{Error: "internal_error", Times: 1000})
	s.shows(lead1.Decide(id, "approve", ""), 503, "has not counted")
	lift()
	require.NoError(t, s.Sim.Deactivate(s.Context(), rig.Lead1Alt))
	s.shows(lead1.Decide(id, "approve", ""), 200)
	thread.Wait(rig.Card, "Applied")
}

func TestOnlyAuditorsSearchTheLog(t *testing.T) {
	s := newSite(t, "admins:", "auditors: [finance]\nadmins:")
	_, id := s.ask(rig.Support1, raise)
	lead, auditor := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("finance1"))
	s.shows(lead.Get("audit"), 403)
	assert.Empty(t, offered(auditor.Get("requests/"+id)))
	s.refuses(auditor.Decide(id, "approve", ""), 403, "lacks_role")
	lead.Decide(id, "deny", "<i>no</i>\u200b")

	found := auditor.Get("audit?person=lead1&event=decision&request=" + strings.ToLower(id))
	s.shows(found, 200, "<i>no</i>⟨U+200B⟩", "route console")
	assert.Equal(t, 1, strings.Count(found.HTML, "<details>"))
	s.shows(auditor.Get("audit?until=2001-01-01"), 200, "No record matches")
	s.shows(auditor.Get("audit?since=soon"), 400, "neither a date")
	s.shows(auditor.Get("audit?request=ABC"), 400, "whole ID")
	s.shows(auditor.Get("audit?before=-1"), 400)

	for range 51 {
		auditor.Decide(id, "deny", "")
	}
	first := auditor.Get("audit?event=decision_refused")
	older := regexp.MustCompile(`href="/console/(audit[^"]+)" rel="next"`).FindStringSubmatch(first.HTML)
	require.NotNil(t, older)
	assert.Equal(t, 2, strings.Count(auditor.Get(strings.ReplaceAll(older[1], "&amp;", "&")).HTML, "<details>"))

	s.Edit("auditors: [finance]\n", "")
	s.shows(auditor.Get("audit"), 403)
	s.shows(auditor.Get("requests/"+id), 404)
}

func TestATokenIsShownOnceAndRevokedByItsOwner(t *testing.T) {
	s := newSite(t)
	b, other := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("lead2"))
	assert.NotContains(t, b.Get("tokens").Text(), "Create a token")
	s.shows(b.Post("tokens", "name", "early", "days", "7"), 409, "the HTTP API is off", "no tokens")
	s.Edit(rig.WithAPI()...)
	s.shows(b.Post("tokens", "name", "<b>", "days", "7"), 422, "letters, digits")
	s.shows(b.Post("tokens", "name", "laptop", "days", "99999999999999"), 422, "from 1 to 90 days")
	made := b.Post("tokens", "name", "laptop", "days", "30")
	s.shows(made, 201, "expires in 30 days")
	secret := regexp.MustCompile(`cs_personal_(\w{26})_\w+`).FindStringSubmatch(made.HTML)
	require.NotNil(t, secret)
	assert.NotContains(t, b.Get("tokens").HTML, secret[0])
	s.shows(other.Get("tokens"), 200, "no tokens")
	s.shows(other.Post("tokens/"+secret[1]+"/revoke"), 404)
	thread, id := s.ask(rig.Support1, raise)
	assert.Equal(t, 200, s.Call(secret[0], "POST /v1/requests/"+id+"/decisions", `{"choice": "deny"}`).Status)
	thread.Wait(rig.Card, "Denied by lead1")
	s.shows(b.Post("tokens/"+secret[1]+"/revoke"), 200, "laptop is revoked")
	assert.Equal(t, 401, s.Call(secret[0], "GET /v1/requests/"+id, "").Status)
}
