package approvals

import (
	"context"
	"errors"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

var (
	unconfirmedNos = store.Table[unconfirmedNo]("approvals.unconfirmed_nos")
	noChecks       = store.Queue[unconfirmedNo]("approvals.confirm_no")

	errRolesUnknown = errors.New("the roles of someone who said no are still not known")
)

// An unconfirmedNo came from someone whose roles have never been read. It holds its
// request back until they are, and is then decided like any other.
type unconfirmedNo struct {
	Request string           `json:"request"`
	Thread  string           `json:"thread"`
	Account identity.Account `json:"account"`
	Choice  Choice           `json:"choice"`
	Reason  string           `json:"reason,omitempty"`
	Route   string           `json:"route"`
}

func (n unconfirmedNo) Key() string {
	return n.Request + "/" + string(n.Account) + "/" + string(n.Choice)
}
func (n unconfirmedNo) Lock() store.Lock { return ThreadLock(n.Thread) }

func hasUnconfirmedNo(tx *store.Tx, request string) bool {
	return len(unconfirmedNos.Scan(tx, store.Range{Prefix: request + "/", Limit: 1})) > 0
}

func (r record) keepUnconfirmedNo(tx *store.Tx, d Decision) {
	no := unconfirmedNo{r.ID, r.Thread, d.Account, d.Choice, d.Reason, d.Route}
	if _, kept := unconfirmedNos.Get(tx, no.Key()); !kept {
		unconfirmedNos.Put(tx, no)
		noChecks.At(tx, tx.Now(), no)
	}
}

// confirmNo is tried again for as long as the roles are unknown and the no could still matter.
func (s *Service) confirmNo(ctx context.Context, job *store.Job, no unconfirmedNo) error {
	d := Decision{Account: no.Account, Request: no.Request, Choice: no.Choice, Reason: no.Reason, Route: no.Route}
	locks, err := s.PrepareDecision(ctx, &d, s.confirm)
	if err != nil {
		return err
	}
	return s.cfg.Store.Update(ctx, append(locks, no.Lock(), PauseLock), func(tx *store.Tx) error {
		if s.Check(tx, d).Refusal == RolesUnknown {
			return errRolesUnknown
		}
		unconfirmedNos.Delete(tx, no)
		s.Decide(tx, d)
		releaseHeld(tx)
		job.Finish(tx)
		return nil
	})
}
