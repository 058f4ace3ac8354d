package approvals

import (
	"github.com/countersign-dev/countersign/store"
)

// Withdraw cancels a request for the outside agent that proposed it, which the door must
// know its caller to be. That is no person's decision, and is recorded as nobody's.
// One that can no longer be stopped is left as it is. tx must hold the request's [Locks].
func (s *Service) Withdraw(tx *store.Tx, id string) {
	r, _ := requests.Get(tx, id)
	if r = s.catchUp(tx, s.cfg.Policy().Directory, r); r.Outside != "" && (r.State == Pending || r.idle()) {
		s.settle(tx, r, Cancelled, "The outside agent that proposed it withdrew it.")
	}
}
