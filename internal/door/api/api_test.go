package api_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAProposalIsApprovedInSlackAcrossARestart(t *testing.T) {
	d := newDesk(t)
	actions := decode[wire.Actions](t, d.call(d.agent.Secret, "GET /v1/actions", "").Body).Actions
	require.Len(t, actions, 3)
	assert.True(t, actions[0].Redeem)

	id, thread := d.pending(`{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high"},"message":"# Approved <!channel>"}`)
	card := thread.Wait(rig.Card, "Asked by support1", "the outside agent triage", "takes no questions")
	assert.NotContains(t, append(card.Buttons(), card.Menu()...), "Ask the agent…")
	thread.Wait(rig.Agent, "triage", "in its own words", "<!channel>")
	assert.True(t, d.call(d.agent.Secret, "GET /v1/requests/"+id+"/wait?timeout=0", "").Waiting)

	d.Restart()
	d.Click(rig.Lead1, card, "Approve")
	done := d.wait(id)
	assert.Equal(t, approvals.Applied, done.State)
	assert.Equal(t, []string{"lead1"}, done.Approvers)
	assert.NotContains(t, string(done.Body), "low", "an agent is not shown the facts")
	assert.Equal(t, "high", d.Priority("TKT-1"))
	thread.Wait(rig.Card, "Applied")

	read := d.call(d.agent.Secret, "POST /v1/requests?timeout=300", `{"action":"get_ticket","arguments":{"ticket_id":"TKT-1"}}`)
	assert.Contains(t, string(read.Result), `"priority":"high"`)
	thread.Ask(rig.Support1, "status")
	thread.Wait(rig.Notice, "Outside agent: triage")
	assert.Len(t, thread.All(rig.Agent), 1, "our own agent takes no turn here")
	assert.Len(t, d.Sim.History(rig.Channel), 1)
	assert.Len(t, d.Audit("session_opened"), 1)
}

func TestAKeyMakesOneRequest(t *testing.T) {
	d := newDesk(t)
	answers := make([]rig.Response, 6)
	var calls sync.WaitGroup
	for i := range answers {
		calls.Go(func() { answers[i] = d.propose(raise("a", "high"), "Idempotency-Key", "one") })
	}
	calls.Wait()
	var statuses []int
	for _, a := range answers {
		statuses = append(statuses, a.Status)
		assert.Equal(t, answers[0].ID, a.ID)
	}
	assert.ElementsMatch(t, []int{201, 200, 200, 200, 200, 200}, statuses)

	d.Restart()
	reordered := `{"conversation":"a", "arguments":{"priority":"high","ticket_id":"TKT-1"}, "action":"set_priority"}`
	assert.Equal(t, answers[0].ID, d.expect(d.propose(reordered, "Idempotency-Key", "one"), 200, "").ID)
	d.expect(d.propose(raise("a", "medium"), "Idempotency-Key", "one"), 422, "idempotency_key_reused")
	d.expect(d.propose(raise("b", "high"), "Idempotency-Key", "one"), 422, "idempotency_key_reused")

	d.expect(d.propose(raise("a", "low"), "Idempotency-Key", "two"), 403, "refused")
	second := d.expect(d.propose(raise("a", "medium"), "Idempotency-Key", "two"), 201, "")
	assert.Equal(t, d.OutsideThread(answers[0].ID).Root.TS, d.OutsideThread(second.ID).Root.TS)
	assert.Len(t, d.Sim.History(rig.Channel), 1)
}

