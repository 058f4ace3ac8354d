package approvals_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
)

func TestAnEditReachesEachStepThatHasNotBegun(t *testing.T) {
	for name, c := range map[string]struct {
		edit []string
		// These are the states of the payout, for a plan that waited and one that was approved.
		waiting, approved approvals.State
	}{
		"wording":        {[]string{"Too much", "Far too much"}, approvals.Pending, approvals.Approved},
		"a rule allows":  {[]string{"args.cents > 50", "args.cents > 90"}, approvals.Pending, approvals.Approved},
		"a rule denies":  {[]string{"> 300", "> 30"}, approvals.Refused, approvals.Refused},
		"a rule is more": {[]string{leadsTerms, "by: [leads], quorum: 2"}, approvals.Pending, approvals.Pending},
		"the roles":      {[]string{"leads: [lead1, lead2]", "leads: [lead2]"}, approvals.Pending, approvals.Pending},
		"alone":          {[]string{"  payout:\n", "  payout:\n    alone: true\n"}, approvals.Refused, approvals.Refused},
		"what it runs":   {[]string{":cents, :ref", "2 * :cents, :ref"}, approvals.Stale, approvals.Stale},
		"it is removed":  {[]string{"  payout:", "  pay_out:"}, approvals.Stale, approvals.Stale},
	} {
		t.Run(name, func(t *testing.T) {
			d := newTill(t)
			call, begun, finish := blockedCall()
			far := answering(0).then(call)
			d.alsoServe(far)
			read := step("get_ticket", `{"ticket_id":"TKT-1"}`)
			waiting := d.pendingPlan(item(read, payout("a", byLead)))
			scheduled := d.submitPlan(notBefore(d.clock.Now().Add(time.Hour), planOf(item(read, payout("b", byLead)))))
			running := d.approvedPlan(finance1, item(step("pay", `{"to":1}`), payout("c", byLead)))
			d.must(lead1, approvals.Approve, scheduled)
			d.must(lead1, approvals.Approve, running)
			d.work()
			<-begun

			d.edit(c.edit...)
			assert.Equal(t, c.waiting, d.get(waiting).State)
			assert.Equal(t, c.approved, d.get(scheduled).State)
			assert.Equal(t, c.approved, d.get(running).Items[0][1].State)
			assert.Equal(t, c.waiting == approvals.Stale, d.get(waiting).ActionChanged)
			finish()
			d.clock.Advance(time.Hour)
			if c.approved == approvals.Approved {
				c.approved = approvals.Applied
			}
			d.untilSteps(running, "applied "+string(c.approved))
			d.until(scheduled, func(r approvals.Request) bool { return r.State == c.approved })
			assert.Equal(t, map[approvals.State]string{approvals.Applied: "b c"}[c.approved], d.paidOut())
		})
	}
}

func TestAnEditThatNoReviewHasAppliedStillStopsATransaction(t *testing.T) {
	for want, edit := range map[string][]string{
		"skipped stale skipped":     {"+ :amount_cents", "+ 2 * :amount_cents"},
		"approved pending approved": {"<= 20000", "<= 1"}, // a rule had allowed it
	} {
		t.Run(want, func(t *testing.T) {
			d := newTill(t)
			plan := d.approvedTransaction()
			d.reconfigure(edit...)
			d.work()
			d.untilSteps(plan, want)
			assert.Empty(t, d.paidOut())
		})
	}
}

func TestAnEditThatLowersAQuorumStartsNoItem(t *testing.T) {
	d := newTill(t)
	d.work()
	plan := d.approvedPlan(finance1, item(payout("a", byTwo), payout("b", byRule)))
	d.edit("quorum: 2", "quorum: 1")
	assert.Equal(t, "pending approved", stepStates(d.get(plan)))
	assert.Contains(t, d.get(plan).Reason, "approve again")
	d.must(finance1, approvals.Approve, plan)
	assert.Equal(t, approvals.Applied, d.settled(plan).State)
}

func TestAnEditThatAsksForPeopleStopsAPlanWithNoCard(t *testing.T) {
	d := newTill(t)
	plan := d.submitPlan(notBefore(d.clock.Now().Add(time.Hour), planOf(item(payout("a", byRule), payout("b", 50)))))
	d.edit("args.cents > 50", "args.cents > 40")
	d.clock.Advance(time.Hour)
	d.work()
	assert.Equal(t, "skipped stale", stepStates(d.settled(plan)))
}
