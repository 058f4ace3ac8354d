package approvals_test

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// blockedCall returns a call that reports when it has begun, and then waits to be let go.
func blockedCall() (call func(context.Context, approvals.Effect) error, begun <-chan struct{}, finish func()) {
	started, finished := make(chan struct{}), make(chan struct{})
	return func(context.Context, approvals.Effect) error { close(started); <-finished; return nil }, started, func() { close(finished) }
}

// readsBlocked makes the next reading of far's fact wait, as an attempt waits for its target.
func readsBlocked(far *farEnd) (waiting <-chan struct{}, resume func()) {
	reached, resumed := make(chan struct{}), make(chan struct{})
	far.onRead = sync.OnceValue(func() error { close(reached); <-resumed; return nil })
	return reached, func() { close(resumed) }
}

// financeFromGroup has a user group fill the role finance, besides any people given.
func (d *desk) financeFromGroup(people ...string) {
	policy := *d.policy.Load()
	var listings []identity.Listing
	for name, account := range map[string]identity.Account{"support1": support1, "support2": support2, "finance1": finance1, "finance2": finance2} {
		listings = append(listings, identity.Listing{Name: name, Accounts: []identity.Account{account}})
	}
	var err error
	policy.Directory, err = identity.NewDirectory(listings, map[string]identity.Role{"finance": {People: people, Groups: []string{"S0FINANCE"}}})
	require.NoError(d.t, err)
	d.policy.Store(&policy)
}

func (d *desk) readGroup(members ...identity.Account) {
	require.NoError(d.t, identity.SetGroup(d.ctx, d.store, "S0FINANCE", members))
}

func TestAnApproverMayStillDeny(t *testing.T) {
	d := newDesk(t)
	r := d.propose("refund", twoRefund, support1)
	d.must(finance1, approvals.Approve, r)
	d.must(finance1, approvals.Deny, r)
	assert.Equal(t, approvals.AlreadySettled, d.refusal(finance2, approvals.Approve, r))
	assert.Equal(t, approvals.Denied, d.get(r).State)
}

func TestANoNeedsNoCurrentDefinition(t *testing.T) {
	for name, edits := range map[string][]string{
		"a rule allows it now": {"<= 20000", "<= 50000"},
		"its SQL changed":      {"+ :amount_cents", "+ 2 * :amount_cents"},
		"its action is gone":   {"  refund:", "  repay:"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			r := d.propose("refund", oneRefund, support1)
			d.reconfigure(edits...)
			d.must(finance1, approvals.Deny, r)
			assert.Equal(t, approvals.Denied, d.get(r).State)
		})
	}
}

func TestANoGoesByTheLastKnownRoles(t *testing.T) {
	d := newDesk(t)
	d.financeFromGroup()
	d.readGroup(finance1)
	r := d.propose("refund", oneRefund, support1)
	d.clock.Advance(2 * time.Hour) // the reading has lapsed
	assert.NotEmpty(t, d.refusal(finance1, approvals.Approve, r))
	assert.Equal(t, approvals.LacksRole, d.refusal(finance2, approvals.Deny, r))
	d.must(finance1, approvals.Deny, r)
}

func TestANoFromUnknownRolesHoldsTheRequestBack(t *testing.T) {
	for want, members := range map[approvals.State][]identity.Account{approvals.Denied: {finance2}, approvals.Applied: nil} {
		t.Run(string(want), func(t *testing.T) {
			d := newDesk(t)
			d.financeFromGroup("finance1")
			r := d.propose("refund", oneRefund, support1)
			assert.Equal(t, approvals.RolesUnknown, d.refusal(finance2, approvals.Deny, r))
			d.must(finance1, approvals.Approve, r)
			d.work()
			r = d.until(r, func(r approvals.Request) bool { return r.Held || r.State.Settled() })
			require.True(t, r.Held, r.State)

			d.readGroup(members...)
			assert.Equal(t, want, d.hurry(r, func(r approvals.Request) bool { return r.State.Settled() }).State)
			assert.Equal(t, want == approvals.Applied, d.refunds() == 1)
		})
	}
}

