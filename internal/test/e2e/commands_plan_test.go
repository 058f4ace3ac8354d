package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

var priorityUndo = []string{"    description: Change a ticket's priority.\n",
	"    undo: {action: set_priority, within: 1h, args: {ticket_id: args.ticket_id, priority: facts.ticket.priority}}\n"}

// A shell runs commands under `requests`.
type shell struct {
	*rig.Rig
	t *testing.T
}

func (s shell) expect(secret, typed string, succeeds bool, text string, args ...string) {
	s.t.Helper()
	stdout, stderr, ok := atTerminal(s.t, s.Rig, secret, typed, append([]string{"requests"}, args...)...)
	assert.Equal(s.t, succeeds, ok, stderr)
	assert.Contains(s.t, stdout+stderr, text)
}

func (s shell) listed(args ...string) (ids []string) {
	s.t.Helper()
	for _, r := range printedJSON[wire.Requests](s.t, s.Rig, append([]string{"requests", "list"}, args...)...).Requests {
		ids = append(ids, r.ID)
	}
	return ids
}

func TestTheCommandLineLeavesOutAndListsAPlan(t *testing.T) {
	t.Parallel()
	s := shell{rig.New(t, rig.Options{Edits: rig.WithAPI()}), t}
	agent, lead := s.AgentToken("ci", "support1", "set_priority").Secret, s.PersonalToken(rig.Lead1)
	plan := s.Call(agent, "POST /v1/plans", `{"not_before":"`+s.Clock.Now().Add(time.Hour).Format(time.RFC3339)+`","items":[
		{"steps":[{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high"}}]},
		{"steps":[{"action":"set_priority","arguments":{"ticket_id":"TKT-2","priority":"high"}}]}]}`)
	require.Empty(t, plan.Code())
	leftOut := plan.Items[1].Steps[0].ID

	s.expect(lead, "", false, "cannot be changed", "suggest", plan.ID, "--args", `{"priority": "low"}`) // without asking first
	s.expect(lead, "", false, "from 1 to 2", "leave-out", plan.ID, "2", "3")
	s.expect(lead, "", true, "now pending", "leave-out", plan.ID, "2")
	s.expect(lead, "yes\n", true, "now approved", "approve", plan.ID)
	assert.Equal(t, []string{plan.ID}, s.listed("--limit", "1"))
	assert.Equal(t, []string{plan.ID}, s.listed("--state", "scheduled"))
	s.expect("", "", true, "step 2 of "+plan.ID, "list", "--state", "left_out")

	s.Clock.Advance(time.Hour)
	s.Call(agent, "GET /v1/requests/"+plan.ID+"/wait?timeout=300", "")
	assert.Equal(t, []string{plan.ID}, s.listed("--state", "partial"))
	s.expect(agent, "", true, leftOut+"  left_out", "show", plan.ID)
	assert.Equal(t, "Change the priority of TKT-2", printedJSON[wire.Request](t, s.Rig, "requests", "show", plan.ID).Items[1].Steps[0].Title)
}

func TestTheCommandLineSuggestsAcceptsAndUndoes(t *testing.T) {
	t.Parallel()
	s := shell{rig.New(t, rig.Options{Edits: rig.WithAPI(priorityUndo...)}), t}
	agent, owner, lead := s.AgentToken("ci", "support1", "set_priority").Secret, s.PersonalToken(rig.Support1), s.PersonalToken(rig.Lead1)
	id := s.Call(agent, "POST /v1/requests", `{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high"}}`).ID
	followUp := func(id string) string { return s.Call(agent, "GET /v1/requests/"+id, "").FollowUp }
	const medium = `{"priority": "medium"}`

	s.expect(lead, "yes\n", false, "must be a JSON object", "suggest", id, "--args", "priority=medium")
	s.expect(lead, "", false, "not suggested or denied", "suggest", id, "--args", medium)
	s.expect(lead, "yes\n", true, "now denied", "suggest", id, "--args", medium)
	s.expect("", "", true, "a suggestion can be accepted until", "list", "--state", "suggested")
	s.expect(owner, "", false, "medium", "accept", id) // which shows the values before it asks
	s.expect(owner, "yes\n", true, "needs no further approval", "accept", id)
	accepted := followUp(id)
	s.Call(agent, "GET /v1/requests/"+accepted+"/wait?timeout=300", "")
	assert.Equal(t, "medium", s.Priority("TKT-1"))

	s.expect(owner, "", false, "not undone", "undo", accepted)
	s.expect(owner, "", true, "You have proposed request", "undo", accepted, "--yes")
	s.expect(lead, "yes\n", true, "is recorded", "approve", followUp(accepted))
	s.Call(agent, "GET /v1/requests/"+followUp(accepted)+"/wait?timeout=300", "")
	assert.Equal(t, "low", s.Priority("TKT-1"))
	s.expect("", "", true, "undone by "+followUp(accepted), "list")
}
