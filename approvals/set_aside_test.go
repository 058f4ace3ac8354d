package approvals_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/sqlaction"
)

var errCrashed = errors.New("the process has died")

// crashAtCommit runs jobs until a write is about to commit in the helpdesk, and then restarts.
func (d *desk) crashAtCommit(lands bool) {
	ctx, die := context.WithCancel(d.ctx)
	var depth int
	for _, ledger := range d.policy.Load().Ledgers {
		db := ledger.(*sqlaction.Database)
		defer func() { db.AroundCall = nil }()
		db.AroundCall = func(call func() error) error {
			depth++
			defer func() { depth-- }()
			if depth == 1 { // a transaction, within which comes the commit
				return call()
			}
			if lands {
				assert.NoError(d.t, call())
			}
			var refuse func(func() error) error
			refuse = func(func() error) error { d.fault.Store(&refuse); return errCrashed }
			d.fault.Store(&refuse)
			die()
			return errCrashed
		}
	}
	d.store.Run(ctx, 0)
	die()
	require.NoError(d.t, d.store.Close())
	d.fault.Store(nil)
	d.open()
}

func TestAWriteThatIsSetAsideGoesByItsLedger(t *testing.T) {
	for lands, want := range map[bool]approvals.State{true: approvals.Applied, false: approvals.Failed} {
		t.Run(string(want), func(t *testing.T) {
			d := newDesk(t)
			r := d.propose("refund", oneRefund, support1)
			d.must(finance1, approvals.Approve, r)
			for range 3 {
				d.crashAtCommit(false)
			}
			d.crashAtCommit(lands)

			d.work()
			r = d.settled(r)
			assert.Equal(t, want, r.State)
			assert.Equal(t, !lands, r.SetAside)
			assert.Len(t, d.audited(string(want)), 1)
			if lands {
				assert.Equal(t, 1, d.refunds())
			} else {
				assert.Zero(t, d.refunds())
				d.propose("refund", oneRefund, support1) // its once_per is free again
			}
		})
	}
}
