package approvals_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

func step(action, arguments string) string {
	return fmt.Sprintf(`{"action":%q,"arguments":%s}`, action, arguments)
}

func item(steps ...string) string { return `{"steps":[` + strings.Join(steps, ",") + `]}` }

func planOf(items ...string) string { return `{"items":[` + strings.Join(items, ",") + `]}` }

func priorityStep(ticket, to string) string {
	return step("set_priority", fmt.Sprintf(`{"ticket_id":%q,"priority":%q}`, ticket, to))
}

// submitPlan proposes for support1, and shows the card if there is one.
func (d *desk) submitPlan(plan string) (r approvals.Request) {
	d.t.Helper()
	p, err := d.PreparePlan(d.ctx, approvals.Origin{}, []byte(plan), d.Actions())
	require.NoError(d.t, err)
	origin := approvals.Origin{
		Thread: cmp.Or(d.thread, d.store.NewID()), Session: "session", Channel: "C0HELPDESK",
		Requesters: []identity.Person{{Name: "support1", Accounts: []identity.Account{support1}}},
	}
	require.NoError(d.t, d.store.Update(d.ctx, p.Locks(origin.Thread), func(tx *store.Tx) error {
		r = d.Submit(tx, p, origin)
		d.MarkDelivered(tx, r.ID)
		return nil
	}))
	return r
}

// atDoor takes a decision the whole way that a door does.
func (d *desk) atDoor(decision approvals.Decision) (ruling approvals.Ruling) {
	d.t.Helper()
	locks, err := d.PrepareDecision(d.ctx, &decision, nil)
	require.NoError(d.t, err)
	require.NoError(d.t, d.store.Update(d.ctx, append(locks, "door"), func(tx *store.Tx) error { ruling = d.Decide(tx, decision); return nil }))
	return ruling
}

func states(plan approvals.Request) (all []approvals.State) {
	for _, step := range slices.Concat(plan.Items...) {
		all = append(all, step.State)
	}
	return all
}

func TestOneApprovalIsAVoteOnEachStepThatThePersonMayDecide(t *testing.T) {
	d := newDesk(t)
	d.work()
	plan := d.submitPlan(planOf(item(priorityStep("TKT-1", "high")), item(step("refund", oneRefund), priorityStep("TKT-2", "urgent"))))
	require.Equal(t, approvals.Pending, plan.State, plan.Reason)
	assert.Equal(t, approvals.PartOfPlan, d.refusal(lead1, approvals.Approve, plan.Items[0][0]))
	assert.Equal(t, approvals.OwnRequest, d.refusal(support1, approvals.Approve, plan))

	d.must(lead1, approvals.Approve, plan)
	plan = d.until(plan, func(r approvals.Request) bool { return r.Items[0][0].State == approvals.Applied })
	assert.Equal(t, []approvals.State{approvals.Applied, approvals.Pending, approvals.Approved}, states(plan))
	assert.Equal(t, []approvals.Need{{Roles: []string{"finance"}, Count: 1}}, plan.Needs)
	assert.Equal(t, approvals.AlreadyVoted, d.refusal(lead1, approvals.Approve, plan))

	d.must(finance1, approvals.Approve, plan)
	plan = d.settled(plan)
	assert.Equal(t, approvals.Applied, plan.State, plan.Reason)
	assert.JSONEq(t, `{"rows_affected":[1]}`, string(plan.Items[1][1].Result))
	assert.Equal(t, 1, d.refunds())
}

func TestAStepThatIsRefusedAtItsWriteRollsItsItemBack(t *testing.T) {
	d := newDesk(t)
	d.work()
	plan := d.submitPlan(planOf(item(step("refund", smallRefund), priorityStep("TKT-1", "urgent"), priorityStep("TKT-1", "high"))))
	d.must(lead1, approvals.Approve, plan)
	plan = d.settled(plan)
	assert.Equal(t, []approvals.State{approvals.Skipped, approvals.Skipped, approvals.Refused}, states(plan))
	assert.Equal(t, "Step 3 (set_priority): An urgent ticket cannot be downgraded here. Ask a supervisor.", plan.Reason)
	assert.Zero(t, d.refunds())
	assert.NotEqual(t, approvals.Refused, d.submit("refund", smallRefund, support1).State, "once_per is given back")
}

