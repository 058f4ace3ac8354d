package approvals_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
)

func TestTheWriteChecksAgain(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*desk)
		state     approvals.State
		reason    string
	}{
		"nothing changed":         {func(*desk) {}, approvals.Applied, ""},
		"another action changed":  {func(d *desk) { d.reconfigure("expires: 72h", "expires: 1h") }, approvals.Applied, ""},
		"policy denies":           {func(d *desk) { d.exec("UPDATE orders SET total_cents = 5") }, approvals.Refused, "more than what is left"},
		"the row is gone":         {func(d *desk) { d.exec("DELETE FROM tickets") }, approvals.Refused, "has no order"},
		"a rule breaks":           {func(d *desk) { d.exec("UPDATE orders SET total_cents = 'lots'") }, approvals.Refused, "Rule 3 could not be evaluated"},
		"a fact moved":            {func(d *desk) { d.exec("UPDATE orders SET total_cents = 99000") }, approvals.Stale, "facts changed"},
		"the SQL changed":         {func(d *desk) { d.reconfigure("+ :amount_cents", "+ 2 * :amount_cents") }, approvals.Stale, "definition changed"},
		"the action is gone":      {func(d *desk) { d.reconfigure("  refund:", "  repay:") }, approvals.Stale, "definition changed"},
		"the voter lost the role": {func(d *desk) { d.reconfigure("[finance1, finance2]", "[finance2]") }, approvals.Pending, "too few"},
		"the voter has left":      {func(d *desk) { d.deactivate(finance1) }, approvals.Pending, "too few"},
		"the voter turns out to be the requester": {
			func(d *desk) {
				d.reconfigure("slack: U0SUPPORT1", "slack: U0OTHER", "slack: U0FINANCE1", "slack: [U0FINANCE1, U0SUPPORT1]")
			}, approvals.Pending, "too few",
		},
		"the second statement fails": {
			func(d *desk) {
				d.exec("CREATE TRIGGER frozen BEFORE UPDATE ON orders BEGIN SELECT RAISE(ABORT, 'books are closed'); END")
			}, approvals.Failed, "books are closed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			r := d.propose("refund", oneRefund, support1)
			d.must(finance1, approvals.Approve, r)
			c.meanwhile(d)
			d.work()

			r = d.until(r, func(r approvals.Request) bool { return r.State != approvals.Approved })
			assert.Equal(t, c.state, r.State)
			assert.Contains(t, r.Reason, c.reason)
			assert.Equal(t, c.state == approvals.Applied, d.refunds() == 1)
			audited := slices.Concat(d.audited(string(c.state)), d.audited("reopened"))
			require.Len(t, audited, 1)
			assert.Equal(t, r.PolicyVersion, audited[0].PolicyVersion)
		})
	}
}

func TestChangesNameOldAndNew(t *testing.T) {
	d := newDesk(t)
	r := d.propose("refund", oneRefund, support1)
	d.exec("UPDATE orders SET total_cents = 99000, customer = 'Someone Else'")
	d.must(finance1, approvals.Approve, r)
	d.work()
	assert.Equal(t, []approvals.Change{
		{Name: "order.customer", Old: approvals.Span{Text: "Sample Garage", Author: approvals.FromStorage}, New: approvals.Span{Text: "Someone Else", Author: approvals.FromStorage}},
		{Name: "order.total_cents", Old: approvals.Span{Text: "24000", Author: approvals.FromData, Money: "$240.00"}, New: approvals.Span{Text: "99000", Author: approvals.FromData, Money: "$990.00"}},
	}, d.settled(r).Changes)
}

func TestAnUnboundFactMayMoveButPolicyStillSeesIt(t *testing.T) {
	for name, c := range map[string]struct {
		arguments, change string
		state             approvals.State
	}{
		"harmlessly":           {oneRefund, "total_cents = 99000", approvals.Applied},
		"into a denial":        {oneRefund, "total_cents = 5", approvals.Refused},
		"into a larger quorum": {oneRefund, "total_cents = 900000, refunded_cents = 90000", approvals.Stale},
		"from allow to ask":    {smallRefund, "total_cents = 900000, refunded_cents = 20000", approvals.Stale},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "      order:\n", "      order:\n        bind: false\n")
			r := d.submit("refund", c.arguments, support1)
			if r.Gated() {
				require.Empty(t, d.decide(approvals.Decision{Account: finance1, Request: r.ID, Choice: approvals.Approve, Shown: true}).Refusal)
			}
			d.exec("UPDATE orders SET " + c.change)
			d.work()
			assert.Equal(t, c.state, d.settled(r).State)
		})
	}
}

// failAfterTheWrite lets the commit that begins a write pass, and puts fault in place of the next.
func (d *desk) failAfterTheWrite(fault func(commit func() error) error) {
	begin := func(commit func() error) error { d.fault.Store(&fault); return commit() }
	d.fault.Store(&begin)
}

