package approvals_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

func TestAnItemRunsOnlyOnceEachStepHasItsQuorum(t *testing.T) {
	d := newTill(t)
	d.work()
	plan := d.approvedPlan(lead1, item(payout("a", byLead), payout("b", byTwo)))
	d.must(finance1, approvals.Approve, plan)
	assert.Equal(t, approvals.AlreadyVoted, d.refusal(finance1, approvals.Approve, plan))
	assert.Equal(t, approvals.AlreadyVoted, d.refusal(lead2, approvals.Approve, plan))
	assert.Equal(t, "approved pending", stepStates(d.get(plan)))
	d.must(finance2, approvals.Approve, plan)
	assert.Equal(t, approvals.Applied, d.settled(plan).State)
	assert.Equal(t, []string{`["lead1"]`, `["finance1","finance2"]`}, d.column("SELECT approvers FROM countersign_applied ORDER BY once_key"))
}

func TestTheStrictestReasonAndSignInApply(t *testing.T) {
	d := newTill(t, "quorum: 2", "quorum: 2, reason: required")
	d.alsoServe(answering(0, nil), func(def *approvals.Definition) {
		loose, strict := def.Rules[1], def.Rules[1]
		loose.When, loose.SignIn, strict.SignIn = "args.to == 1", time.Hour, time.Minute
		def.Rules = []approvals.Rule{loose, strict}
	})
	plan := d.pendingPlan(item(payout("a", byLead)), item(step("pay", `{"to":1}`)), item(step("pay", `{"to":2}`)), item(payout("b", byTwo)))
	approve := func(reason string, signedIn time.Duration) approvals.Refusal {
		return d.decide(approvals.Decision{Account: lead1, Request: plan.ID, Choice: approvals.Approve, Reason: reason, SignedIn: d.clock.Now().Add(-signedIn)}).Refusal
	}
	assert.Equal(t, approvals.SignInRequired, approve("Checked.", 10*time.Minute))
	assert.Equal(t, approvals.ReasonRequired, approve("", 0))
	require.Empty(t, d.decide(approvals.Decision{Account: lead1, Request: plan.ID, Choice: approvals.LeaveOut, Items: "3-4"}).Refusal)
	assert.Empty(t, approve("", 10*time.Minute), "what was left out sets no terms")
}

func TestAPlanExpiresWithItsEarliestStep(t *testing.T) {
	d := newTill(t)
	plan := d.pendingPlan(item(payout("a", byFinance)), item(payout("b", byLead)), item(payout("c", byRule)))
	assert.Equal(t, plan.Created.Add(24*time.Hour), plan.Expires)
	d.clock.Advance(24 * time.Hour)
	assert.Equal(t, approvals.AlreadySettled, d.refusal(finance1, approvals.Approve, plan), "even if its timer is late")
	assert.Equal(t, "expired | expired | expired", stepStates(d.get(plan)))
}

func TestAPlanRemindsAndEscalatesOnceForAllItsSteps(t *testing.T) {
	d := newTill(t, leadsTerms, "by: [leads], remind: [1h, 4h], escalate: {after: 4h, to: [finance]}, expires: 8h")
	d.work()
	plan := d.pendingPlan(item(payout("a", byLead)), item(payout("b", byLead), payout("c", byRule)))
	d.clock.Advance(time.Hour)
	assert.Equal(t, 1, d.until(plan, reminded(1)).Reminders)
	assert.Equal(t, approvals.LacksRole, d.refusal(finance1, approvals.Approve, plan))

	d.clock.Advance(3 * time.Hour)
	assert.Equal(t, []string{"finance1", "finance2", "lead1", "lead2"}, deciders(d.until(plan, reminded(2))))
	d.must(finance1, approvals.Approve, plan)
	plan = d.settled(plan)
	assert.Equal(t, approvals.Applied, plan.State)
	assert.Equal(t, 2, plan.Reminders, "the escalation stands in for the second reminder")
}

func TestAPlansDecidersFollowAFact(t *testing.T) {
	d, handOver := onCallDesk(t)
	d.work()
	plan := d.pendingPlan(item(step("refund", oneRefund)), item(step("refund", smallRefund)))
	handOver("lead2")
	assert.Equal(t, approvals.LacksRole, d.atDoor(approvals.Decision{Account: finance1, Request: plan.ID, Choice: approvals.Approve}).Refusal)
	assert.Equal(t, []string{plan.ID}, d.inbox(lead2))
	handOver("finance2")
	d.hurry(plan, func(r approvals.Request) bool { return slices.Equal(deciders(r), []string{"finance2"}) })
	assert.Empty(t, d.atDoor(approvals.Decision{Account: finance2, Request: plan.ID, Choice: approvals.Approve}).Refusal)
	assert.Equal(t, approvals.Applied, d.settled(plan).State)
}

