package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/keys"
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

// The reasons for which a request is not redeemed. After [ErrPaused] or [ErrFactsUnread]
// it is as it was.
var (
	ErrNotRedeemable = errors.New("the request is not waiting to be redeemed")
	ErrPaused        = errors.New("the action is paused")
	ErrFactsUnread   = errors.New("the facts could not be read") // or someone who decided could not be confirmed
)

// Redeem runs the second check on a request that is [Request.Redeemable], and returns its
// signed token. The request is [Redeemed] before the token leaves, so nobody gets a second.
// If the check fails, the request is settled accordingly. The door must know that its caller
// proposed the request; may has the door's last word, inside the transaction.
func (s *Service) Redeem(ctx context.Context, id string, may func(*store.Tx) error) (signed string, err error) {
	r, err := s.load(ctx, id)
	if err != nil {
		return "", err
	} else if !r.in(redeemable) {
		return "", ErrNotRedeemable
	}
	h, err := s.prepareHandover(ctx, r)
	if err != nil {
		return "", err
	}
	err = s.update(ctx, &r, func(tx *store.Tx, r *record) (err error) {
		if signed, err = s.handOver(tx, r, h); err != nil {
			return err
		}
		return may(tx)
	}, PauseLock)
	switch {
	case errors.Is(err, errMoved), err == nil && r.State != Redeemed:
		return "", ErrNotRedeemable
	case err != nil:
		return "", err
	}
	return signed, nil
}

// A handover is what redeeming needs from outside its transaction.
type handover struct {
	// action is nil if it has changed, and then nothing was read.
	action     *Action
	shown, now Inputs
	signer     keys.Signer
}

func (s *Service) prepareHandover(ctx context.Context, r record) (h handover, err error) {
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		h.action, _ = s.cfg.Policy().current(tx, r)
		return r.mayBeRedeemed(tx)
	})
	if err != nil || h.action == nil {
		return h, err
	}
	if h.shown, err = r.inputs(); err != nil {
		return h, err
	}
	reading, cancel := context.WithTimeout(ctx, factsTimeout)
	defer cancel()
	if err = s.confirmApprovers(reading, r); err == nil {
		h.now, err = h.action.readFacts(reading, h.shown, nil)
	}
	if err != nil {
		s.cfg.Logger.Error("cannot run the second check", "request", r.ID, "error", err)
		return h, ErrFactsUnread
	}
	h.signer, err = keys.Load(ctx, s.cfg.Store)
	return h, err
}

func (r record) mayBeRedeemed(tx *store.Tx) error {
	switch {
	case isPaused(tx, r.Action):
		return ErrPaused
	case r.mayBegin(tx) != nil:
		return ErrFactsUnread
	}
	return nil
}

// handOver returns r's token if the second check passes. Otherwise it moves r as the check says.
func (s *Service) handOver(tx *store.Tx, r *record, h handover) (string, error) {
	policy := s.cfg.Policy()
	s.applyEdit(tx, policy, r)
	if s.applyTimers(tx, policy.Directory, r); !r.in(redeemable) {
		return "", nil
	}
	if err := r.mayBeRedeemed(tx); err != nil {
		return "", err
	}
	action, _ := policy.current(tx, *r)
	if h.action == nil { // the change was undone meanwhile
		return "", ErrFactsUnread
	}
	result := r.secondCheck(tx, policy.Directory, action, h.shown, h.now)
	if result.stop != "" {
		s.stopBeforeWrite(tx, policy.Directory, r, result)
		return "", nil
	}
	r.keepVotes(result.counted)
	s.move(tx, r, agentRedeemed, "")
	return r.sign(h.signer, tx.Now(), action.boundFacts(h.shown), Aim{Audience: action.def.Runner.(Handover).Audience})
}

// Withdraw cancels a request for the outside agent that proposed it, which the door must
// know its caller to be. That is no person's decision, and is recorded as nobody's.
// One that can no longer be stopped is left as it is. tx must hold the request's [Locks].
func (s *Service) Withdraw(tx *store.Tx, id string) {
	r, _ := requests.Get(tx, id)
	_ = s.change(tx, &r, func() error { // which fails only if this does
		if s.applyTimers(tx, s.cfg.Policy().Directory, &r); r.Outside != "" {
			s.eachStep(tx, &r, func(r *record) { s.move(tx, r, agentWithdrew, "") })
		}
		return nil
	})
}
