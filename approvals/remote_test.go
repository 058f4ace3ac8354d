package approvals_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
)

var (
	errSilence = errors.New("the line went dead")
	errNoLine  = fmt.Errorf("%w: nobody picked up", approvals.ErrNotSent)
	errTurned  = &approvals.Failure{Reason: "turned down"}
)

// A farEnd is a target with no ledger, and the one fact that is read from it.
type farEnd struct {
	window time.Duration
	// answers are given in turn, the last of them for ever.
	answers []func(context.Context, approvals.Effect) error
	onRead  func() error

	calls, balance atomic.Int64
}

func answering(window time.Duration, errs ...error) *farEnd {
	f := &farEnd{window: window}
	for _, err := range errs {
		f.then(func(context.Context, approvals.Effect) error { return err })
	}
	return f
}

func (f *farEnd) then(answer func(context.Context, approvals.Effect) error) *farEnd {
	f.answers = append(f.answers, answer)
	return f
}

// silentAfter adds a call that does something and gives no answer.
func (f *farEnd) silentAfter(meanwhile func()) *farEnd {
	return f.then(func(context.Context, approvals.Effect) error { meanwhile(); return errSilence })
}

func (f *farEnd) Describe() string      { return "far end" }
func (f *farEnd) Target() string        { return "far" }
func (f *farEnd) Window() time.Duration { return f.window }

func (f *farEnd) Read(context.Context, approvals.Inputs) (json.RawMessage, error) {
	if f.onRead != nil {
		if err := f.onRead(); err != nil {
			return nil, err
		}
	}
	return fmt.Appendf(nil, `{"balance":%d}`, f.balance.Load()), nil
}

func (f *farEnd) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	if _, err := e.Check(ctx); err != nil {
		return nil, err
	}
	return json.RawMessage(`{"id":"pay_1"}`), f.answers[min(int(f.calls.Add(1)), len(f.answers))-1](ctx, e)
}

// serve makes "pay" the desk's only action.
func (d *desk) serve(f *farEnd, edits ...func(*approvals.Definition)) {
	def := approvals.Definition{
		Name: "pay", OncePer: `"one"`, Runner: f,
		Arguments: []approvals.Argument{{Name: "to", Schema: json.RawMessage(`{"type":["integer","string"]}`)}},
		Facts:     []approvals.Fact{{Name: "account", Source: f}},
		Rules:     []approvals.Rule{{When: "facts.account.balance < 0", Deny: "Overdrawn."}, {Approve: []approvals.Need{{Roles: []string{"finance"}, Count: 1}}}},
	}
	for _, edit := range edits {
		edit(&def)
	}
	action, flaws := approvals.Compile(def)
	assert.Empty(d.t, flaws)
	policy := *d.policy.Load()
	policy.Actions = []*approvals.Action{action}
	d.policy.Store(&policy)
}

func (d *desk) approvedPayment(f *farEnd) approvals.Request {
	d.serve(f)
	r := d.propose("pay", `{"to":1}`, support1)
	d.must(finance1, approvals.Approve, r)
	return r
}

// outcome works until r settles, skipping each back-off.
func (d *desk) outcome(r approvals.Request) approvals.Request {
	d.work()
	return d.hurry(r, func(r approvals.Request) bool { return r.State.Settled() })
}

func (d *desk) onceHeld() bool {
	return d.submit("pay", `{"to":2}`, support1).State == approvals.Refused
}

const forever = 1000 * 24 * time.Hour

func TestWhatARemoteAnswerProves(t *testing.T) {
	for name, c := range map[string]struct {
		far            *farEnd
		state          approvals.State
		reason         string
		calls, notSent int
	}{
		"success":                     {answering(0, nil), approvals.Applied, "", 1, 0},
		"a refusal":                   {answering(forever, errTurned), approvals.Failed, "turned down", 1, 0},
		"silence":                     {answering(0, errSilence, nil), approvals.Unknown, "the line went dead", 1, 0},
		"not sent, then success":      {answering(0, errNoLine, errNoLine, nil), approvals.Applied, "", 3, 2},
		"not sent, then a refusal":    {answering(0, errNoLine, errTurned), approvals.Failed, "turned down", 2, 1},
		"not sent, then silence":      {answering(0, errNoLine, errSilence, nil), approvals.Unknown, "the line went dead", 2, 1},
		"never sent":                  {answering(0, errNoLine), approvals.Failed, "out of reach for too long", 12, 12},
		"a repeat that succeeds":      {answering(forever, errSilence, nil), approvals.Applied, "", 2, 0},
		"a repeat that is refused":    {answering(forever, errSilence, errTurned), approvals.Unknown, "A second one did not go through", 2, 0},
		"repeats that are never sent": {answering(forever, errSilence, errNoLine), approvals.Unknown, "nobody picked up", 7, 0},
		"repeats that meet silence":   {answering(forever, errSilence), approvals.Unknown, "the line went dead", 7, 0},
		"done already":                {answering(0, approvals.ErrAlreadyApplied), approvals.Applied, "", 1, 0},
		"done by another":             {answering(0, approvals.ErrOnceKeyUsed), approvals.Refused, "only once", 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			r := d.outcome(d.approvedPayment(c.far))
			assert.Equal(t, c.state, r.State)
			assert.Contains(t, r.Reason, c.reason)
			assert.EqualValues(t, c.calls, c.far.calls.Load())
			assert.Len(t, d.audited("not_sent"), c.notSent)
			assert.Equal(t, c.state == approvals.Applied || c.state == approvals.Unknown, d.onceHeld())
		})
	}
}

