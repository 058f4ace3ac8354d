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
		r.ApprovedAt, why = tx.Now(), hasBackEnd
		if r.RedeemWithin > 0 {
			why = hasNoBackEnd
		}
		m, found = findMove(approved, why)
	}
	if !found {
		return false
	}
	// People see one attempt after another as the same wait, with the same explanation.
	if why != writeBegan && why != nothingWritten {
		r.Reason, r.Delay = cmp.Or(reason, m.reason), ""
	}
	r.Cause, r.Held, r.NeedsConfirming = why, m.to == held, false
	switch m.to {
	case waiting:
		r.State = Pending
		r.setTimer(tx)
	case queued:
		r.State, r.ApprovedAt = Approved, r.approvedAt()
		s.enqueue(tx, *r)
	case held:
		r.Expires = cmp.Or(r.Expires, tx.Now().Add(holdAllowed))
		r.setTimer(tx)
	case redeemable:
		r.State, r.Expires = Approved, tx.Now().Add(time.Duration(r.RedeemWithin)*time.Millisecond)
		r.setTimer(tx)
	case running:
		r.State, r.Started = storedRunning, tx.Now()
	default:
		r.State = State(m.to)
		s.settle(tx, r)
	}
	return true
}

func (s *Service) enqueue(tx *store.Tx, r record) {
	if r.Cause == nothingWritten {
		return // its job goes on, and keeps its place in the queue
	}
	executions.In(s.share(r)).Add(tx, r.lane(), requestJob{r.ID})
	// Any other request runs at once, or still has the timer from when it waited or was held.
	if r.Queue != "" && r.Expires.IsZero() {
		r.setTimer(tx)
	}
}

// settle gives back what r held, unless it may have taken effect.
func (s *Service) settle(tx *store.Tx, r *record) {
	r.Settled = tx.Now()
	openRequests.Delete(tx, openRequest{r.Thread, r.ID})
	tookEffect := r.State == Applied || r.State == Redeemed
	if r.OnceKey != "" && !tookEffect && r.State != Unknown {
		reservations.Delete(tx, r.reservation())
	}
	r.settleCharges(tx)
	entry := r.entry(event.Name(r.State))
	entry.Reason, entry.Changes = r.Reason, r.Changes
	if r.Closing != nil {
		entry.Person, entry.Account = r.Closing.Person, r.Closing.Account
	}
	if tookEffect {
		entry.Arguments = r.Arguments
	}
	audit(tx, entry)
	s.publish(tx, r, OnSettled)
}

// publish stores a change that people should see, and tells those who wait for it.
func (s *Service) publish(tx *store.Tx, r *record, what Event) {
	r.Revision++
	r.updateLists(tx)
	requests.Put(tx, *r)
	tx.Signal(topic(r.ID))
	s.cfg.Changed(tx, r.view(), what)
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
		return fn(tx, &fresh)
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
			fn(tx, &fresh)
		}
		return nil
	})
}