func TestAVoterWhoLeavesReopensTheirStepsAndHoldsTheItem(t *testing.T) {
	d := newTill(t)
	plan := d.approvedPlan(lead1, item(payout("a", byLead), payout("b", byFinance)))
	d.must(finance1, approvals.Approve, plan)
	d.deactivate(finance1)
	d.work()
	plan = d.redrawn(plan, func(r approvals.Request) bool { return r.State != approvals.Approved })
	assert.Equal(t, "approved pending", stepStates(plan))
	assert.Equal(t, []string{plan.ID}, d.inbox(finance2))
	assert.Empty(t, d.paidOut())
	d.must(finance2, approvals.Approve, plan)
	assert.Equal(t, "applied applied", stepStates(d.settled(plan)))
}

func TestTheStepsOfAPlanShareOneConfirmationOfEachApprover(t *testing.T) {
	d := newTill(t)
	var calls atomic.Int64
	d.rewire(func(cfg *approvals.Config) {
		cfg.Confirm = func(context.Context, identity.Account, []string) error { calls.Add(1); return nil }
	})
	plan := d.approvedPlan(finance1, manyPayouts(100, byTwo)...)
	d.must(finance2, approvals.Approve, plan)
	d.clock.Advance(2 * time.Minute)
	d.work()
	assert.Equal(t, approvals.Applied, d.settled(plan).State)
	assert.EqualValues(t, 2, calls.Load())
}

func TestAPlanIsListedOnceAndKeepsWhatEachDeciderSaw(t *testing.T) {
	d := newTill(t)
	plan := d.pendingPlan(item(payout("a", byLead)), item(payout("b", byFinance)), item(payout("c", byLead)))
	assert.Equal(t, []string{plan.ID}, d.inbox(lead2))
	require.Empty(t, d.decide(approvals.Decision{Account: lead2, Request: plan.ID, Choice: approvals.LeaveOut, Items: "3"}).Refusal)
	d.must(lead1, approvals.Approve, plan)
	assert.Empty(t, d.inbox(lead2))
	assert.Equal(t, []string{plan.ID}, d.inbox(finance1))
	d.view(func(tx *store.Tx) {
		assert.Len(t, approvals.Open(tx, plan.Thread), 1)
		for _, account := range []identity.Account{support1, lead1} {
			assert.Len(t, d.Involving(tx, account, approvals.Page{Limit: 10}), 1)
		}
		_, shown := d.Show(tx, support2, plan.Items[0][0].ID)
		assert.False(t, shown)
		seen := approvals.Snapshots(tx, plan.ID)
		require.Len(t, seen, 2)
		assert.Equal(t, "pending | pending | pending", stepStates(seen[0].Request))
		assert.Equal(t, "pending | pending | left_out", stepStates(seen[1].Request))
	})
}

func TestANoFromUnknownRolesHoldsAPlanBack(t *testing.T) {
	for want, members := range map[string][]identity.Account{"applied | left_out": {finance2}, "applied | applied": nil} {
		t.Run(want, func(t *testing.T) {
			d := newTill(t)
			d.financeFromGroup("finance1")
			plan := d.pendingPlan(item(payout("a", byFinance)), item(payout("b", byFinance)))
			leaveOut := func(items string) approvals.Refusal {
				return d.decide(approvals.Decision{Account: finance2, Request: plan.ID, Choice: approvals.LeaveOut, Items: items}).Refusal
			}
			assert.Equal(t, approvals.BadValues, leaveOut("3"), "it could never count")
			assert.Equal(t, approvals.RolesUnknown, leaveOut("2"))
			d.must(finance1, approvals.Approve, plan)
			d.work()
			d.redrawn(plan, held)
			assert.Empty(t, d.paidOut())
			d.readGroup(members...)
			d.untilSteps(plan, want)
		})
	}
}

func TestAnAdminCanStopAPlanOnceAnyStepIsApproved(t *testing.T) {
	d := newTill(t)
	plan := d.submitPlan(notBefore(d.clock.Now().Add(time.Hour), planOf(item(payout("a", byFinance)), item(payout("b", byTwo)))))
	assert.Equal(t, approvals.LacksRole, d.refusal(lead1, approvals.Deny, plan))
	d.must(finance1, approvals.Approve, plan)
	d.view(func(tx *store.Tx) {
		_, visible := d.Show(tx, lead1, plan.ID)
		assert.True(t, visible)
	})
	assert.Equal(t, approvals.LacksRole, d.refusal(lead1, approvals.Approve, plan))
	d.must(lead1, approvals.Deny, plan)
	assert.Equal(t, "denied | denied", stepStates(d.get(plan)))
}
