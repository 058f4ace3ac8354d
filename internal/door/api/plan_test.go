package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const readTicket = `{"action":"get_ticket","arguments":{"ticket_id":"TKT-2"}}`

var everyChangeAllowed = []string{"- when: facts.ticket.priority == args.priority\n        deny: The ticket already has that priority.", "- allow: true"}

func raiseStep(ticket string) string {
	return fmt.Sprintf(`{"action":"set_priority","arguments":{"ticket_id":%q,"priority":"high"}}`, ticket)
}

// planOf takes the steps of each item.
func planOf(items ...string) string {
	return `{"items":[{"steps":[` + strings.Join(items, `]},{"steps":[`) + `]}]}`
}

func with(object, field, value string) string {
	return fmt.Sprintf("{%q:%q,%s", field, value, object[1:])
}

var twoRaises = planOf(raiseStep("TKT-1"), raiseStep("TKT-2")+","+readTicket)

func (d desk) plan(body string, headers ...string) rig.Response {
	d.t.Helper()
	return d.call(d.agent.Secret, "POST /v1/plans", body, headers...)
}

func (d desk) read(id string) rig.Response {
	d.t.Helper()
	return d.expect(d.call(d.agent.Secret, "GET /v1/requests/"+id, ""), 200, "")
}

// decide reads the request first, as the command line does.
func (d desk) decide(secret, id, decision string) rig.Response {
	d.t.Helper()
	digest := d.call(secret, "GET /v1/requests/"+id, "").Digest
	return d.call(secret, "POST /v1/requests/"+id+"/decisions", with(decision, "digest", digest))
}

func (d desk) letContinue(request string) {
	d.t.Helper()
	thread := d.OutsideThread(request)
	thread.Ask(rig.Lead1, "continue")
	thread.Wait(rig.Notice, "let the outside agent propose again")
}

func stepStates(plan wire.Request) (states []approvals.State) {
	for _, item := range plan.Items {
		for _, step := range item.Steps {
			states = append(states, step.State)
		}
	}
	return states
}

func TestAPlanIsOneRequestWithEachStepsOutcome(t *testing.T) {
	d := newDesk(t)
	body := with(twoRaises, "message", "Both are overdue.")
	plan := d.expect(d.plan(body, "Idempotency-Key", "one"), 201, "")
	assert.Equal(t, plan.ID, d.expect(d.plan(body, "Idempotency-Key", "one"), 200, "").ID)
	d.expect(d.plan(planOf(readTicket), "Idempotency-Key", "one"), 422, "idempotency_key_reused")
	assert.Equal(t, slices.Repeat([]approvals.State{approvals.Pending}, 3), stepStates(plan.Request))
	assert.NotRegexp(t, `"low"|medium|Box arrived|Wrong part`, string(plan.Body), "an agent is shown no fact, and no read before it has run")

	thread := d.OutsideThread(plan.ID)
	thread.Wait(rig.Agent, "Both are overdue.")
	d.press(rig.Lead1, thread, plan.ID, "Approve")
	done := d.wait(plan.ID)
	assert.Equal(t, approvals.Applied, done.State)
	read := done.Items[1].Steps[1]
	assert.Contains(t, string(read.Result), `"priority":"high"`)
	assert.Equal(t, &approvals.Step{Plan: plan.ID, Item: 2, Number: 3}, read.Step)
	assert.Equal(t, read.Result, d.wait(read.ID).Result)

	list := decode[wire.Requests](t, d.call(d.agent.Secret, "GET /v1/requests", "").Body).Requests
	require.Len(t, list, 1)
	assert.Equal(t, 3, list[0].Steps)
	assert.Empty(t, list[0].Items)
	other := d.AgentToken("other", "support1", "get_ticket").Secret
	for _, id := range []string{plan.ID, read.ID} {
		d.expect(d.call(other, "GET /v1/requests/"+id, ""), 404, "no_such_request")
	}
}

