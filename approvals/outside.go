package approvals

import "github.com/countersign-dev/countersign/store"

// Misfit reports whether p names no action, or has arguments that do not fit its own.
func (p *Proposal) Misfit() bool { return p.record.Arguments == nil }

// Withdraw cancels a request for the outside agent that proposed it, which the door must
// know its caller to be. That is no person's decision, and is recorded as nobody's.
// One that can no longer be stopped is left as it is. tx must hold the request's [Locks].
func (s *Service) Withdraw(tx *store.Tx, id string) {
	r, _ := requests.Get(tx, id)
	if r = s.catchUp(tx, s.cfg.Policy().Directory, r); r.Outside != "" && (r.State == Pending || r.idle()) {
		s.settle(tx, r, Cancelled, "The outside agent that proposed it withdrew it.")
	}
}

// Lookup returns the request that ref, an ID or the tail of one, names, whoever asks.
func Lookup(tx *store.Tx, ref string) (Request, Refusal) {
	r, missing := find(tx, ref)
	return r.view(), missing
}

// Newest returns a page of all requests, or of those in one state, whoever asks.
func Newest(tx *store.Tx, page Page, state State) (found []Request) {
	const batch = 256
	for span := (store.Range{Before: page.Before, Reverse: true, Limit: batch}); ; {
		records := requests.Scan(tx, span)
		for _, r := range records {
			if span.Before = r.ID; len(found) < page.Limit && (state == "" || r.view().State == state) {
				found = append(found, r.view())
			}
		}
		if len(records) < batch || len(found) >= page.Limit {
			return found
		}
	}
}
