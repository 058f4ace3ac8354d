package approvals

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// deliveryGrace covers the moment between a card appearing and that being recorded.
const deliveryGrace = time.Second

// A Confirm asks the chat system about an account, and about its place in the groups that
// fill roles, and tells the directory. It fails if it cannot find out.
type Confirm func(ctx context.Context, account identity.Account, roles []string) error

// ErrUnconfirmed means that nothing was decided, because a [Confirm] failed. A no never meets it.
var ErrUnconfirmed = errors.New("the person's account and roles cannot be confirmed")

// PrepareDecision does all that must come before [Service.Decide] and cannot be done in a
// transaction. Every door calls it, and then passes the same d to Decide, holding locks.
// confirm may be nil.
//
// A no that counts by the last known roles waits for nothing.
func (s *Service) PrepareDecision(ctx context.Context, d *Decision, confirm Confirm) (locks []store.Lock, err error) {
	var r record
	var roles []string
	var answered bool
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		var missing Refusal
		if r, missing = find(tx, d.Request); missing == "" {
			locks, r = r.locks(), r.withSteps(tx)
		}
		rule, _ := d.Choice.ruleIn(r.phase())
		policy := s.cfg.Policy()
		roles = union(policy.allowedBy(rule, r).Roles, policy.Directory.ReaderRoles(r.labelsFor(tx, d.Choice)))
		answered = d.Choice.Stops() && !s.Check(tx, *d).Refusal.mayBeOutdated()
		return nil
	})
	if err != nil || answered {
		return locks, err
	}
	if err := confirm.call(ctx, d.Account, roles); err != nil && !d.Choice.Stops() {
		return nil, err
	} else if err != nil {
		d.accountUnread = true
	}
	if d.factsUnread, err = s.updateDecidersFor(ctx, d.Account, r); err != nil {
		return nil, err
	}
	if d.Choice.Approves() && !d.Shown {
		s.AwaitDelivery(ctx, d.Request)
	}
	if d.Choice.Proposes() && !d.Draft {
		more, err := s.prepareFollowUp(ctx, d)
		return append(locks, more...), err
	}
	return locks, nil
}

// PrepareOrder is [Service.PrepareDecision] for [Service.Obey]. A pause is a no.
func (s *Service) PrepareOrder(ctx context.Context, o *Order, confirm Confirm) (locks []store.Lock, err error) {
	policy := s.cfg.Policy()
	var answered bool
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		answered = !o.Resume && !policy.orderRefusal(tx, policy.Directory.Identify(tx, o.Account), *o).mayBeOutdated()
		return nil
	})
	if err == nil && !answered {
		if err = confirm.call(ctx, o.Account, policy.Admins); err != nil && !o.Resume {
			o.accountUnread, err = true, nil
		}
	}
	return []store.Lock{PauseLock}, err
}

func (c Confirm) call(ctx context.Context, account identity.Account, roles []string) error {
	if c == nil {
		return nil
	}
	if err := c(ctx, account, roles); err != nil {
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	return nil
}

// mayBeOutdated is true of a refusal that news of the person could lift.
func (f Refusal) mayBeOutdated() bool {
	return slices.Contains([]Refusal{UnknownPerson, Deactivated, LacksRole, RolesUnknown, NotReader}, f)
}

// AwaitDelivery gives a card that is being posted a moment to be recorded, so that
// someone who answers it at once is not told that it has not been shown.
func (s *Service) AwaitDelivery(ctx context.Context, ref string) {
	ctx, cancel := context.WithTimeout(ctx, deliveryGrace)
	defer cancel()
	var r record
	delivered := func(tx *store.Tx) bool {
		r, _ = find(tx, ref)
		return !r.in(waiting) || r.Delivered
	}
	// Whatever goes wrong here, Decide has the last word.
	var done bool
	if s.cfg.Store.View(ctx, func(tx *store.Tx) error { done = delivered(tx); return nil }) == nil && !done {
		_ = s.cfg.Store.Await(ctx, topic(r.ID), delivered)
	}
}
