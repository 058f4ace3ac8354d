package approvals

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// runningPoll is how often a no that came during a write looks whether that is over.
const runningPoll = time.Second

var (
	keptNos      = store.Table[keptNo]("approvals.kept_nos")
	keptNoChecks = store.Queue[keptNo]("approvals.kept_no")

	errNoUndecided = errors.New("a no cannot be decided yet")
)

// A keptNo could not be decided when it came: its sender's roles were not known, or a write
// was under way that may yet come to nothing. It holds its request back, and is decided
// like any other as soon as it can be.
type keptNo struct {
	Request string           `json:"request"`
	Thread  string           `json:"thread"`
	Account identity.Account `json:"account"`
	Choice  Choice           `json:"choice"`
	Reason  string           `json:"reason,omitempty"`
	Route   string           `json:"route"`

	Items     string `json:"items,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	// Holds is what it holds back. If it is empty, that is Request.
	Holds string `json:"holds,omitempty"`
}

func (n keptNo) Key() string {
	key := cmp.Or(n.Holds, n.Request) + "/" + string(n.Account) + "/" + string(n.Choice)
	if n.Items != "" {
		return key + "/" + digest(n.Items)
	}
	return key
}

func (n keptNo) Lock() store.Lock { return ThreadLock(n.Thread) }

// heldByNo names what a no to r holds back: for a step, its whole item.
func (r record) heldByNo() string {
	if r.isStep() {
		return fmt.Sprint(r.Place.Plan, ".", r.Place.Item)
	}
	return r.ID
}

func hasKeptNo(tx *store.Tx, request string) bool {
	return len(keptNos.Scan(tx, store.Range{Prefix: request + "/", Limit: 1})) > 0
}

// mustKeep reports whether a decision with this refusal is a no that may still come to count.
func (r record) mustKeep(d Decision, refusal Refusal) bool {
	return d.Choice.Stops() && (refusal == RolesUnknown || refusal == AlreadySettled && r.in(running))
}

func (r record) keepNo(tx *store.Tx, d Decision) {
	no := keptNo{r.ID, r.Thread, d.Account, d.Choice, d.Reason, d.Route, d.Items, d.Arguments, r.heldByNo()}
	if _, kept := keptNos.Get(tx, no.Key()); !kept {
		keptNos.Put(tx, no)
		keptNoChecks.At(tx, tx.Now(), no)
	}
}

func (s *Service) decideKeptNo(ctx context.Context, job *store.Job, no keptNo) error {
	d := Decision{Account: no.Account, Request: no.Request, Choice: no.Choice, Reason: no.Reason, Route: no.Route, Items: no.Items, Arguments: no.Arguments}
	locks, err := s.PrepareDecision(ctx, &d, s.confirm)
	if err != nil {
		return err
	}
	return s.cfg.Store.Update(ctx, append(locks, no.Lock(), PauseLock), func(tx *store.Tx) error {
		r, _ := requests.Get(tx, no.Request)
		switch refusal := s.Check(tx, d).Refusal; {
		case refusal == RolesUnknown:
			return errNoUndecided
		case r.mustKeep(d, refusal):
			return store.RetryIn(runningPoll, errNoUndecided)
		case refusal == BadValues && d.Choice == Suggest: // its sender was told that the no in it would count
			d.Choice = Deny
		}
		keptNos.Delete(tx, no)
		s.Decide(tx, d)
		releaseHeld(tx)
		job.Finish(tx)
		return nil
	})
}