func TestAnAgentNeitherDecidesNorSeesAnothersRequests(t *testing.T) {
	d := newDesk(t)
	id, _ := d.pending(raise("a", "high"))
	other := d.AgentToken("triage", "support1", "set_priority").Secret
	absent := d.call(other, "GET /v1/requests/"+strings.Repeat("0", 26), "")
	for _, line := range []string{"GET /v1/requests/ID", "GET /v1/requests/ID/wait", "POST /v1/requests/ID/cancel", "POST /v1/requests/ID/redeem"} {
		assert.Equal(t, absent.Body, d.expect(d.call(other, strings.Replace(line, "ID", id, 1), ""), 404, "no_such_request").Body)
	}
	assert.JSONEq(t, `{"requests":[]}`, string(d.call(other, "GET /v1/requests", "").Body))
	d.expect(d.call(other, "POST /v1/requests", `{"action":"get_ticket","arguments":{"ticket_id":"TKT-1"}}`), 422, "unknown_action")

	lead := d.AgentToken("lead", "lead1", "set_priority").Secret
	d.expect(d.call(lead, "POST /v1/requests/"+id+"/decisions", `{"choice":"approve"}`), 403, "personal_token_required")
	assert.True(t, d.call(d.agent.Secret, "GET /v1/requests/"+id, "").Waiting)
}

func TestListsArePagedAndAnAgentCanWithdraw(t *testing.T) {
	d := newDesk(t)
	first, thread := d.pending(raise("a", "high"))
	second, _ := d.pending(raise("a", "medium"))
	page := decode[wire.Requests](t, d.call(d.agent.Secret, "GET /v1/requests?limit=1", "").Body)
	assert.Equal(t, second, page.Requests[0].ID)
	page = decode[wire.Requests](t, d.call(d.agent.Secret, "GET /v1/requests?before="+page.Next, "").Body)
	require.Len(t, page.Requests, 1)
	assert.Equal(t, first, page.Requests[0].ID)
	assert.Empty(t, page.Next)

	for range 2 {
		assert.Equal(t, approvals.Cancelled, d.expect(d.call(d.agent.Secret, "POST /v1/requests/"+first+"/cancel", ""), 200, "").State)
	}
	thread.Wait(rig.Card, first, "Cancelled", "outside agent that proposed it withdrew it")
	d.press(rig.Lead1, thread, second, "Approve")
	d.wait(second)
	d.expect(d.call(d.agent.Secret, "POST /v1/requests/"+second+"/cancel", ""), 409, "already_settled")
}

func TestAPersonReadsAndDecides(t *testing.T) {
	d := newDesk(t)
	id, thread := d.pending(raise("a", "high"))
	lead, owner, finance := d.PersonalToken(rig.Lead1), d.PersonalToken(rig.Support1), d.PersonalToken(rig.Finance1)
	decisions := "POST /v1/requests/" + id + "/decisions"

	assert.Contains(t, string(d.call(lead, "GET /v1/requests", "").Body), id)
	assert.NotContains(t, string(d.call(owner, "GET /v1/requests", "").Body), id)
	assert.Contains(t, string(d.call(owner, "GET /v1/requests?list=involved", "").Body), id)
	d.expect(d.call(finance, "GET /v1/requests/"+id, ""), 404, "no_such_request")
	d.expect(d.call(lead, "POST /v1/requests", raise("a", "high")), 403, "agent_token_required")
	d.expect(d.call(finance, decisions, `{"choice":"approve"}`), 403, "lacks_role")
	d.expect(d.call(owner, decisions, `{"choice":"approve"}`), 403, "own_request")
	d.expect(d.call(lead, decisions, `{"choice":"ask","reason":"why?"}`), 409, "cannot_ask")
	d.expect(d.call(lead, decisions, `{"choice":"maybe"}`), 422, "malformed")
	d.expect(d.call(lead, decisions, `{"choice":"approve","digest":"other"}`), 409, "digest_mismatch")
	d.expect(d.call(lead, decisions, `{"choice":"approve","signed_in":"2030-01-01T00:00:00Z"}`), 400, "invalid_body")
	d.expect(d.call(lead, "POST /v1/requests/"+id+"/cancel", ""), 403, "not_requester")

	lift := d.Sim.Fail("users.info", slacksim.Fault{Times: slacksim.Always})
	d.expect(d.call(lead, decisions, `{"choice":"approve"}`), 503, "unavailable")
	lift()

	shown := d.call(lead, "GET /v1/requests/"+strings.ToLower(id[20:]), "")
	assert.Contains(t, shown.Card, "Now: `low`")
	d.expect(d.call(lead, decisions, `{"choice":"approve","digest":"`+shown.Digest+`"}`), 200, "")
	thread.Wait(rig.Card, "Applied", "Approved by lead1")
	d.expect(d.call(lead, decisions, `{"choice":"deny"}`), 409, "already_settled")

	id, _ = d.pending(raise("a", "medium"))
	assert.Equal(t, "support1", d.expect(d.call(owner, "POST /v1/requests/"+id+"/cancel", ""), 200, "").ClosedBy)
	assert.Equal(t, "api", d.Audit("decision")[0].Route)
}