func TestANoAsksTheChatSystemOnlyIfItWouldBeRefused(t *testing.T) {
	d := newDesk(t)
	r := d.propose("refund", oneRefund, support1)
	var asked []identity.Account
	decide := func(account identity.Account, choice approvals.Choice) (approvals.Refusal, error) {
		decision := approvals.Decision{Account: account, Request: r.ID, Choice: choice}
		_, err := d.PrepareDecision(d.ctx, &decision, func(_ context.Context, account identity.Account, _ []string) error {
			asked = append(asked, account)
			return errSilence
		})
		if err != nil {
			return "", err
		}
		return d.decide(decision).Refusal, nil
	}
	_, err := decide(finance1, approvals.Approve)
	require.ErrorIs(t, err, approvals.ErrUnconfirmed)
	for _, c := range []struct {
		account identity.Account
		want    approvals.Refusal
	}{{support2, approvals.LacksRole}, {"U0NEWCOMER", approvals.RolesUnknown}, {finance2, ""}} {
		refusal, err := decide(c.account, approvals.Deny)
		require.NoError(t, err)
		assert.Equal(t, c.want, refusal, c.account)
	}
	assert.Equal(t, []identity.Account{finance1, support2, "U0NEWCOMER"}, asked)
}

func TestAQueuedRequestCanBeStopped(t *testing.T) {
	for name, c := range map[string]struct {
		account identity.Account
		choice  approvals.Choice
		want    approvals.State
	}{
		"by its requester": {support1, approvals.Cancel, approvals.Cancelled},
		"by its approver":  {finance1, approvals.Deny, approvals.Denied},
		"by an admin":      {lead2, approvals.Deny, approvals.Denied},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			far := answering(0, nil)
			r := d.approvedPayment(far)
			waiting, resume := readsBlocked(far)
			stop := d.workUntilStopped()
			<-waiting
			d.must(c.account, c.choice, r)
			resume()
			stop()
			assert.Equal(t, c.want, d.get(r).State)
			assert.Zero(t, far.calls.Load())
		})
	}
}

func TestANoThatComesAfterTheWriteBeganIsToldSo(t *testing.T) {
	for name, hasLedger := range map[string]bool{"a remote call": false, "a write with a ledger": true} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			call, begun, finish := blockedCall()
			far := new(farEnd).then(call)
			d.serve(far, func(def *approvals.Definition) {
				if hasLedger {
					def.Runner = struct{ approvals.Runner }{far} // which is no Remote
				}
			})
			r := d.propose("pay", `{"to":1}`, support1)
			d.must(finance1, approvals.Approve, r)
			d.work()
			<-begun
			ruling := d.decide(approvals.Decision{Account: finance2, Request: r.ID, Choice: approvals.Deny})
			finish()
			assert.Equal(t, approvals.AlreadySettled, ruling.Refusal)
			assert.Contains(t, ruling.Message, "can no longer be stopped")
			assert.Equal(t, approvals.Applied, d.settled(r).State)
		})
	}
}

func TestAQueuedRequestExpires(t *testing.T) {
	d := newDesk(t)
	call, begun, finish := blockedCall()
	far := new(farEnd).then(call)
	d.serve(far, func(def *approvals.Definition) {
		def.OncePer, def.OneAtATime = "", `"all"`
		def.Rules = append([]approvals.Rule{{When: "args.to == 9", Allow: true}}, def.Rules...)
	})
	d.work()
	defer finish()
	d.submit("pay", `{"to":9}`, support1)
	<-begun
	allowed, early, late := d.submit("pay", `{"to":9}`, support1), d.propose("pay", `{"to":1}`, support1), d.propose("pay", `{"to":2}`, support1)
	d.must(finance1, approvals.Approve, early)

	d.clock.Advance(7*24*time.Hour - 10*time.Minute)
	assert.Equal(t, approvals.Expired, d.settled(allowed).State, "it had an hour")
	d.must(finance1, approvals.Approve, late)
	d.clock.Advance(30 * time.Minute)
	assert.Equal(t, approvals.Expired, d.settled(early).State)
	assert.Equal(t, approvals.Approved, d.get(late).State, "it has an hour from its approval")
	d.clock.Advance(31 * time.Minute)
	assert.Equal(t, approvals.Expired, d.settled(late).State)
	assert.EqualValues(t, 1, far.calls.Load())
}

func TestARequestThatWaitedOutAnOutageDoesNotRun(t *testing.T) {
	d := newDesk(t)
	r := d.submit("refund", smallRefund, support1)
	d.clock.Advance(90 * 24 * time.Hour)
	d.work()
	assert.Equal(t, approvals.Expired, d.settled(r).State)
	assert.Zero(t, d.refunds())
}

func TestAPauseDuringTheCommitThatBeginsAWriteStopsIt(t *testing.T) {
	d := newDesk(t)
	r := d.propose("refund", oneRefund, support1)
	d.must(finance1, approvals.Approve, r)
	pauseToo := func(commit func() error) error {
		return errors.Join(commit(), d.store.Update(d.ctx, []store.Lock{approvals.PauseLock}, func(tx *store.Tx) error {
			assert.Empty(t, d.Obey(tx, approvals.Order{Account: lead2}).Refusal)
			return nil
		}))
	}
	d.fault.Store(&pauseToo)
	d.work()
	assert.True(t, d.until(r, func(r approvals.Request) bool { return r.Held || r.State.Settled() }).Held)
	assert.Zero(t, d.refunds())
}

