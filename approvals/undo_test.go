package approvals_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
)

const payoutUndo = `    undo: {action: payout, within: 1h, args: {account: args.account, cents: -args.cents * result.rows_affected.size(), ref: args.ref + "-"}}` + "\n"

// undoablePriority lets set_priority be undone, by what the priority was.
var undoablePriority = []string{"    description: Change a ticket's priority.\n",
	"    undo: {action: set_priority, within: 1h, args: {ticket_id: args.ticket_id, priority: facts.ticket.priority}}\n"}

func TestAnUndoIsOfferedOnceAndInTime(t *testing.T) {
	d := newTill(t, "    once_per: args.ref\n", payoutUndo)
	d.work()
	r := d.propose("payout", payoutArguments("a", byLead), support1)
	assert.Equal(t, approvals.NotOffered, d.followUp(support1, approvals.Undo, r).Refusal, "it has not been applied")
	d.must(lead1, approvals.Approve, r)
	d.settled(r)
	late := d.settled(d.submit("payout", payoutArguments("b", byRule), support1))
	assert.Equal(t, approvals.LacksRole, d.followUp(finance1, approvals.Undo, r).Refusal)
	assert.Equal(t, approvals.LacksRole, d.followUp(lead1, approvals.Undo, late).Refusal, "nobody decided that one")

	undo := d.settled(d.proposedBy(lead2, approvals.Undo, r))
	assert.JSONEq(t, payoutArguments("a-", -byLead), string(undo.Arguments))
	assert.Equal(t, []string{"lead2", "support1"}, namesOf(undo.Requesters))
	assert.True(t, d.get(r).Undone)
	assert.Equal(t, approvals.NotOffered, d.followUp(support1, approvals.Undo, r).Refusal)

	d.clock.Advance(time.Hour)
	d.until(late, func(r approvals.Request) bool { return r.Offer == "" })
	assert.Equal(t, approvals.NotOffered, d.followUp(support1, approvals.Undo, late).Refusal)
	assert.Equal(t, "a a- b", d.paidOut())
}

func TestAnUndoThatIsDeniedIsOfferedAgain(t *testing.T) {
	d := newDesk(t, undoablePriority...)
	d.work()
	r := d.propose("set_priority", raise, support1)
	d.must(lead1, approvals.Approve, r)
	d.settled(r)
	undo := d.proposedBy(support1, approvals.Undo, r)
	assert.Equal(t, approvals.NotOffered, d.followUp(lead1, approvals.Undo, r).Refusal)
	d.must(lead1, approvals.Deny, undo)

	undo = d.proposedBy(support1, approvals.Undo, r)
	require.Empty(t, d.atDoor(suggestion(lead1, undo, `{"priority":"medium"}`)).Refusal)
	assert.Empty(t, d.get(r).Offer, "or both that and the suggestion could be taken up")
}

func TestAnUndoRestoresWhatEachStepOfATransactionReplaced(t *testing.T) {
	d := newDesk(t, undoablePriority...)
	d.work()
	plan := d.settled(d.approvedPlan(lead1, item(priorityStep("TKT-1", "high"), priorityStep("TKT-1", "medium"))))
	undo := d.proposedBy(support1, approvals.Undo, plan)
	assert.JSONEq(t, planOf(item(priorityStep("TKT-1", "high"), priorityStep("TKT-1", "low"))), string(undo.Arguments))
	require.Empty(t, d.approveShown(lead1, undo))
	assert.Equal(t, approvals.Applied, d.settled(undo).State)
	assert.Equal(t, []string{"low"}, d.column("SELECT priority FROM tickets WHERE id = 'TKT-1'"))
}

func TestNoUndoIsOfferedIfACrashLostWhatItNeeds(t *testing.T) {
	d := newTill(t, append(undoablePriority, "    once_per: args.ref\n", payoutUndo)...)
	plan := d.approvedPlan(lead1, item(payout("a", byRule), priorityStep("TKT-1", "high"), step("refund", smallRefund)))
	d.crashAtCommit(true)
	d.work()
	plan = d.settled(plan)
	assert.Empty(t, plan.Offer)
	assert.Contains(t, plan.Items[0][0].Reason, "cannot be undone from here (its argument cents")
	assert.Contains(t, plan.Items[0][1].Reason, "cannot be undone from here (its argument priority")
	assert.Empty(t, plan.Items[0][2].Reason)
}

func TestUndoingAPlanTakesTheRightToUndoEachStep(t *testing.T) {
	d := newTill(t, "    once_per: args.ref\n", payoutUndo, "      - allow: true\n", "      - {when: args.cents < 0, approve: {by: [leads]}}\n      - allow: true\n")
	d.work()
	plan := d.approvedPlan(lead1, item(payout("a", byLead)), item(payout("b", byFinance)), item(payout("c", 13)))
	d.must(finance1, approvals.Approve, plan)
	assert.Equal(t, "applied | applied | failed", stepStates(d.settled(plan)))
	assert.Equal(t, approvals.LacksRole, d.followUp(lead1, approvals.Undo, plan).Refusal)

	undo := d.proposedBy(support1, approvals.Undo, plan)
	assert.Equal(t, approvals.NotOffered, d.followUp(support1, approvals.Undo, plan.Items[0][0]).Refusal)
	require.Empty(t, d.decide(approvals.Decision{Account: lead1, Request: undo.ID, Choice: approvals.LeaveOut, Items: "2"}).Refusal)
	require.Empty(t, d.approveShown(lead1, undo))
	d.settled(undo)
	assert.False(t, d.get(plan).Undone)
	assert.JSONEq(t, planOf(item(payout("b-", -byFinance))), string(d.proposedBy(support1, approvals.Undo, plan).Arguments), "what is left")
}

func TestAnUndoIsOfferedAgainIfNothingComesOfAChangeToIt(t *testing.T) {
	for name, end := range map[string]func(*desk, approvals.Request){
		"nobody accepts it": func(d *desk, undo approvals.Request) {
			d.advanceTo(undo.OfferUntil)
			d.until(undo, func(r approvals.Request) bool { return r.Offer == "" })
		},
		"it is cancelled": func(d *desk, undo approvals.Request) {
			d.must(support1, approvals.Cancel, d.proposedBy(support1, approvals.Accept, undo))
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, undoablePriority...)
			d.reconfigure("within: 1h", "within: 30d")
			d.work()
			r := d.propose("set_priority", raise, support1)
			d.must(lead1, approvals.Approve, r)
			undo := d.proposedBy(support1, approvals.Undo, d.settled(r))
			require.Empty(t, d.atDoor(suggestion(lead1, undo, `{"priority":"medium"}`)).Refusal)
			end(d, d.get(undo))
			assert.Equal(t, approvals.Undo, d.get(r).Offer)
		})
	}
}
