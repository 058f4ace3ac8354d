package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

var withUndo = []string{"    description: Change a ticket's priority.\n",
	"    undo: {action: set_priority, within: 1h, args: {ticket_id: args.ticket_id, priority: facts.ticket.priority}}\n"}

func TestAnAcceptedSuggestionIsTheAgentsToRedeem(t *testing.T) {
	d := newDesk(t)
	id, lead, owner := d.propose(deploy).ID, d.PersonalToken(rig.Lead1), d.PersonalToken(rig.Support1)
	d.expect(d.decide(lead, id, `{"choice":"approve","arguments":{"commit":"fff0000"}}`), 400, "invalid_body")
	d.expect(d.decide(lead, id, `{"choice":"suggest","arguments":{"commit":"main"}}`), 422, "bad_values")
	d.expect(d.decide(lead, id, `{"choice":"suggest"}`), 422, "bad_values")
	d.expect(d.decide(owner, id, `{"choice":"accept"}`), 409, "not_offered")
	d.expect(d.decide(lead, id, `{"choice":"suggest","arguments":{"commit":"fff0000"}}`), 200, "")
	denied := d.wait(id)
	assert.Equal(t, approvals.Accept, denied.Offer)
	assert.JSONEq(t, `{"commit":"fff0000"}`, string(denied.Suggested))
	d.expect(d.propose(`{"action":"deploy","arguments":{"commit":"fff0000"}}`), 409, "needs_person")

	d.expect(d.decide(lead, id, `{"choice":"accept"}`), 403, "not_requester")
	d.expect(d.decide(owner, id, `{"choice":"accept"}`), 200, "")
	next := d.wait(d.read(id).FollowUp)
	assert.Equal(t, &approvals.Prompt{Choice: approvals.Accept, Request: id, Person: "support1"}, next.Prompt)
	assert.JSONEq(t, `{"commit":"fff0000"}`, string(next.Arguments))
	d.expect(d.call(d.AgentToken("other", "support1", "deploy").Secret, "POST /v1/requests/"+next.ID+"/redeem", ""), 404, "no_such_request")
	d.expect(d.redeem(next.ID), 200, "")
}

func TestAnAgentFollowsAnUndoAndLearnsNoFact(t *testing.T) {
	t.Parallel()
	for path, body := range map[string]string{"/v1/requests": raiseStep("TKT-1"), "/v1/plans": planOf(raiseStep("TKT-1"), raiseStep("TKT-2"))} {
		t.Run(path, func(t *testing.T) {
			u := newToolUser(t, withUndo...)
			id, lead1, lead2 := u.call(u.agent.Secret, "POST "+path, body).ID, u.PersonalToken(rig.Lead1), u.PersonalToken(rig.Lead2)
			u.expect(u.decide(lead1, id, `{"choice":"approve"}`), 200, "")
			assert.Equal(t, approvals.Undo, u.wait(id).Offer)
			u.expect(u.decide(lead1, id, `{"choice":"undo"}`), 200, "")
			undo := u.read(id).FollowUp
			u.expect(u.call(u.agent.Secret, "POST /v1/requests/"+undo+"/cancel", ""), 403, "not_requester")
			u.expect(u.decide(lead1, undo, `{"choice":"approve"}`), 403, "own_request")
			u.expect(u.decide(lead2, undo, `{"choice":"approve"}`), 200, "")

			done := u.wait(undo)
			assert.Equal(t, approvals.Applied, done.State)
			assert.Equal(t, "low", u.Priority("TKT-1"))
			assert.True(t, u.read(id).Undone)
			assert.NotRegexp(t, `"low"|medium`, string(done.Body)+string(u.call(u.agent.Secret, "GET /v1/requests", "").Body))
			assert.Equal(t, "not_requester", u.use("countersign_repeat", about(undo)).Error.Code)
		})
	}
}

func TestAChangedUndoIsNotTheAgentsToReadOrCancel(t *testing.T) {
	u := newToolUser(t, withUndo...)
	id, lead, owner := u.propose(raiseStep("TKT-1")).ID, u.PersonalToken(rig.Lead1), u.PersonalToken(rig.Support1)
	u.expect(u.decide(lead, id, `{"choice":"approve"}`), 200, "")
	u.wait(id)
	u.expect(u.decide(owner, id, `{"choice":"undo"}`), 200, "")
	undo := u.read(id).FollowUp
	u.expect(u.decide(lead, undo, `{"choice":"suggest","arguments":{"note":"Raised by mistake."}}`), 200, "")
	u.Exec("UPDATE tickets SET priority = 'medium' WHERE id = 'TKT-1'") // so that it waits for a new approval
	u.expect(u.decide(owner, undo, `{"choice":"accept"}`), 200, "")

	changed := u.read(u.read(undo).FollowUp)
	assert.NotContains(t, string(changed.Body)+string(u.call(u.agent.Secret, "GET /v1/requests", "").Body), `"low"`)
	u.expect(u.call(u.agent.Secret, "POST /v1/requests/"+changed.ID+"/cancel", ""), 403, "not_requester")
}

func TestAnApprovalIsNotRedeemedBeforeItsWindow(t *testing.T) {
	d := newDesk(t)
	opens := d.Clock.Now().Add(3 * time.Hour).UTC().Truncate(time.Hour)
	d.Edit("- approve: {by: [leads]}", fmt.Sprintf(`- approve: {by: [leads], window: {cron: "0 %d * * *", zone: UTC, for: 2h}}`, opens.Hour()))
	id := d.propose(deploy).ID
	d.expect(d.decide(d.PersonalToken(rig.Lead1), id, `{"choice":"approve"}`), 200, "")
	early := d.read(id)
	require.True(t, early.Waiting && early.Scheduled && !early.Redeemable, "%s", early.Body)
	assert.Contains(t, d.expect(d.redeem(id), 409, "not_redeemable").Error.Message, opens.Format(time.RFC3339))
	d.Clock.Advance(opens.Sub(d.Clock.Now()))
	assert.True(t, d.wait(id).Redeemable)
	d.expect(d.redeem(id), 200, "")
}
