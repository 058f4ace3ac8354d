package approvals_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// dailyWindow is open for an hour each day, from at on.
func dailyWindow(at time.Time) string {
	return fmt.Sprintf(`window: {cron: "%d %d * * *", zone: UTC, for: 1h}`, at.Minute(), at.Hour())
}

// newWindowTill lets what leads approve run from opens, which is in about five hours.
func newWindowTill(t *testing.T, terms string) (d *desk, opens time.Time) {
	d = newTill(t)
	opens = d.clock.Now().UTC().Add(5 * time.Hour).Truncate(time.Minute)
	d.reconfigure(leadsTerms, "by: [leads], "+terms+dailyWindow(opens))
	return d, opens
}

func (d *desk) advanceTo(t time.Time) { d.clock.Advance(t.Sub(d.clock.Now())) }

func TestWhatWaitsForItsTimeCanStillBeStopped(t *testing.T) {
	for want, meanwhile := range map[approvals.State]func(*desk, approvals.Request){
		approvals.Applied:   func(*desk, approvals.Request) {},
		approvals.Denied:    func(d *desk, r approvals.Request) { d.must(lead2, approvals.Deny, r) },
		approvals.Cancelled: func(d *desk, r approvals.Request) { d.must(support1, approvals.Cancel, r) },
		approvals.Stale: func(d *desk, _ approvals.Request) {
			d.exec("INSERT INTO payouts (account, cents, ref) VALUES ('a', 1, ''), ('b', 1, ''), ('c', 1, '')")
		},
	} {
		t.Run(string(want), func(t *testing.T) {
			d, opens := newWindowTill(t, "")
			d.work()
			all := []approvals.Request{
				d.propose("payout", payoutArguments("a", byLead), support1),
				d.pendingPlan(item(payout("d", byRule), payout("b", byLead))),
				d.submitPlan(notBefore(opens, planOf(item(payout("c", byFinance))))),
			}
			for _, r := range all {
				assert.Equal(t, opens, r.RunsAt.UTC(), "the card says so")
			}
			d.must(lead1, approvals.Approve, all[0])
			d.must(lead1, approvals.Approve, all[1])
			d.must(finance1, approvals.Approve, all[2])
			d.advanceTo(opens.Add(-10 * time.Minute))
			for _, r := range all {
				assert.True(t, d.get(r).Scheduled)
				meanwhile(d, r)
			}
			d.advanceTo(opens)
			for _, r := range all {
				assert.Equal(t, want, d.settled(r).State)
			}
		})
	}
}

func TestWhatMissesItsWindowExpires(t *testing.T) {
	for name, paused := range map[string]bool{"the server is down": false, "it is paused": true} {
		t.Run(name, func(t *testing.T) {
			d, opens := newWindowTill(t, "")
			single, plan := d.propose("payout", payoutArguments("a", byLead), support1), d.approvedPlan(lead1, item(payout("b", byRule), payout("c", byLead)))
			d.must(lead1, approvals.Approve, single)
			if paused {
				d.order(approvals.Order{Account: lead1})
				stop := d.workUntilStopped()
				d.advanceTo(opens)
				d.until(single, held)
				stop()
			}
			d.advanceTo(opens.Add(time.Hour))
			d.work()
			assert.Contains(t, d.settled(single).Reason, "its window closed")
			assert.Equal(t, approvals.Expired, d.settled(plan).State)
			assert.Empty(t, d.paidOut())
		})
	}
}

func TestAWaitingCardNamesTheNextWindowOnceOneHasClosed(t *testing.T) {
	d, opens := newWindowTill(t, "")
	d.work()
	all := []approvals.Request{d.propose("payout", payoutArguments("a", byLead), support1), d.pendingPlan(item(payout("b", byLead)))}
	d.advanceTo(opens.Add(time.Hour))
	for _, r := range all {
		d.until(r, func(r approvals.Request) bool { return r.RunsAt.Equal(opens.Add(24 * time.Hour)) })
	}
}

func TestAnItemWhoseWindowsNeverMeetIsRefused(t *testing.T) {
	d, opens := newWindowTill(t, "")
	d.reconfigure("expires: 48h", dailyWindow(opens.Add(2*time.Hour)))
	assert.Contains(t, d.submitPlan(planOf(item(payout("a", byLead), payout("b", byFinance)))).Reason, "never open at the same time")
	d.pendingPlan(item(payout("a", byLead)), item(payout("b", byFinance)))
}

