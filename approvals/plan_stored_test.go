package approvals_test

import (
	"bytes"
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

func (d *desk) backUp() *bytes.Buffer {
	var backup bytes.Buffer
	require.NoError(d.t, d.store.Backup(d.ctx, &backup))
	return &backup
}

// restore puts backup in the place of the desk's store. No job may be running.
func (d *desk) restore(backup *bytes.Buffer) (report approvals.Restoration) {
	require.NoError(d.t, d.store.Close())
	dir, policy := filepath.Dir(d.path), d.policy.Load()
	_, err := store.Restore(d.ctx, backup, store.RestoreOptions{
		Target: store.Options{Path: filepath.Join(dir, "store.db"), Clock: d.clock}, KeepAs: filepath.Join(dir, "kept.db"),
		Prepare: func(ctx context.Context, s *store.Store, info store.BackupInfo) (err error) {
			report, err = approvals.Restore(ctx, s, &approvals.Policy{Actions: policy.Actions, Ledgers: policy.Ledgers}, info.Taken)
			return err
		},
	})
	require.NoError(d.t, err)
	d.open()
	return report
}

func TestARestoreSettlesEachStepByItsOwnEvidence(t *testing.T) {
	d := newTill(t)
	d.alsoServe(answering(0, nil))
	plan := d.pendingPlan(item(payout("a", byLead), payout("b", byRule)), item(payout("c", byFinance), payout("d", byRule)), item(step("pay", `{"to":1}`)))
	backup := d.backUp()
	d.must(lead1, approvals.Approve, plan)
	stop := d.workUntilStopped()
	d.untilSteps(plan, "applied applied | pending approved | pending")
	stop()

	report := d.restore(backup)
	assert.Equal(t, []string{plan.Items[0][0].ID, plan.Items[0][1].ID}, report.Applied)
	assert.Len(t, report.Stale, 2)
	assert.Equal(t, []string{plan.Items[2][0].ID}, report.Unknown)
	assert.Equal(t, "applied applied | stale stale | unknown", stepStates(d.get(plan)))
	assert.Equal(t, approvals.AlreadySettled, d.refusal(finance1, approvals.Approve, plan))
	d.must(lead1, approvals.WasNotApplied, plan.Items[2][0])
	assert.Equal(t, approvals.Partial, d.get(plan).State)
}

func TestARestoreAsksOnceAboutATransactionWhoseLedgerIsGone(t *testing.T) {
	d := newTill(t)
	plan := d.approvedTransaction()
	d.policy.Load().Ledgers = nil
	assert.Equal(t, []string{plan.Items[0][0].ID}, d.restore(d.backUp()).Unknown)
	d.must(lead2, approvals.WasApplied, plan.Items[0][0])
	assert.Equal(t, "applied applied applied", stepStates(d.get(plan)))
}

// Either may have been taken up after the backup.
func TestARestoreEndsOffersToAcceptAndUndo(t *testing.T) {
	d := newTill(t, "    once_per: args.ref\n", payoutUndo)
	stop := d.workUntilStopped()
	suggested := d.suggested(finance1, byFinance, byFinance+1)
	single := d.settled(d.submit("payout", payoutArguments("b", byRule), support1))
	plan := d.settled(d.submitPlan(planOf(item(payout("c", byRule)))))
	stop()
	d.restore(d.backUp())
	for _, r := range []approvals.Request{suggested, single, plan, plan.Items[0][0]} {
		require.NotEmpty(t, r.Offer)
		assert.Equal(t, approvals.NotOffered, d.followUp(support1, r.Offer, r).Refusal)
	}
}

func TestRetentionForgetsAPlanWithItsStepsOrNotAtAll(t *testing.T) {
	d := newTill(t)
	d.work()
	forget := func(needed string) int {
		n, err := d.Forget(d.ctx, d.clock.Now().Add(-time.Hour), func(_ *store.Tx, r approvals.Request) bool { return r.ID != needed })
		require.NoError(t, err)
		return n
	}
	plan := d.approvedPlan(lead1, item(payout("a", byLead)), item(payout("b", byFinance)))
	d.untilSteps(plan, "applied | pending")
	d.clock.Advance(2 * time.Hour)
	assert.Zero(t, forget(""), "it is open")
	d.must(finance1, approvals.Deny, plan)
	assert.Zero(t, forget(""), "it has only just ended")
	d.clock.Advance(2 * time.Hour)
	assert.Zero(t, forget(plan.ID))
	assert.Equal(t, "applied | denied", stepStates(d.get(plan)))

	assert.Equal(t, 1, forget(""))
	for _, table := range []string{"requests", "tails", "lists", "snapshots", "denials", "open"} {
		assert.Zero(t, d.count("approvals."+table), table)
	}
	assert.Contains(t, d.submit("payout", payoutArguments("a", 1), support1).Reason, "only once")
}

// timersStored counts the jobs in a copy of the store.
func (d *desk) timersStored() (n int) {
	_, err := store.Restore(d.ctx, d.backUp(), store.RestoreOptions{
		Target: store.Options{Path: filepath.Join(d.t.TempDir(), "copy.db")},
		Prepare: func(_ context.Context, s *store.Store, _ store.BackupInfo) (err error) {
			n, err = approvals.DiscardTimers(s)
			return err
		},
	})
	require.NoError(d.t, err)
	return n
}

func TestAPlansTimersDoNotMultiply(t *testing.T) {
	d := newTill(t)
	stop := d.workUntilStopped()
	plan := d.pendingPlan(manyPayouts(6, byLead)...)
	for _, item := range plan.Items[1:] {
		revision := d.get(plan).Revision
		d.must(lead1, approvals.Deny, item[0])
		d.clock.Advance(time.Minute)
		d.until(plan, func(r approvals.Request) bool { return r.Revision > revision })
	}
	stop()
	assert.Equal(t, 1, d.timersStored())
	d.work()
	d.clock.Advance(24 * time.Hour)
	assert.Equal(t, approvals.Expired, d.settled(plan).Items[0][0].State)
}

func TestAPlansTimerThatRunsEarlyIsSetAgain(t *testing.T) {
	d := newTill(t)
	plan := d.pendingPlan(item(payout("a", byLead)))
	require.NoError(t, approvals.RunTimerEarly(d.ctx, d.Service, plan.ID, plan.Expires))
	assert.Equal(t, 2, d.timersStored(), "the one that it stood in for, and another")
}
