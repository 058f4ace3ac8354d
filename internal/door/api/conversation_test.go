package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestWordsInTheThreadReachNobodyAndMakeNoRequester(t *testing.T) {
	d := newDesk(t)
	id, thread := d.pending(raise("a", "high"))
	thread.Reply(rig.Support1, "lead1, could you look at this?")
	thread.Ask(rig.Lead1, "set_priority ticket_id=TKT-1 priority=medium")
	d.Told(rig.Lead1, "nothing written here reaches it")
	thread.Ask(rig.Lead1, "approve "+id)
	assert.Equal(t, approvals.Applied, d.wait(id).State)
	assert.Empty(t, thread.All(rig.Agent))
	assert.Empty(t, d.Sim.Ephemerals(rig.Support1))
	assert.Len(t, d.Audit("proposed"), 1)
}

func TestAfterADenialOnlyAPersonLetsTheAgentGoOn(t *testing.T) {
	d := newDesk(t)
	id, thread := d.pending(raise("a", "high"))
	thread.Ask(rig.Lead1, "deny "+id+" make it medium")
	assert.Equal(t, "make it medium", d.wait(id).Comment)
	for range 2 {
		d.expect(d.propose(raise("a", "medium")), 409, "needs_person")
	}
	thread.Ask(rig.Finance1, "continue")
	d.Told(rig.Finance1, "To work with the agent, you need")
	d.expect(d.propose(raise("a", "medium")), 409, "needs_person")

	thread.Ask(rig.Lead1, "continue")
	thread.Wait(rig.Notice, "lead1 let the outside agent propose again")
	assert.Len(t, thread.All(rig.Notice, "tried to propose something more"), 1)
	id, _ = d.pending(raise("a", "medium"))
	d.press(rig.Lead1, thread, id, "Approve")
	assert.Equal(t, approvals.Applied, d.wait(id).State)
}

func TestNewConversationsAreNoWayRoundPeople(t *testing.T) {
	d := newDesk(t, "mcp: true}", "mcp: true, conversations_per_hour: 4}")
	var thread *rig.Thread
	for i, word := range []string{"stop", "end", "deny"} {
		var id string
		if id, thread = d.pending(raise(fmt.Sprint(i), "high")); word == "deny" {
			word += " " + id
		}
		thread.Ask(rig.Lead1, word)
		thread.Ask(rig.Lead1, "status")
		thread.Wait(rig.Notice, "waits for someone to say continue")
		d.expect(d.propose(raise(fmt.Sprint(i), "medium")), 409, "needs_person")
	}
	assert.Contains(t, d.expect(d.propose(raise("new", "high")), 409, "needs_person").Error.Message, "3 conversations")
	thread.Reply(rig.Support1, "Continue")
	thread.Wait(rig.Notice, "support1 let the outside agent")
	d.pending(raise("new", "high"))
	d.expect(d.propose(raise("newer", "high")), 429, "too_many_conversations")
	d.Clock.Advance(time.Hour)
	d.pending(raise("newer", "high"))
}

func TestAnAgentCannotWriteOnUnattended(t *testing.T) {
	d := newDesk(t, "- approve: {by: [leads], expires: 72h}", "- allow: true")
	for i := range 10 {
		body := raise("a", []string{"high", "medium"}[i%2])
		require.Equal(t, approvals.Applied, d.call(d.agent.Secret, "POST /v1/requests?timeout=300", body).State)
	}
	assert.Contains(t, d.expect(d.propose(raise("a", "high")), 409, "needs_person").Error.Message, "10 requests in a row")
}

func TestAnAgentCannotTalkOnUnattended(t *testing.T) {
	d := newDesk(t)
	const read = `{"action":"get_ticket","arguments":{"ticket_id":"TKT-1"},"message":%q}`
	for range 10 {
		d.expect(d.propose(fmt.Sprintf(read, "")), 201, "")
		d.expect(d.propose(fmt.Sprintf(read, "Look at me.")), 201, "")
	}
	d.expect(d.propose(fmt.Sprintf(read, "Look at me.")), 409, "needs_person")
}

func TestCapsPausesAndGrantsHold(t *testing.T) {
	d := newDesk(t, "idle_end: 24h", "max_pending: 1", "expires: 72h}", "grant: {resource: args.ticket_id, for: 30m, times: 1}}")
	id, thread := d.pending(raise("a", "high"))
	assert.Contains(t, d.expect(d.propose(raise("a", "medium")), 403, "refused").Error.Message, "1 open requests")
	thread.Ask(rig.Lead1, "grant "+id)
	d.wait(id)
	assert.Equal(t, approvals.Pending, d.propose(raise("b", "medium")).State, "a grant is for its own thread")
	assert.Equal(t, approvals.Applied, d.wait(d.propose(raise("a", "medium")).ID).State)

	thread.Ask(rig.Lead1, "pause set_priority")
	d.Told(rig.Lead1, "Paused now")
	assert.Contains(t, d.expect(d.propose(raise("a", "high")), 403, "refused").Error.Message, "paused")
}

func TestTheOwnerNeedsStandingAtEachProposal(t *testing.T) {
	d := newDesk(t)
	d.pending(raise("a", "high"))
	d.Edit("support: [support1, ", "support: [")
	d.expect(d.propose(raise("a", "medium")), 403, "owner_lacks_standing")
	d.Edit("support: [", "support: [support1, ")
	d.pending(raise("a", "medium"))
	require.NoError(t, d.Sim.Deactivate(d.Context(), rig.Support1))
	d.Clock.Advance(time.Minute)
	d.expect(d.propose(raise("b", "high")), 403, "owner_lacks_standing")
}

func TestTheRootIsPostedOnceThoughItsAnswerIsLost(t *testing.T) {
	d := newDesk(t)
	held := make(chan struct{})
	defer close(held)
	d.Sim.Fail("chat.postMessage", slacksim.Fault{Landed: true, Hold: held})
	id := d.propose(raise("a", "high")).ID
	d.OutsideThread("The outside agent triage")
	d.Restart()
	d.OutsideThread(id).Wait(rig.Card, id)
	assert.Len(t, d.Sim.History(rig.Channel), 1)
}

func TestAChannelThatRefusesTheRootMakesTheRequestUndeliverable(t *testing.T) {
	d := newDesk(t)
	lift := d.Sim.Fail("chat.postMessage", slacksim.Fault{Times: slacksim.Always, Error: "not_in_channel"})
	lost := d.wait(d.propose(raise("a", "high")).ID)
	assert.Equal(t, approvals.Undeliverable, lost.State)
	assert.Contains(t, lost.Reason, "not_in_channel")
	lift()
	d.pending(raise("a", "high"))
}

func TestARefusalTellsOfNoOtherAgentsRequest(t *testing.T) {
	d := newDesk(t, "once_per: args.commit", "once_per: facts.incident.priority")
	id, _ := d.pending(deploy)
	assert.Equal(t, "This can be done only once, and request "+id+" for it is pending.", d.expect(d.propose(deploy), 403, "refused").Error.Message)
	other := d.AgentToken("other", "support2", "deploy")
	assert.Equal(t, "This can be done only once, and it has been done or asked for already.",
		d.expect(d.call(other.Secret, "POST /v1/requests", deploy), 403, "refused").Error.Message)
}