func TestABadPlanIsRefusedWholeAndNamesTheStep(t *testing.T) {
	d := newDesk(t)
	for _, c := range []struct {
		body       string
		status     int
		code, says string
	}{
		{`{}`, 400, "invalid_body", `"items" is missing`},
		{`{"steps":[]}`, 400, "invalid_body", `no field "steps"`},
		{`{"items":[]}`, 422, "invalid_arguments", "not empty"},
		{with(twoRaises, "not_before", "tonight"), 422, "invalid_arguments", "with its zone"},
		{planOf(readTicket, `{"action":"get_ticket","args":{}}`), 422, "invalid_arguments", `step 2: it has no field "args"`},
		{planOf(readTicket, `{"action":"get_ticket"}`), 422, "invalid_arguments", "Step 2 (get_ticket): The arguments do not fit"},
		{planOf(readTicket, `{"action":"refund"}`), 422, "invalid_arguments", "Step 2 (refund): There is no such action."},
		{planOf(readTicket, `{"action":"nothing"}`), 422, "invalid_arguments", "Step 2 (nothing): There is no such action."},
		{planOf(deploy), 422, "invalid_arguments", "no back end"},
		{planOf(slices.Repeat([]string{readTicket}, 101)...), 422, "invalid_arguments", "at most 100 steps"},
		{planOf(raiseStep("TKT-1"), raiseStep("TKT-3")), 403, "refused", "Step 2 (set_priority): An urgent ticket"},
	} {
		assert.Contains(t, d.expect(d.plan(c.body), c.status, c.code).Error.Message, c.says)
	}
	d.expect(d.call(d.PersonalToken(rig.Lead1), "POST /v1/plans", twoRaises), 403, "agent_token_required")
	assert.Empty(t, d.Audit("proposed"))
	assert.Empty(t, d.Audit("allowed"))
}

func TestAnActionWithThePlanToolsNameIsNeverGivenAPlan(t *testing.T) {
	d := newDesk(t, "  refund:", "  countersign_plan:")
	secret := d.AgentToken("named", "support1", "countersign_plan", "set_priority").Secret
	assert.Contains(t, d.expect(d.call(secret, "POST /v1/plans", twoRaises), 422, "unknown_action").Error.Message, "Plans are off")
}

func TestLeavingOutHoldsTheAgentAtOnce(t *testing.T) {
	d := newDesk(t)
	id, lead := d.plan(twoRaises).ID, d.PersonalToken(rig.Lead1)
	d.expect(d.decide(lead, id, `{"choice":"approve","items":"1"}`), 400, "invalid_body")
	d.expect(d.decide(lead, id, `{"choice":"leave_out","items":"3"}`), 422, "bad_values")
	d.expect(d.decide(lead, id, `{"choice":"leave_out","items":"2"}`), 200, "")
	assert.Contains(t, d.expect(d.plan(planOf(raiseStep("TKT-2"))), 409, "needs_person").Error.Message, "left out")

	d.letContinue(id)
	d.expect(d.decide(lead, id, `{"choice":"approve"}`), 200, "")
	done := d.wait(id)
	assert.Equal(t, approvals.Partial, done.State)
	assert.Equal(t, []approvals.State{approvals.Applied, approvals.LeftOut, approvals.LeftOut}, stepStates(done.Request))
	assert.Equal(t, "medium", d.Priority("TKT-2"))
	assert.Contains(t, d.expect(d.plan(planOf(raiseStep("TKT-2"))), 409, "needs_person").Error.Message, "partly applied")
}

func TestANoToPartOfAPlanIsAnObjection(t *testing.T) {
	d := newDesk(t)
	lead := d.PersonalToken(rig.Lead1)
	for _, conversation := range []string{"a", "b"} {
		d.expect(d.decide(lead, d.plan(with(twoRaises, "conversation", conversation)).ID, `{"choice":"leave_out","items":"1"}`), 200, "")
	}
	step := d.plan(twoRaises).Items[0].Steps[0].ID
	d.expect(d.decide(lead, step, `{"choice":"deny"}`), 200, "")
	assert.Contains(t, d.expect(d.plan(with(twoRaises, "conversation", "new")), 409, "needs_person").Error.Message, "3 conversations")
}

func TestAnExpiredPlanHoldsTheAgent(t *testing.T) {
	d := newDesk(t)
	id := d.plan(twoRaises).ID
	d.OutsideThread(id).Wait(rig.Card, id)
	d.Clock.Advance(72 * time.Hour)
	assert.Equal(t, approvals.Expired, d.wait(id).State)
	d.expect(d.plan(twoRaises), 409, "needs_person")
}

