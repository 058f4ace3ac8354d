package approvals

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// holdAllowed is how long a request with no expiry of its own may be held.
const holdAllowed = 24 * time.Hour

// errMoved tells a caller that it lost a race: the request is no longer in the phase in
// which the caller read it.
var errMoved = errors.New("the request has moved to another phase")

// move makes the move that the table has for r's phase and this cause. If there is none,
// it changes nothing and returns false.
//
// A move that settles r also stores, audits and publishes it. After any other, the caller
// does that, together with whatever else it changes.
func (s *Service) move(tx *store.Tx, r *record, why cause, reason string) (moved bool) {
	m, found := findMove(r.phase(), why)
	if found && m.to == approved {
		why = r.goOn(tx, why)
		m, found = findMove(approved, why)
	}
	if !found {
		return false
	}
	// People see one attempt after another as the same wait, with the same explanation.
	if why != writeBegan && why != nothingWritten {
		r.Reason, r.Delay = cmp.Or(reason, m.reason), ""
	}
	r.Cause, r.Held, r.Waits, r.NeedsConfirming = why, m.to == held, "", false
	switch m.to {
	case waiting:
		r.scheduleAlone(tx.Now())
		r.State = Pending
		r.setTimer(tx)
	case standby, scheduled:
		r.State, r.Waits = Approved, m.to
		r.setTimer(tx)
	case underway:
		r.State, r.ApprovedAt = Approved, tx.Now()
	case queued:
		r.State, r.ApprovedAt = Approved, r.approvedAt()
		s.enqueue(tx, *r)
	case held:
		r.Expires = cmp.Or(r.Expires, tx.Now().Add(holdAllowed))
		r.setTimer(tx)
	case redeemable:
		r.State, r.Expires = Approved, earlier(tx.Now().Add(time.Duration(r.RedeemWithin)*time.Millisecond), r.RunBy)
		r.setTimer(tx)
	case running:
		r.State, r.Started = storedRunning, tx.Now()
	default:
		r.State, r.WasUnknown = State(m.to), r.WasUnknown || m.to == unknown
		s.settle(tx, r, m.reason)
	}
	return true
}

// goOn returns the cause that takes r on from the phase approved, which it entered for this one.
func (r *record) goOn(tx *store.Tx, entered cause) cause {
	if entered == quorumMet || entered == ruleAllows {
		r.ApprovedAt = tx.Now()
	}
	switch {
	case entered == timeCame, entered == turnCame: // it has its times
	case r.isStep():
		r.RunAt, r.RunBy = time.Time{}, time.Time{} // its item sets them
		return joinsItem
	default:
		r.scheduleAlone(tx.Now())
	}
	switch {
	case r.RunAt.After(tx.Now()):
		return timeAhead
	case r.RedeemWithin > 0:
		return hasNoBackEnd
	}
	return hasBackEnd
}

func (s *Service) enqueue(tx *store.Tx, r record) {
	if r.Cause == nothingWritten {
		return // its job goes on, and keeps its place in the queue
	}
	executions.In(s.share(r)).Add(tx, r.lane(), requestJob{r.ID})
	// Any other request runs at once, or still has the timer from when it waited or was held.
	if r.Queue != "" && r.Expires.IsZero() || !r.RunBy.IsZero() {
		r.setTimer(tx)
	}
}

// settle gives back what r held, unless it may have taken effect. usual is the reason of its move.
func (s *Service) settle(tx *store.Tx, r *record, usual string) {
	r.Settled = tx.Now()
	openRequests.Delete(tx, openRequest{r.Thread, r.ID})
	tookEffect := r.State == Applied || r.State == Redeemed
	if r.OnceKey != "" && !tookEffect && r.State != Unknown {
		reservations.Delete(tx, r.reservation())
	}
	r.settleCharges(tx)
	if r.State == Applied && r.Cause != restoredApplied && !r.isPlan() {
		s.cfg.Policy().offerUndo(tx, r)
	}
	s.cfg.Policy().noteOutcome(tx, *r, usual)
	entry := r.entry(event.Name(r.State))
	entry.Reason, entry.Changes = r.Reason, r.Changes
	if r.Closing != nil {
		entry.Person, entry.Account = r.Closing.Person, r.Closing.Account
	}
	if tookEffect && !r.isPlan() {
		entry.Arguments = r.Arguments
	}
	audit(tx, entry)
	s.sendResult(tx, r)
	s.publish(tx, r, OnSettled)
	if r.UndoOf != "" {
		s.undoEnded(tx, *r)
	}
}

// publish stores a change that people should see, and tells those who wait for it.
func (s *Service) publish(tx *store.Tx, r *record, what Event) {
	r.Revision++
	r.updateLists(tx)
	requests.Put(tx, *r)
	tx.Signal(topic(r.ID))
	if r.standsAlone() {
		s.cfg.Changed(tx, r.withSteps(tx).view(), what)
	}
}

// auditAndPublish is for a change whose audit record needs only its name.
func (s *Service) auditAndPublish(tx *store.Tx, r *record, name event.Name, what Event) {
	entry := r.entry(name)
	entry.Needs = r.Needs
	audit(tx, entry)
	s.publish(tx, r, what)
}

// update runs fn on a fresh copy of r, holding r's locks and any others given. fn stores
// what it changes. Once that is committed, r is the changed copy.
func (s *Service) update(ctx context.Context, r *record, fn func(*store.Tx, *record) error, locks ...store.Lock) error {
	var fresh record
	err := s.cfg.Store.Update(ctx, append(r.locks(), locks...), func(tx *store.Tx) error {
		if fresh, _ = requests.Get(tx, r.ID); fresh.phase() != r.phase() {
			return errMoved
		}
		return s.change(tx, &fresh, func() error { return fn(tx, &fresh) })
	})
	if err == nil {
		*r = fresh
	}
	return err
}

// updateInAnyPhase is [Service.update] for a caller that relies on nothing that it read
// before. It does not call fn for a request that has been deleted.
func (s *Service) updateInAnyPhase(ctx context.Context, r record, fn func(*store.Tx, *record), locks ...store.Lock) error {
	return s.cfg.Store.Update(ctx, append(r.locks(), locks...), func(tx *store.Tx) error {
		if fresh, found := requests.Get(tx, r.ID); found {
			return s.change(tx, &fresh, func() error { fn(tx, &fresh); return nil })
		}
		return nil
	})
}

// change runs fn, which may change r. If r is a step, its item and its plan then follow.
func (s *Service) change(tx *store.Tx, r *record, fn func() error) error {
	was, revision := r.phase(), r.Revision
	err := fn()
	// That one step begins means nothing to the others, unless they begin with it.
	moved := r.phase() != was && (!r.in(running) || r.leadsTransaction())
	if err == nil && r.isStep() && (moved || r.Revision != revision) {
		s.stepChanged(tx, r)
	}
	return err
}
