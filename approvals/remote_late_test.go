package approvals_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

func TestAnAnswerOutlivesAFailedCommit(t *testing.T) {
	for want, answer := range map[approvals.State]error{approvals.Applied: nil, approvals.Failed: errTurned} {
		t.Run(string(want), func(t *testing.T) {
			d := newDesk(t)
			// The conclusion is lost, and so is the first try at keeping it.
			twice := func(func() error) error { d.loseNextCommit(); return errors.New("lost") }
			far := new(farEnd).then(func(context.Context, approvals.Effect) error { d.fault.Store(&twice); return answer })
			r := d.approvedPayment(far)
			d.work()
			_, err := d.Await(d.ctx, r.ID, func(r approvals.Request) bool { return r.State == want })
			require.NoError(t, err)
			assert.EqualValues(t, 1, far.calls.Load())
			assert.Equal(t, want == approvals.Applied, d.onceHeld())
		})
	}
}

func TestAnAnswerThatComesAsTheServerStopsIsKept(t *testing.T) {
	d := newDesk(t)
	ctx, stop := context.WithCancel(d.ctx)
	r := d.approvedPayment(new(farEnd).then(func(ctx context.Context, _ approvals.Effect) error { stop(); <-ctx.Done(); return nil }))
	d.store.Run(ctx, 0)
	d.work()
	r, err := d.Await(d.ctx, r.ID, func(r approvals.Request) bool { return r.State == approvals.Applied })
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":"pay_1"}`, string(r.Result))
}

func TestAnAnswerIsKeptWhenAnotherReplicaHasGivenUp(t *testing.T) {
	d := newDesk(t)
	r := d.approvedPayment(new(farEnd).then(func(_ context.Context, e approvals.Effect) error {
		d.update(e.Request, func(tx *store.Tx) { approvals.GiveUpOnCall(d.Service, tx, e.Request) })
		return nil
	}))
	d.work()
	d.until(r, func(r approvals.Request) bool { return r.State == approvals.Applied })
	assert.Len(t, d.audited("unknown"), 1)
}

// arriveLate queues the answer of a replica that was paused in mid-call, and returns once
// it has been dealt with.
func (d *desk) arriveLate(r approvals.Request, state approvals.State, handled <-chan struct{}) {
	lane := store.Lane{Lock: approvals.ThreadLock(r.Thread), Name: "late/" + r.ID}
	require.NoError(d.t, approvals.SubmitLate(d.ctx, d.store, lane, r.ID, state))
	require.NoError(d.t, afterLate.Submit(d.ctx, d.store, lane, r.ID))
	select {
	case <-handled:
	case <-d.ctx.Done():
		d.t.Fatal("the late answer was never recorded")
	}
}

var afterLate = store.Queue[string]("test.after_late")

func TestALateAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		recorded   approvals.Choice
		late, want approvals.State
		disputes   int
	}{
		"settles an unknown as applied": {"", approvals.Applied, approvals.Applied, 0},
		"settles an unknown as failed":  {"", approvals.Failed, approvals.Failed, 0},
		"agrees with a person":          {approvals.WasApplied, approvals.Applied, approvals.Applied, 0},
		"disputes a person's no":        {approvals.WasNotApplied, approvals.Applied, approvals.Failed, 1},
		"disputes a person's yes":       {approvals.WasApplied, approvals.Failed, approvals.Applied, 1},
	} {
		t.Run(name, func(t *testing.T) {
			d, handled := newDesk(t), make(chan struct{})
			afterLate.Handle(d.store, 1, func(context.Context, *store.Job, string) error { close(handled); return nil })
			r := d.outcome(d.approvedPayment(answering(0, errSilence)))
			require.Equal(t, approvals.Unknown, r.State)
			if c.recorded != "" {
				d.must(lead1, c.recorded, r)
			}
			d.arriveLate(r, c.late, handled)
			assert.Equal(t, c.want, d.get(r).State)
			assert.Len(t, d.audited(string(c.want)), 1)
			assert.Len(t, d.audited("outcome_disputed"), c.disputes)
			assert.Equal(t, c.want == approvals.Applied, d.onceHeld())
		})
	}
}

func TestALateRefusalAndARepeat(t *testing.T) {
	t.Run("it does not speak for a repeat that was made", func(t *testing.T) {
		d, handled := newDesk(t), make(chan struct{})
		afterLate.Handle(d.store, 1, func(context.Context, *store.Job, string) error { close(handled); return nil })
		r := d.outcome(d.approvedPayment(answering(forever, errSilence)))
		d.arriveLate(r, approvals.Failed, handled)
		assert.Equal(t, approvals.Unknown, d.get(r).State)
		assert.Len(t, d.audited("repeated"), 6)
		assert.True(t, d.onceHeld())
	})
	t.Run("it stops one that is about to be", func(t *testing.T) {
		d, far, handled := newDesk(t), answering(forever, errSilence, nil), make(chan struct{})
		afterLate.Handle(d.store, 1, func(context.Context, *store.Job, string) error { close(handled); return nil })
		r := d.approvedPayment(far)
		ctx, stop := context.WithCancel(d.ctx)
		far.onRead = func() error {
			if far.calls.Load() == 1 {
				d.arriveLate(r, approvals.Failed, handled)
				stop()
			}
			return nil
		}
		d.store.Run(ctx, time.Minute) // it waits for the repeat to end
		assert.Equal(t, approvals.Failed, d.get(r).State)
		assert.EqualValues(t, 1, far.calls.Load())
	})
}

func TestTroubleWithAResultLeavesItApplied(t *testing.T) {
	for name, c := range map[string]struct{ selected, template, reason, result string }{
		"none":           {`{"ref": value.id}`, "{{.result.ref}}", "", `{"ref":"pay_1"}`},
		"a wrong select": {"value.absent", "", "Its result is withheld", ""},
		"too long":       {`["` + strings.Repeat("x", 1000) + `"].map(s, [` + strings.Repeat("s,", 140) + `s])`, "", "over 128 KiB", ""},
		"wrong words":    {"", "{{.result.absent}}", "could not be put into words", `{"id":"pay_1"}`},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.serve(answering(0, nil), func(def *approvals.Definition) { def.Select, def.Card.Result = c.selected, c.template })
			r := d.propose("pay", `{"to":1}`, support1)
			d.must(finance1, approvals.Approve, r)
			r = d.outcome(r)
			assert.Equal(t, approvals.Applied, r.State)
			assert.Contains(t, r.Reason, c.reason)
			assert.Equal(t, c.result, string(r.Result))
			assert.Equal(t, c.reason == "", len(r.Summary) > 0)
		})
	}
}
