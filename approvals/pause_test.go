package approvals_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

func (d *desk) order(o approvals.Order) (ruling approvals.Ruling) {
	d.t.Helper()
	require.NoError(d.t, d.store.Update(d.ctx, []store.Lock{approvals.PauseLock}, func(tx *store.Tx) error { ruling = d.Obey(tx, o); return nil }))
	return ruling
}

func held(r approvals.Request) bool { return r.Held }

// holding returns a desk on which an approved refund has met a pause.
func holding(t *testing.T) (*desk, approvals.Request) {
	d := newDesk(t)
	r := d.propose("refund", oneRefund, support1)
	d.must(finance1, approvals.Approve, r)
	require.Empty(t, d.order(approvals.Order{Account: lead1, Action: "refund"}).Refusal)
	d.work()
	return d, d.until(r, held)
}

func TestAPauseHoldsOneActionUntilItIsResumed(t *testing.T) {
	d, r := holding(t)
	assert.Contains(t, d.submit("refund", smallRefund, support1).Reason, "paused")
	assert.Equal(t, approvals.Applied, d.settled(d.submit("get_ticket", `{"ticket_id":"TKT-1"}`, support1)).State)

	d.order(approvals.Order{Account: lead1})
	assert.Contains(t, d.submit("get_ticket", `{"ticket_id":"TKT-1"}`, support1).Reason, "paused")
	assert.Equal(t, "Done. Paused now: refund.", d.order(approvals.Order{Account: lead2, Resume: true}).Message)
	assert.Zero(t, d.refunds())

	d.order(approvals.Order{Account: lead2, Resume: true, Action: "refund"})
	assert.Equal(t, approvals.Applied, d.settled(r).State)
	assert.Equal(t, 1, d.refunds())
	for event, count := range map[string]int{"paused": 2, "resumed": 2, "held": 1, "released": 1} {
		assert.Len(t, d.audited(event), count, event)
	}
}

func TestAHeldRequestCanStillComeToNothing(t *testing.T) {
	for state, end := range map[approvals.State]func(*desk, approvals.Request){
		approvals.Cancelled: func(d *desk, r approvals.Request) { d.must(support1, approvals.Cancel, r) },
		approvals.Expired:   func(d *desk, _ approvals.Request) { d.clock.Advance(7 * 24 * time.Hour) },
		approvals.Stale:     func(d *desk, _ approvals.Request) { d.exec("UPDATE orders SET customer = 'another'") },
		approvals.Denied: func(d *desk, r approvals.Request) {
			assert.Equal(d.t, approvals.LacksRole, d.refusal(support2, approvals.Deny, r))
			d.must(lead2, approvals.Deny, r) // as an admin
		},
	} {
		t.Run(string(state), func(t *testing.T) {
			d, r := holding(t)
			end(d, r)
			d.order(approvals.Order{Account: lead1, Resume: true, Action: "refund"})
			assert.Equal(t, state, d.settled(r).State)
			assert.Zero(t, d.refunds())
		})
	}
}

func TestOnlyAnAdminPausesOrResumes(t *testing.T) {
	d, r := holding(t)
	d.deactivate(lead2)
	for refusal, o := range map[approvals.Refusal]approvals.Order{
		approvals.UnknownPerson: {Account: "U0STRANGER"},
		approvals.Deactivated:   {Account: lead2},
		approvals.LacksRole:     {Account: finance1, Resume: true, Action: "refund"},
		approvals.Malformed:     {Account: lead1, Action: "refunds"},
	} {
		assert.Equal(t, refusal, d.order(o).Refusal)
	}
	assert.Len(t, d.audited("order_refused"), 4)
	assert.Equal(t, "That changes nothing. Paused now: refund.", d.order(approvals.Order{Account: lead1, Resume: true}).Message)
	assert.True(t, d.get(r).Held)
}

// A held request can be cancelled, so it must never be one whose write has landed.
func TestAWriteThatLandedIsNotHeld(t *testing.T) {
	d := newDesk(t)
	r := d.submit("refund", smallRefund, support1)
	lost := make(chan struct{})
	fault := func(func() error) error { close(lost); return assert.AnError }
	d.failAfterTheWrite(fault)
	d.work()
	<-lost
	d.order(approvals.Order{Account: lead1})
	d.clock.Advance(time.Minute)
	assert.Equal(t, approvals.Applied, d.until(r, func(r approvals.Request) bool { return r.Held || r.State.Settled() }).State)
	assert.Equal(t, 1, d.refunds())
}
