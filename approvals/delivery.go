package approvals

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// deliveryGrace covers the moment between a card appearing and that being recorded.
const deliveryGrace = time.Second

// MarkDelivered records that the whole request has been shown, which an approval
// waits for. tx must hold the thread's lock.
func (s *Service) MarkDelivered(tx *store.Tx, id string) {
	if r, ok := requests.Get(tx, id); ok && !r.Delivered {
		r.Delivered = true
		requests.Put(tx, r)
		tx.Signal(topic(id))
	}
}

// MarkUndeliverable closes a pending request whose card cannot be shown. tx must
// hold the request's [Locks].
func (s *Service) MarkUndeliverable(tx *store.Tx, id, reason string) {
	if r, _ := requests.Get(tx, id); r.State == Pending {
		s.settle(tx, r, Undeliverable, reason)
	}
}

// AwaitDelivery gives a card that is being posted a moment to be recorded, so that
// someone who answers it at once is not told that it has not been shown.
func (s *Service) AwaitDelivery(ctx context.Context, ref string) {
	ctx, cancel := context.WithTimeout(ctx, deliveryGrace)
	defer cancel()
	var r record
	delivered := func(tx *store.Tx) bool {
		r, _ = find(tx, ref)
		return r.State != Pending || r.Delivered
	}
	// Whatever goes wrong here, Decide has the last word.
	var done bool
	if s.cfg.Store.View(ctx, func(tx *store.Tx) error { done = delivered(tx); return nil }) == nil && !done {
		_ = s.cfg.Store.Await(ctx, topic(r.ID), delivered)
	}
}