// crashAfterWrite lets the target commit and loses the store's record of it.
func crashAfterWrite(d *desk, meanwhile func()) approvals.Request {
	r := d.propose("refund", oneRefund, support1)
	d.must(finance1, approvals.Approve, r)
	written, resume := make(chan struct{}), make(chan struct{})
	fault := func(func() error) error { close(written); <-resume; return errors.New("lost") }
	d.failAfterTheWrite(fault)
	d.work()
	<-written
	defer close(resume)
	require.Equal(d.t, 1, d.refunds())
	meanwhile()
	return r
}

func TestAWriteWhoseRecordWasLostIsReportedAsApplied(t *testing.T) {
	for name, edits := range map[string][]string{
		"though the facts now deny it": nil,
		"though the action changed":    {"+ :amount_cents", "+ 2 * :amount_cents"},
		"though the action is gone":    {"  refund:", "  repay:"},
		"though the voter is gone":     {"[finance1, finance2]", "[finance2]"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			r := crashAfterWrite(d, func() { d.reconfigure(edits...) })
			assert.Equal(t, approvals.Applied, d.settled(r).State)
			assert.Equal(t, 1, d.refunds())
			assert.Len(t, d.audited("applied"), 1)
		})
	}
}

func TestAnOutcomeThatCannotBeTracedIsUnknownUntilRecorded(t *testing.T) {
	for choice, state := range map[approvals.Choice]approvals.State{approvals.WasApplied: approvals.Applied, approvals.WasNotApplied: approvals.Failed} {
		t.Run(string(choice), func(t *testing.T) {
			d := newDesk(t)
			r := crashAfterWrite(d, func() { d.reconfigure("sqlite: helpdesk.db", "sqlite: elsewhere.db") })
			require.Equal(t, approvals.Unknown, d.settled(r).State)

			d.reconfigure("sqlite: elsewhere.db", "sqlite: helpdesk.db")
			d.exec("DELETE FROM refunds; UPDATE orders SET refunded_cents = 0")
			assert.Contains(t, d.submit("refund", oneRefund, support2).Reason, "is unknown", "once_per stays held")
			assert.Equal(t, approvals.OwnRequest, d.decide(approvals.Decision{Account: support1, Request: r.ID, Choice: choice}).Refusal)
			assert.Equal(t, approvals.LacksRole, d.decide(approvals.Decision{Account: support2, Request: r.ID, Choice: choice}).Refusal)

			d.must(lead2, choice, r) // an admin
			assert.Equal(t, state, d.get(r).State)
			if state == approvals.Failed {
				// They were wrong, and the target's own ledger still stops a second payment.
				again := d.propose("refund", oneRefund, support2)
				d.must(finance1, approvals.Approve, again)
				assert.Equal(t, approvals.Refused, d.settled(again).State)
				assert.Zero(t, d.refunds())
			}
		})
	}
}

// hurry runs the clock fast, through the store's back-off, until the request is as wanted.
func (d *desk) hurry(r approvals.Request, wanted func(approvals.Request) bool) approvals.Request {
	return d.hurryBy(time.Minute, r, wanted)
}

func (d *desk) hurryBy(jump time.Duration, r approvals.Request, wanted func(approvals.Request) bool) approvals.Request {
	for {
		require.NoError(d.t, d.ctx.Err())
		d.clock.Advance(jump)
		brief, cancel := context.WithTimeout(d.ctx, 5*time.Millisecond)
		now, err := d.Await(brief, r.ID, wanted)
		cancel()
		if err == nil {
			return now
		}
	}
}

func TestAnUnreachableTargetIsRetriedAndNeverGuessedAt(t *testing.T) {
	for name, returns := range map[string]bool{"it returns": true, "it stays away": false} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			r := d.propose("refund", oneRefund, support1)
			d.must(finance1, approvals.Approve, r)
			file := filepath.Join(filepath.Dir(d.path), "helpdesk.db")
			require.NoError(t, os.Rename(file, file+".away"))
			d.reconfigure() // drops the open connections
			d.work()

			r = d.hurry(r, func(r approvals.Request) bool { return r.Reason != "" })
			assert.Equal(t, approvals.Approved, r.State)
			assert.Contains(t, r.Reason, "not answering")
			want := approvals.Failed // no write ever began
			if returns {
				want = approvals.Applied
				require.NoError(t, os.Rename(file+".away", file))
			}
			assert.Equal(t, want, d.hurry(r, func(r approvals.Request) bool { return r.State.Settled() }).State)
		})
	}
}

func TestARequestExpiresWhenItsRuleSays(t *testing.T) {
	d := newDesk(t)
	d.work()
	soon, later := d.propose("set_priority", raise, support1), d.propose("refund", oneRefund, support1)
	d.clock.Advance(72 * time.Hour)
	assert.Equal(t, approvals.Expired, d.settled(soon).State)
	assert.Equal(t, approvals.Pending, d.get(later).State)
	d.clock.Advance(4 * 24 * time.Hour)
	assert.Equal(t, approvals.Expired, d.settled(later).State)
	assert.Len(t, d.audited("expired"), 2)
}
