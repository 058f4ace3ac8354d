package approvals

import "github.com/countersign-dev/countersign/store"

// MarkDelivered records that the whole request has been shown, which an approval
// waits for. tx must hold the thread's lock.
func (s *Service) MarkDelivered(tx *store.Tx, id string) {
	if r, ok := requests.Get(tx, id); ok && !r.Delivered {
		r.Delivered = true
		requests.Put(tx, r)
		tx.Signal(topic(id))
	}
}

// MarkUndeliverable closes a pending request whose card cannot be shown. It leaves any
// other as it is. tx must hold the request's [Locks].
func (s *Service) MarkUndeliverable(tx *store.Tx, id, reason string) {
	r, _ := requests.Get(tx, id)
	if !r.isStep() {
		s.eachStep(tx, &r, func(r *record) { s.move(tx, r, cardNotShown, reason) })
	}
}
