package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// A Handover is the Runner of an action with no back end. The outside agent that proposed
// it redeems the approval for a signed token, and does the work itself.
type Handover struct {
	// Audience is whom the token is for.
	Audience string
	// Within is how long an approval waits to be redeemed.
	Within time.Duration
}

// Describe implements [Runner].
func (h Handover) Describe() string {
	return fmt.Sprintf("hand over a token for %q within %s", h.Audience, h.Within)
}

// Target implements [Runner].
func (h Handover) Target() string { return "caller:" + h.Audience }

// Run implements [Runner]. No such request is queued, so it only fails closed.
func (Handover) Run(context.Context, Effect) (json.RawMessage, error) {
	return nil, &Failure{"the action has no back end"}
}

// HandsOver reports whether the action has no back end, and so is for outside agents alone.
func (a *Action) HandsOver() bool {
	_, is := a.def.Runner.(Handover)
	return is
}

func (r record) redeemable() bool { return r.State == Approved && r.RedeemWithin > 0 }

// idle is true of an approved request that certainly has not run, and can still be stopped.
func (r record) idle() bool { return r.Held || r.redeemable() }

func (r *record) offer(tx *store.Tx) {
	r.Expires = tx.Now().Add(time.Duration(r.RedeemWithin) * time.Millisecond)
	timers.At(tx, r.Expires, requestJob{r.ID})
}

// The reasons for which a request is not redeemed. After [ErrPaused] or [ErrFactsUnread]
// it is as it was.
var (
	ErrNotRedeemable = errors.New("the request is not waiting to be redeemed")
	ErrPaused        = errors.New("the action is paused")
	ErrFactsUnread   = errors.New("the facts could not be read") // or a voter could not be vetted
)

// Redeem runs the second check on a request that is [Request.Redeemable], and returns its
// signed token. The request is [Redeemed] before the token leaves, so nobody gets a second.
// If the check fails, the request is settled accordingly. The door must know that its caller
// proposed the request; may has the door's last word, inside the transaction.
func (s *Service) Redeem(ctx context.Context, id string, may func(*store.Tx) error) (signed string, err error) {
	r, err := s.load(ctx, id)
	if err != nil {
		return "", err
	} else if !r.redeemable() {
		return "", ErrNotRedeemable
	}
	policy := s.cfg.Policy()
	o := &outcome{State: Stale, Reason: definitionChanged}
	if action := policy.current(r); action != nil {
		if signed, o, err = s.vouch(ctx, policy, action, r); err != nil {
			return "", err
		}
	}
	var redeemed bool
	err = s.cfg.Store.Update(ctx, append(r.locks(), PauseLock), func(tx *store.Tx) error {
		r, _ := requests.Get(tx, id)
		if r = s.catchUp(tx, policy.Directory, r); !r.redeemable() {
			return nil
		}
		if isPaused(tx, r.Action) {
			return ErrPaused
		}
		s.conclude(tx, r, o)
		redeemed = o.State == Redeemed
		return may(tx)
	})
	if err == nil && !redeemed {
		err = ErrNotRedeemable
	}
	if err != nil {
		return "", err
	}
	return signed, nil
}

// vouch returns r's token if the second check passes, and the outcome to record either way.
func (s *Service) vouch(ctx context.Context, policy *Policy, action *Action, r record) (string, *outcome, error) {
	if err := s.unlessPaused(ctx, r.Action); err != nil {
		return "", nil, err
	}
	effect, err := s.effect(policy, action, r, func(context.Context) error { return nil })
	if err != nil {
		return "", nil, err
	}
	reading, cancel := context.WithTimeout(ctx, factsTimeout)
	defer cancel()
	if err = s.confirmVoters(reading, r); err == nil {
		_, err = effect.Check(reading)
	}
	if o, stopped := errors.AsType[*outcome](err); stopped {
		return "", o, nil
	} else if err != nil {
		s.cfg.Logger.Error("cannot run the second check", "request", r.ID, "error", err)
		return "", nil, ErrFactsUnread
	}
	signed, err := effect.Sign(ctx, Aim{Audience: action.def.Runner.(Handover).Audience})
	return signed, &outcome{State: Redeemed}, err
}
