package approvals

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/store"
)

// groupAttempts gives a group that an edit has added about half a minute to be read.
const groupAttempts = 7

var (
	reviews       = store.Queue[requestJob]("approvals.review") // one with no request is for all
	lastReviews   = store.Table[lastReview]("approvals.reviewed")
	errNotAllRead = errors.New("open requests cannot be judged again until every user group has been read")
)

// lastReview spares a restart the review of every open request.
type lastReview struct {
	Digest string `json:"digest"`
}

func (lastReview) Key() string      { return "last" }
func (lastReview) Lock() store.Lock { return "review" }

// Review applies the current policy to all that is open. Call it at start and on each
// change of configuration. Grants that have lost their basis end before it returns, so that
// undoing the change does not bring them back. A job then goes through the requests.
//
// Without it, an edit reaches a request only when someone approves it or it is about to run.
func (s *Service) Review(ctx context.Context) error {
	now := lastReview{s.cfg.Policy().Digest}
	var last lastReview
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error { last, _ = lastReviews.Get(tx, now.Key()); return nil })
	if err != nil || last == now && now.Digest != "" {
		return err
	}
	if err := s.reviewGrants(ctx); err != nil {
		return err
	}
	return s.cfg.Store.Update(ctx, []store.Lock{now.Lock()}, func(tx *store.Tx) error {
		if lastReviews.Put(tx, now); len(openRequests.Scan(tx, store.Range{Limit: 1})) > 0 {
			reviews.At(tx, tx.Now(), requestJob{})
		}
		return nil
	})
}

// ReviewGrants is the earlier name of [Service.Review].
func (s *Service) ReviewGrants(ctx context.Context) error { return s.Review(ctx) }

func (s *Service) review(ctx context.Context, job *store.Job, j requestJob) error {
	waitForGroups := job.Failures() < groupAttempts
	if j.Request != "" {
		return s.reviewOne(ctx, j.Request, waitForGroups)
	}
	var failure error // one request must not keep the edit from the rest
	err := openRequests.Pages(ctx, s.cfg.Store, "", func(page []openRequest) error {
		for _, open := range page {
			failure = cmp.Or(s.reviewOne(ctx, open.Request, waitForGroups), failure)
		}
		return ctx.Err()
	})
	return cmp.Or(err, failure)
}

func (s *Service) reviewOne(ctx context.Context, id string, waitForGroups bool) error {
	r, err := s.load(ctx, id)
	if err != nil || !r.in(stoppable...) && !r.in(underway) {
		return err
	}
	policy := s.cfg.Policy()
	var edited []*Action
	for _, r := range r.parts() {
		if a := policy.action(r.Action); a != nil && a.Version() != r.PolicyVersion {
			edited = union(edited, []*Action{a})
		}
	}
	locks := mapSlice(edited, func(a *Action) store.Lock { return frozenDefinition{Version: a.Version()}.Lock() })
	var unread error
	err = s.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
		*r = r.withSteps(tx)
		goesOn := slices.ContainsFunc(r.parts(), func(r *record) bool { action, _ := policy.current(tx, *r); return action != nil })
		switch dir := policy.Directory.LastKnown(); {
		case policy.Digest != s.cfg.Policy().Digest: // a newer review follows
			return
		case goesOn && waitForGroups && dir.Unread(tx, dir.Groups()):
			unread = errNotAllRead // such a group would count as empty
			return
		case goesOn:
			for _, action := range edited {
				recordDefinition(tx, action)
			}
		}
		s.rejudge(tx, policy, r)
	}, locks...)
	return cmp.Or(err, unread)
}

var partWording = map[string]string{
	"args": "its arguments", "facts": "its facts", "budgets": "its budgets", "run": "what it runs", "select": "what it runs",
	"once_per": "its once_per", "one_at_a_time": "its one_at_a_time",
	"label": "its label", "accepts": "the labels that it accepts", "returns_to": "who gets its result",
}

// current returns r's action as it is defined now. If the action would no longer do what
// r's approvers were shown, it returns nil and says why.
func (p *Policy) current(tx *store.Tx, r record) (a *Action, whyNot string) {
	const changed = "The action's definition changed after this was proposed"
	switch a = p.action(r.Action); {
	case a == nil:
		return nil, changed + ": the action was removed."
	case a.Version() == r.PolicyVersion:
		return a, ""
	}
	if parts := a.editSince(tx, cmp.Or(r.ProposedUnder, r.PolicyVersion)).Effect; len(parts) > 0 {
		words := mapSlice(parts, func(key string) string { return cmp.Or(partWording[key], key) })
		return nil, changed + ": " + strings.Join(slices.Compact(words), ", ") + "."
	}
	return a, ""
}

func (a *Action) editSince(tx *store.Tx, version string) policy.Edit {
	if version == a.Version() {
		return policy.Edit{}
	}
	earlier, _ := definitions.Get(tx, version)
	return a.compiled.EditSince(earlier.Definition)
}

// applyEdit is for a request that a review may not have reached yet.
func (s *Service) applyEdit(tx *store.Tx, p *Policy, r *record) {
	s.eachStep(tx, r, func(r *record) {
		if a := p.action(r.Action); a == nil || a.Version() != r.PolicyVersion || r.lacksSignInLimit() {
			s.rejudge(tx, p, r)
		}
	})
}