var putOffNos = store.Queue[string]("test.put_off_no")

func TestNoWriteBeginsAheadOfANoThatWasPutOff(t *testing.T) {
	d := newDesk(t)
	r, other := d.propose("refund", oneRefund, support1), d.propose("set_priority", raise, support1)
	require.NoError(t, putOffNos.Submit(d.ctx, d.store, approvals.StopLane(), r.ID))
	d.must(finance1, approvals.Approve, r)
	d.must(lead2, approvals.Approve, other)
	// The first commit of any attempt is either its write's beginning, or its turning back.
	tried := make(chan struct{})
	noteCommit := func(commit func() error) error { defer close(tried); return commit() }
	d.fault.Store(&noteCommit)
	putOffNos.Handle(d.store, 1, func(context.Context, *store.Job, string) error {
		<-tried
		assert.True(t, d.get(r).Queued && d.get(other).Queued)
		assert.Empty(t, d.refusal(finance2, approvals.Deny, r))
		return nil
	})
	d.work()
	assert.Equal(t, approvals.Denied, d.settled(r).State)
	assert.Equal(t, approvals.Applied, d.settled(other).State)
}

func TestANoDuringAWriteCountsIfNothingGetsWritten(t *testing.T) {
	for name, c := range map[string]struct {
		window time.Duration
		answer error
		want   approvals.State
	}{
		"the call was not sent":      {0, errNoLine, approvals.Denied},
		"the call could be repeated": {forever, errSilence, approvals.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			d, far := newDesk(t), answering(c.window)
			far.then(func(_ context.Context, e approvals.Effect) error {
				r := approvals.Request{ID: e.Request}
				assert.Equal(t, approvals.LacksRole, d.refusal(support2, approvals.Deny, r))
				assert.Equal(t, approvals.AlreadySettled, d.refusal(finance2, approvals.Deny, r))
				return c.answer
			})
			assert.Equal(t, c.want, d.outcome(d.approvedPayment(far)).State)
			assert.EqualValues(t, 1, far.calls.Load())
		})
	}
}

func TestAUsedUpGrantCanBeRevokedUntilItsUsesHaveRun(t *testing.T) {
	d, source := granted(t)
	var uses []approvals.Request
	for _, level := range []string{"medium", "high"} {
		uses = append(uses, d.submit("set_priority", priority(1, level), support1))
	}
	require.False(t, d.get(source).Grant.Live())
	d.must(lead2, approvals.Revoke, source)
	assert.Equal(t, approvals.NoGrant, d.refusal(lead2, approvals.Revoke, source))
	d.must(lead2, approvals.Deny, source) // so that its own write moves no fact
	d.work()
	for _, r := range uses {
		assert.Contains(t, d.settled(r).Reason, "grant that covered it")
	}
}

func TestANoIsKeptWhileTheRotaCannotBeRead(t *testing.T) {
	d, handOver := onCallDesk(t)
	r := d.propose("refund", oneRefund, support1)
	handOver("finance2")
	d.exec("ALTER TABLE tickets RENAME COLUMN note TO hidden")
	no := approvals.Decision{Account: finance2, Request: r.ID, Choice: approvals.Deny}
	_, err := d.PrepareDecision(d.ctx, &no, nil)
	require.NoError(t, err)
	assert.Equal(t, approvals.RolesUnknown, d.decide(no).Refusal)
	d.exec("ALTER TABLE tickets RENAME COLUMN hidden TO note")
	assert.Equal(t, approvals.Denied, d.outcome(r).State)
}

// checksTwice is a Runner with a ledger, whose first transaction has to be rolled back.
type checksTwice struct {
	approvals.Runner
	between func()
}

func (c checksTwice) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	if _, err := e.Check(ctx); err != nil {
		return nil, err
	}
	c.between()
	return c.Runner.Run(ctx, e)
}

func TestARunnerMayCheckTwice(t *testing.T) {
	for balance, want := range map[int64]approvals.State{0: approvals.Applied, 5: approvals.Stale} {
		t.Run(string(want), func(t *testing.T) {
			d, far := newDesk(t), answering(0, nil)
			d.serve(far, func(def *approvals.Definition) { def.Runner = checksTwice{far, func() { far.balance.Store(balance) }} })
			r := d.propose("pay", `{"to":1}`, support1)
			d.must(finance1, approvals.Approve, r)
			d.work()
			assert.Equal(t, want, d.settled(r).State)
		})
	}
}
