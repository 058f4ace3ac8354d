package approvals

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// grantWatch is how often the approvers of a live grant are looked up. Each use looks too.
const grantWatch = 30 * time.Second

// A grantEnd is why a grant is over. The values are stored.
type grantEnd string

const (
	grantUsedUp        grantEnd = "used_up"
	grantTimedOut      grantEnd = "timed_out"
	grantRevoked       grantEnd = "revoked"
	grantDenied        grantEnd = "denied"
	grantActionChanged grantEnd = "action_changed"
	grantQuorumLost    grantEnd = "quorum_lost"
	grantRestored      grantEnd = "restored"
)

var grantEndWording = map[grantEnd]string{
	grantUsedUp:        "It has been used up.",
	grantTimedOut:      "Its time is up.",
	grantDenied:        "A request for the same resource was denied.",
	grantActionChanged: "The action's definition has changed.",
	grantQuorumLost:    "Someone who gave it may no longer approve.",
	grantRestored:      "The server was restored from a backup.",
}

func (s *Service) endGrant(tx *store.Tx, r *record, why grantEnd, by Vote) {
	if r.Grant.End, r.Grant.Ended = why, grantEndWording[why]; why == grantRevoked {
		r.Grant.Ended = "It was revoked by " + by.Person + "."
	}
	r.auditGrant(tx, event.GrantEnded, by)
	s.publish(tx, r, OnGrant)
}

// grantInForce reports whether r's grant can still let something run. One that is used up
// can, until its last uses have run.
func (r record) grantInForce(tx *store.Tx) bool {
	return r.Grant.live() || r.Grant.given() && r.Grant.end() == grantUsedUp && slices.Contains(grantsInUse(tx, r.Thread), r.ID)
}

// grantsInUse returns the requests whose grants cover one of a thread's open requests.
func grantsInUse(tx *store.Tx, thread string) (ids []string) {
	for _, r := range Open(tx, thread) {
		if r.Under != "" {
			ids = union(ids, []string{r.Under})
		}
	}
	return ids
}

// grantLapse returns why r's live grant can serve no more, or "".
func (r record) grantLapse(tx *store.Tx, policy *Policy) grantEnd {
	switch {
	case !tx.Now().Before(r.Grant.Until):
		return grantTimedOut
	case r.grantAction(tx, policy) == nil:
		return grantActionChanged
	case !r.grantHasQuorum(tx, policy.Directory):
		return grantQuorumLost
	}
	return ""
}

// grantAction returns r's action, unless more than its wording has changed since the grant was given.
func (r record) grantAction(tx *store.Tx, policy *Policy) *Action {
	version, _ := r.grantBasis()
	if a := policy.action(r.Action); a != nil && a.editSince(tx, version).OnlyWording() {
		return a
	}
	return nil
}

// endGrantsLike keeps the agent from doing under a grant what has just been denied.
func (s *Service) endGrantsLike(tx *store.Tx, policy *Policy, denied record) {
	ids := mapSlice(listed(tx, grantsIn(denied.Thread), "", 0), func(r record) string { return r.ID })
	for _, id := range union(ids, grantsInUse(tx, denied.Thread)) {
		if r, _ := requests.Get(tx, id); r.Action == denied.Action && r.grantInForce(tx) && r.grantMayCover(tx, policy, denied) {
			s.endGrant(tx, &r, grantDenied, *denied.Closing)
		}
	}
}

// grantMayCover is false only if other is certainly about another resource. It goes by the
// grant's rule, since other may have offered no grant, or one that names resources differently.
func (r record) grantMayCover(tx *store.Tx, policy *Policy, other record) bool {
	action := r.grantAction(tx, policy)
	in, err := other.inputs()
	if action == nil || err != nil {
		return true
	}
	_, rule := r.grantBasis()
	resource, err := action.compiled.Resource(rule, in.values)
	return err != nil || resource == r.Grant.Resource
}

var grantChecks = store.Queue[requestJob]("approvals.grant")

func (r record) watchGrant(tx *store.Tx) {
	next := slices.MinFunc([]time.Time{tx.Now().Add(grantWatch), r.Grant.Until}, time.Time.Compare)
	grantChecks.At(tx, next, requestJob{r.ID})
}

func (s *Service) checkGrant(ctx context.Context, job *store.Job, j requestJob) error {
	r, err := s.load(ctx, j.Request)
	if err != nil || !r.Grant.live() {
		return err
	}
	return s.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
		if s.endGrantIfLapsed(tx, r); r.Grant.live() {
			r.watchGrant(tx)
		}
		job.Finish(tx)
	})
}

func (s *Service) reviewGrants(ctx context.Context) error {
	var live []record
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error { live = listed(tx, allGrants, "", 0); return nil })
	for _, r := range live {
		if err == nil {
			err = s.updateInAnyPhase(ctx, r, s.endGrantIfLapsed)
		}
	}
	return err
}

func (s *Service) endGrantIfLapsed(tx *store.Tx, r *record) {
	if !r.Grant.live() {
		return
	}
	if why := r.grantLapse(tx, s.cfg.Policy()); why != "" {
		s.endGrant(tx, r, why, Vote{})
	} else if !slices.Equal(r.Listed, r.lists()) { // format 1 had fewer lists
		r.updateLists(tx)
		requests.Put(tx, *r)
	}
}