func TestAnAgentWithdrawsAPlanOnlyAsAWhole(t *testing.T) {
	d := newDesk(t)
	plan := d.plan(twoRaises)
	step := plan.Items[0].Steps[0].ID
	d.expect(d.call(d.agent.Secret, "POST /v1/requests/"+step+"/cancel", ""), 409, "part_of_plan")
	assert.Equal(t, approvals.Pending, d.read(step).State)
	for range 2 {
		withdrawn := d.expect(d.call(d.agent.Secret, "POST /v1/requests/"+plan.ID+"/cancel", ""), 200, "")
		assert.Equal(t, slices.Repeat([]approvals.State{approvals.Cancelled}, 3), stepStates(withdrawn.Request))
	}
	d.expect(d.plan(twoRaises), 201, "")
}

func TestAPlanThatNobodyApprovesCountsAsItsWrites(t *testing.T) {
	d := newDesk(t, everyChangeAllowed...)
	raises := func(n int) string { return planOf(slices.Repeat([]string{raiseStep("TKT-1")}, n)...) }
	assert.Contains(t, d.expect(d.plan(raises(11)), 403, "refused").Error.Message, "has 10 left")
	assert.JSONEq(t, `{"requests":[]}`, string(d.call(d.agent.Secret, "GET /v1/requests", "").Body))

	d.Exec("UPDATE tickets SET priority = 'high'") // so that no step makes another stale
	d.wait(d.expect(d.plan(raises(8)), 201, "").ID)
	assert.Contains(t, d.expect(d.plan(raises(3)), 403, "refused").Error.Message, "has 2 left")
	d.wait(d.expect(d.plan(raises(2)), 201, "").ID)
	d.expect(d.plan(raises(1)), 409, "needs_person")
	assert.Len(t, d.Audit("allowed"), 2+10, "the two plans and their steps")
	assert.Len(t, d.Audit("proposal_refused"), 3)
}

func TestEachStepCountsAsACall(t *testing.T) {
	d := newDesk(t, "mcp: true}", "mcp: true, calls_per_minute: 6}")
	reads := func(n int) string { return planOf(slices.Repeat([]string{readTicket}, n)...) }
	assert.Contains(t, d.expect(d.plan(reads(7)), 403, "refused").Error.Message, "Split the plan")
	d.expect(d.plan(reads(4)), 201, "")
	assert.Equal(t, "60", d.expect(d.plan(reads(6)), 429, "rate_limited").Header.Get("Retry-After"))
	d.Clock.Advance(time.Minute)
	d.expect(d.plan(reads(6)), 201, "")
}

func TestAPlanWaitsForItsTime(t *testing.T) {
	d := newDesk(t)
	at := d.Clock.Now().Add(2 * time.Hour).UTC().Truncate(time.Second)
	id := d.expect(d.plan(with(twoRaises, "not_before", at.Format(time.RFC3339))), 201, "").ID
	d.expect(d.decide(d.PersonalToken(rig.Lead1), id, `{"choice":"approve"}`), 200, "")
	waiting := d.read(id)
	assert.True(t, waiting.Waiting && waiting.Scheduled)
	assert.True(t, at.Equal(waiting.RunsAt))
	d.Clock.Advance(2 * time.Hour)
	assert.Equal(t, approvals.Applied, d.wait(id).State)
}

func TestTheGatewayProposesAPlan(t *testing.T) {
	u := newToolUser(t)
	assert.Contains(t, u.use("countersign_plan", planOf(`{"action":"refund"}`)).Error.Message, "Step 1 (refund)")
	call := u.begin("countersign_plan", twoRaises)
	u.OutsideThread("Waiting for approval")
	u.Clock.Advance(40 * time.Second)
	id, lead := (<-call).ID, u.PersonalToken(rig.Lead1)
	u.expect(u.decide(lead, id, `{"choice":"leave_out","items":"1"}`), 200, "")
	u.expect(u.decide(lead, id, `{"choice":"approve"}`), 200, "")

	done := u.use("countersign_plan", twoRaises)
	assert.Equal(t, id, done.ID)
	assert.True(t, done.Earlier && done.IsError)
	assert.Equal(t, []approvals.State{approvals.LeftOut, approvals.Applied, approvals.Applied}, stepStates(done.Request))
	assert.Contains(t, done.Advice, "Only some of its steps")
	assert.Contains(t, u.use("countersign_repeat", about(id)).Error.Message, "would apply them again")
}