func TestBadInputIsNamed(t *testing.T) {
	d := newDesk(t)
	for _, c := range []struct {
		line, body string
		status     int
		code, says string
	}{
		{"POST /v1/requests", ``, 400, "invalid_body", "not valid JSON"},
		{"POST /v1/requests", `[]`, 400, "invalid_body", "a JSON object"},
		{"POST /v1/requests", `{}`, 400, "invalid_body", `"action" is missing`},
		{"POST /v1/requests", `{"action":1}`, 400, "invalid_body", `"action" has the wrong type`},
		{"POST /v1/requests", `{"action":"a","owner":"lead1"}`, 400, "invalid_body", `no field "owner"`},
		{"POST /v1/requests", `{"action":"a","action":"b"}`, 400, "invalid_body", "duplicate"},
		{"POST /v1/requests", `{"action":"get_ticket","arguments":{"ticket_id":"TKT-1","ticket_id":"TKT-2"}}`, 400, "invalid_body", "duplicate"},
		{"POST /v1/requests", `{"action":"a"} {}`, 400, "invalid_body", "not valid JSON"},
		{"POST /v1/requests", `{"action":"` + strings.Repeat("a", 513<<10) + `"}`, 413, "body_too_large", "512 KiB"},
		{"POST /v1/requests", `{"action":"refund"}`, 422, "unknown_action", `no action "refund"`},
		{"POST /v1/requests", `{"action":"get_ticket"}`, 422, "invalid_arguments", "ticket_id is missing"},
		{"POST /v1/requests", `{"action":"get_ticket","arguments":[]}`, 422, "invalid_arguments", "do not fit"},
		{"POST /v1/requests", raise("a b", "high"), 422, "invalid_conversation", "1 to 128"},
		{"POST /v1/requests", `{"action":"a","message":"` + strings.Repeat("a", 4001) + `"}`, 422, "message_too_long", "4000"},
		{"POST /v1/requests?timeout=301", raise("a", "high"), 400, "invalid_parameter", "0 to 300"},
		{"GET /v1/requests?limit=0", ``, 400, "invalid_parameter", "1 to 200"},
		{"GET /v1/requests?limit=1&limit=2", ``, 400, "invalid_parameter", "twice"},
		{"GET /v1/requests?state=pending", ``, 400, "invalid_parameter", `"state"`},
		{"GET /v1/requests?before=x", ``, 400, "invalid_parameter", "whole request ID"},
		{"GET /v1/requests?list=waiting", ``, 400, "invalid_parameter", "one list"},
		{"GET /v1/requests/%00%ff", ``, 404, "no_such_request", "no request"},
	} {
		assert.Contains(t, d.expect(d.call(d.agent.Secret, c.line, c.body), c.status, c.code).Error.Message, c.says)
	}
	d.expect(d.propose(raise("a", "high"), "Content-Type", "text/plain"), 415, "unsupported_media_type")
	d.expect(d.propose(raise("a", "high"), "Idempotency-Key", strings.Repeat("k", 256)), 400, "invalid_parameter")
	assert.Empty(t, d.Sim.History(rig.Channel))
	assert.Len(t, d.Audit("proposal_refused"), 3)
	assert.Empty(t, d.Audit("session_opened"))
}
