package approvals

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/store"
)

const (
	// repeats is how often an idempotent call that had no clear answer is made again:
	// for about a quarter of a minute, with the store's back-off.
	repeats = 6

	// answerPatience is how long an answer is held in memory for a store that is away.
	answerPatience = 30 * time.Second
)

func unanswered(detail string) *outcome {
	return &outcome{State: Unknown, Reason: "A call was begun and gave no clear answer. " + detail}
}

// call makes one attempt on a target with no ledger. There the stored state is the
// only evidence: Approved proves that no call was made, and running that one may
// have been.
func (s *Service) call(ctx context.Context, policy *Policy, action *Action, r *record) (*outcome, error) {
	runner := action.def.Runner.(Remote)
	repeat := r.State == running
	mayRepeat := func() bool {
		return runner.Window() > 0 && s.cfg.Store.Now().Sub(r.Started) < runner.Window() && r.Repeats < repeats
	}
	if repeat && !mayRepeat() {
		return unanswered("It is not safe to repeat."), nil
	}
	effect, err := s.effect(policy, action, *r, func(ctx context.Context) error {
		if repeat && !mayRepeat() {
			return &outcome{State: Unknown, Reason: "Its window closed while the facts were read."}
		}
		if err := s.unlessPaused(ctx, r.Action); repeat && errors.Is(err, ErrPaused) {
			return &outcome{State: Unknown, Reason: "An admin paused the action."}
		} else if err != nil {
			return err
		}
		return s.move(ctx, r, running)
	})
	if err != nil {
		return nil, err
	}
	result, err := runner.Run(ctx, effect)
	o, err := action.interpret(effect.Inputs, result, err)
	switch {
	case err == nil && repeat && o.State != Applied:
		// This says nothing of the first call, whose own effect may be what stopped it.
		unknown := unanswered("A second one did not go through. " + o.Reason)
		unknown.Changes = o.Changes
		return unknown, nil
	case err == nil, r.State != running, ctx.Err() != nil:
		return o, err
	case !repeat && errors.Is(err, ErrNotSent):
		return nil, errors.Join(err, s.move(ctx, r, Approved))
	case mayRepeat():
		return nil, err
	}
	return unanswered(fmt.Sprintf("The cause: %.300s.", err)), nil
}

// move commits a step between Approved and running, or a repeat, and updates r if it lands.
func (s *Service) move(ctx context.Context, r *record, to State) error {
	var moved record
	err := s.change(ctx, *r, func(tx *store.Tx, fresh record) {
		event := "repeated"
		if fresh.State == to {
			fresh.Repeats++
		} else {
			fresh.State, fresh.Started = to, tx.Now()
			event = map[State]string{running: "running", Approved: "not_sent"}[to]
		}
		audit(tx, fresh.entry(event))
		requests.Put(tx, fresh) // people see both as "in progress"
		moved = fresh
	})
	if err == nil && moved.State != to {
		err = errors.New("the request was settled meanwhile")
	}
	if err == nil {
		*r = moved
	}
	return err
}