func TestItemsThatAreLeftOutDoNotRun(t *testing.T) {
	d := newDesk(t)
	d.work()
	plan := d.submitPlan(planOf(item(step("refund", smallRefund)), item(step("refund", oneRefund))))
	require.Empty(t, d.atDoor(approvals.Decision{Account: finance1, Request: plan.ID, Choice: approvals.LeaveOut, Items: "2"}).Refusal)
	assert.Equal(t, []approvals.State{approvals.Pending, approvals.LeftOut}, states(d.get(plan)), "a no starts nothing")
	d.must(finance1, approvals.Approve, plan)
	assert.Equal(t, approvals.Partial, d.settled(plan).State)
	assert.Equal(t, 1, d.refunds())
}

func TestAPlanWaitsForItsTime(t *testing.T) {
	d := newDesk(t)
	d.work()
	at := d.clock.Now().Add(48 * time.Hour).UTC().Truncate(time.Second)
	plan := d.submitPlan(`{"not_before":"` + at.Format(time.RFC3339) + `","items":[` + item(step("refund", oneRefund)) + `]}`)
	d.must(finance1, approvals.Approve, plan)
	plan = d.get(plan)
	assert.True(t, plan.Scheduled)
	assert.Equal(t, at, plan.RunsAt.UTC())
	d.clock.Advance(48 * time.Hour)
	assert.Equal(t, approvals.Applied, d.settled(plan).State)
}

func TestASuggestersApprovalCarriesOver(t *testing.T) {
	d := newDesk(t)
	d.work()
	r := d.propose("refund", oneRefund, support1)
	require.Empty(t, d.atDoor(approvals.Decision{Account: finance1, Request: r.ID, Choice: approvals.Suggest, Arguments: `{"amount_cents":21000}`}).Refusal)
	assert.Equal(t, approvals.Denied, d.get(r).State)
	assert.Equal(t, approvals.NotRequester, d.atDoor(approvals.Decision{Account: finance1, Request: r.ID, Choice: approvals.Accept}).Refusal)
	require.Empty(t, d.atDoor(approvals.Decision{Account: support1, Request: r.ID, Choice: approvals.Accept}).Refusal)
	next := d.settled(approvals.Request{ID: d.get(r).FollowUp})
	assert.Equal(t, approvals.Applied, next.State, next.Reason)
	assert.JSONEq(t, `{"ticket_id":"TKT-2","amount_cents":21000}`, string(next.Arguments))
}

func TestUndoingAPlanProposesAPlan(t *testing.T) {
	d := newDesk(t, "    description: Change a ticket's priority.\n",
		"    undo: {action: set_priority, within: 1h, args: {ticket_id: args.ticket_id, priority: facts.ticket.priority}}\n")
	d.work()
	plan := d.submitPlan(planOf(item(priorityStep("TKT-1", "high")), item(step("refund", smallRefund))))
	d.must(lead1, approvals.Approve, plan)
	assert.Equal(t, approvals.Undo, d.settled(plan).Offer)
	ruling := d.atDoor(approvals.Decision{Account: lead1, Request: plan.ID, Choice: approvals.Undo})
	require.Empty(t, ruling.Refusal, ruling.Message)
	undo := d.get(approvals.Request{ID: d.get(plan).FollowUp})
	d.update(undo.ID, func(tx *store.Tx) { d.MarkDelivered(tx, undo.ID) })
	assert.Equal(t, approvals.OwnRequest, d.refusal(lead1, approvals.Approve, undo))
	d.must(lead2, approvals.Approve, undo)
	assert.Equal(t, approvals.Applied, d.settled(undo).State)
	assert.True(t, d.get(plan).Undone)
	assert.Empty(t, d.get(plan).Offer)
}