func TestAnEditMovesAWindowLaterAndNeverEarlier(t *testing.T) {
	for shift, want := range map[time.Duration]time.Duration{2 * time.Hour: 2 * time.Hour, -5 * time.Hour: 19 * time.Hour} {
		t.Run(shift.String(), func(t *testing.T) {
			d, opens := newWindowTill(t, "")
			d.work()
			single, plan := d.propose("payout", payoutArguments("a", byLead), support1), d.approvedPlan(lead1, item(payout("b", byRule), payout("c", byLead)))
			d.must(lead1, approvals.Approve, single)
			d.edit(dailyWindow(opens), dailyWindow(opens.Add(shift)))
			for _, r := range []approvals.Request{single, plan} {
				assert.Equal(t, opens.Add(want), d.get(r).RunsAt.UTC())
			}
			d.advanceTo(opens.Add(want))
			assert.Equal(t, approvals.Applied, d.settled(single).State)
			assert.Equal(t, approvals.Applied, d.settled(plan).State)
		})
	}
}

func TestAStepCannotReachAWindowsRuleOutsideThatWindow(t *testing.T) {
	d := newTill(t)
	d.reconfigure("expires: 48h", dailyWindow(d.clock.Now().UTC().Add(5*time.Hour)), leadsTerms, "by: [finance]")
	d.work()
	plan := d.settled(d.approvedPlan(finance1, item(payout("a1", byLead), payout("a2", byLead))))
	assert.Contains(t, plan.Reason, "only within a window")
	assert.Empty(t, d.paidOut())
}

func TestAGrantDoesNotOpenAWindow(t *testing.T) {
	for lasts, want := range map[string]approvals.State{"1h": approvals.Applied, "20m": approvals.Stale} {
		t.Run(lasts, func(t *testing.T) {
			d, opens := newWindowTill(t, `grant: {resource: '"all"', times: 5, for: `+lasts+"}, ")
			d.thread = "thread"
			d.advanceTo(opens.Add(-30 * time.Minute))
			d.work()
			d.must(lead1, approvals.ApproveAndGrant, d.propose("payout", payoutArguments("a", byLead), support1))
			covered := d.submit("payout", payoutArguments("b", byLead), support1)
			require.NotEmpty(t, covered.Under)
			assert.True(t, covered.Scheduled)
			d.advanceTo(opens)
			assert.Equal(t, want, d.settled(covered).State)
		})
	}
}

func TestAnApprovalIsRedeemedOnlyWithinItsWindow(t *testing.T) {
	d, opens := newWindowTill(t, "")
	d.reconfigure("run: {sql: {db: helpdesk, exec: \"INSERT INTO payouts (account, cents, ref) VALUES (:account, :cents, :ref)\"}}", "run: {caller: {audience: till, within: 8h}}")
	d.work()
	assert.Contains(t, d.submitPlan(planOf(item(payout("a", byLead)))).Reason, "no back end")
	redeem := func(r approvals.Request) error {
		_, err := d.Redeem(d.ctx, r.ID, func(*store.Tx) error { return nil })
		return err
	}
	r, late := d.propose("payout", payoutArguments("a", byLead), support1), d.propose("payout", payoutArguments("b", byLead), support1)
	d.must(lead1, approvals.Approve, r)
	d.must(lead1, approvals.Approve, late)
	assert.False(t, d.get(r).Redeemable())
	require.ErrorIs(t, redeem(r), approvals.ErrNotRedeemable)
	d.advanceTo(opens)
	d.until(late, approvals.Request.Redeemable)
	require.NoError(t, redeem(d.until(r, approvals.Request.Redeemable)))
	d.advanceTo(opens.Add(time.Hour))
	require.ErrorIs(t, redeem(late), approvals.ErrNotRedeemable)
}

func TestRetentionCountsFromTheEndOfAWait(t *testing.T) {
	d, opens := newWindowTill(t, "")
	d.work()
	r := d.propose("payout", payoutArguments("a", byLead), support1)
	d.must(lead1, approvals.Approve, r)
	d.advanceTo(opens)
	d.settled(r)
	forgotten, err := d.Forget(d.ctx, opens.Add(-time.Hour), func(*store.Tx, approvals.Request) bool { return true })
	require.NoError(t, err)
	assert.Zero(t, forgotten)
}