func TestACallIsRecordedBeforeItIsMade(t *testing.T) {
	d := newDesk(t)
	far := new(farEnd).then(func(_ context.Context, e approvals.Effect) error {
		assert.Len(t, d.audited("running"), 1)
		assert.Equal(t, approvals.Approved, d.get(approvals.Request{ID: e.Request}).State, "people see no difference")
		return nil
	})
	assert.JSONEq(t, `{"id":"pay_1"}`, string(d.outcome(d.approvedPayment(far)).Result))
}

func TestAChangeStopsAFirstCallAndLeavesARepeatUnknown(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*desk, *farEnd)
		first  approvals.State
		reason string
	}{
		"facts":      {func(_ *desk, f *farEnd) { f.balance.Store(5) }, approvals.Stale, "The facts changed"},
		"verdict":    {func(_ *desk, f *farEnd) { f.balance.Store(-5) }, approvals.Refused, "Overdrawn"},
		"approver":   {func(d *desk, _ *farEnd) { d.deactivate(finance1) }, approvals.Pending, "too few"},
		"definition": {func(d *desk, f *farEnd) { d.serve(f, func(def *approvals.Definition) { def.OncePer = `"two"` }) }, approvals.Stale, "changed"},
	} {
		t.Run(name+" before the call", func(t *testing.T) {
			d, far := newDesk(t), answering(forever, nil)
			r := d.approvedPayment(far)
			c.change(d, far)
			d.work()
			assert.Equal(t, c.first, d.until(r, func(r approvals.Request) bool { return r.State != approvals.Approved }).State)
			assert.Zero(t, far.calls.Load())
			assert.Empty(t, d.audited("running"))
		})
		t.Run(name+" during it", func(t *testing.T) {
			d, far := newDesk(t), answering(forever)
			r := d.outcome(d.approvedPayment(far.silentAfter(func() { c.change(d, far) })))
			assert.Equal(t, approvals.Unknown, r.State)
			assert.Contains(t, r.Reason, c.reason)
			assert.Equal(t, far.balance.Load() != 0, len(r.Changes) > 0)
			assert.EqualValues(t, 1, far.calls.Load())
		})
	}
}

func TestNoRepeatOutsideTheWindow(t *testing.T) {
	t.Run("closed during the call", func(t *testing.T) {
		d, far := newDesk(t), answering(forever)
		r := d.outcome(d.approvedPayment(far.silentAfter(func() { d.clock.Advance(forever) })))
		assert.Equal(t, approvals.Unknown, r.State)
		assert.EqualValues(t, 1, far.calls.Load())
	})
	t.Run("closed while the facts were read again", func(t *testing.T) {
		d, far := newDesk(t), answering(forever, errSilence, nil)
		far.onRead = func() error { d.clock.Advance(forever * time.Duration(far.calls.Load())); return nil }
		assert.Equal(t, approvals.Unknown, d.outcome(d.approvedPayment(far)).State)
		assert.EqualValues(t, 1, far.calls.Load())
	})
}

func TestTroubleBeforeACallIsRetried(t *testing.T) {
	t.Run("a fact is away", func(t *testing.T) {
		d, far := newDesk(t), answering(0, nil)
		r := d.approvedPayment(far)
		far.onRead = func() error { far.onRead = nil; return errSilence }
		assert.Equal(t, approvals.Applied, d.outcome(r).State)
	})
	t.Run("running cannot be stored", func(t *testing.T) {
		d, far := newDesk(t), answering(0, nil)
		r := d.approvedPayment(far)
		d.loseNextCommit()
		assert.Equal(t, approvals.Applied, d.outcome(r).State)
		assert.EqualValues(t, 1, far.calls.Load())
	})
	t.Run("unless running may have been stored", func(t *testing.T) {
		d, far := newDesk(t), answering(0, nil)
		r := d.approvedPayment(far)
		fault := func(commit func() error) error { return errors.Join(commit(), errSilence) }
		d.fault.Store(&fault)
		assert.Equal(t, approvals.Unknown, d.outcome(r).State)
		assert.Zero(t, far.calls.Load())
	})
}

func (d *desk) loseNextCommit() {
	fault := func(func() error) error { return errors.New("lost") }
	d.fault.Store(&fault)
}

func TestShutdownInMidCall(t *testing.T) {
	for window, want := range map[time.Duration]approvals.State{0: approvals.Unknown, forever: approvals.Applied} {
		t.Run(string(want), func(t *testing.T) {
			d := newDesk(t)
			ctx, stop := context.WithCancel(d.ctx)
			far := answering(window).then(func(ctx context.Context, _ approvals.Effect) error { stop(); <-ctx.Done(); return ctx.Err() })
			r := d.approvedPayment(far.then(func(context.Context, approvals.Effect) error { return nil }))
			d.store.Run(ctx, 0)
			require.Equal(t, approvals.Approved, d.get(r).State)
			assert.Equal(t, want, d.outcome(r).State)
		})
	}
}
