package approvals

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A rule can name its deciders by a fact with `bind: false`, such as who is on call. Such
// a request follows that fact: before each decision, and now and then while it waits.
const (
	followEvery   = 5 * time.Minute
	followTimeout = 5 * time.Second
)

var followJobs = store.Queue[requestJob]("approvals.follow")

// followDeciders starts the job that follows r's deciders, unless r has it already.
func (r *record) followDeciders(tx *store.Tx) {
	if !r.Follows {
		r.Follows = true
		r.followLater(tx)
	}
}

func (r record) followLater(tx *store.Tx) {
	followJobs.At(tx, tx.Now().Add(followEvery), requestJob{r.ID})
}

func (s *Service) follow(ctx context.Context, job *store.Job, j requestJob) error {
	r, err := s.load(ctx, j.Request)
	if err != nil || !r.in(unsettled...) {
		return err
	}
	if _, err := s.updateDeciders(ctx, r); err != nil {
		return err
	}
	return s.updateInAnyPhase(ctx, r, func(tx *store.Tx, _ *record) {
		r.followLater(tx)
		job.Finish(tx)
	})
}

// updateDecidersFor reads no fact for a stranger, whose clicks must cost a back end nothing.
func (s *Service) updateDecidersFor(ctx context.Context, account identity.Account, r record) (factsUnread bool, err error) {
	for _, step := range r.steps {
		if factsUnread, err = s.updateDecidersFor(ctx, account, *step); factsUnread || err != nil {
			return factsUnread, err
		}
	}
	policy := s.cfg.Policy()
	if a := policy.action(r.Action); a == nil || r.isPlan() || !r.Follows && a.Version() == r.PolicyVersion {
		return false, nil
	}
	var known bool
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error { known = policy.Directory.Identify(tx, account).Known(); return nil })
	if err != nil || !known {
		return false, err
	}
	return s.updateDeciders(ctx, r)
}

// updateDeciders judges r again, with the deciders whom its unbound facts name now. If those
// cannot be read it keeps the ones that it has, and the check at the write has the last word.
func (s *Service) updateDeciders(ctx context.Context, r record) (factsUnread bool, err error) {
	if !r.in(stoppable...) {
		return false, nil
	}
	var named map[string][]string
	if action := s.cfg.Policy().action(r.Action); r.Follows && action != nil && action.Version() == r.PolicyVersion {
		if named, err = action.readNames(ctx, r); err != nil {
			s.cfg.Logger.Warn("cannot read the facts that name a request's deciders", "request", r.ID, "error", err)
		}
	}
	return err != nil, s.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
		if named != nil && r.in(stoppable...) && !jsonvalue.Same(named, r.Named) {
			r.Named = named
			requests.Put(tx, *r)
		}
		s.rejudge(tx, s.cfg.Policy(), r)
	})
}

// readNames reads r's unbound facts again, and returns whom its rule names by them.
func (a *Action) readNames(ctx context.Context, r record) (map[string][]string, error) {
	ctx, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	in, err := r.inputs()
	if err != nil {
		return nil, err
	}
	bound := map[string]json.RawMessage{}
	for _, f := range a.def.Facts {
		if !f.Unbound {
			bound[f.Name] = jsonvalue.Canonical(in.values.Facts[f.Name])
		}
	}
	if in, err = a.readFacts(ctx, in, bound); err != nil {
		return nil, err
	}
	needs := a.def.Rules[r.Rule-1].Approve
	named, err := a.compiled.Named(r.Rule, in.values)
	if err != nil { // as when nobody is on call
		named = make([][]string, len(needs))
	}
	return namedByExpression(needs, named), nil
}

func namedByExpression(needs []Need, named [][]string) map[string][]string {
	byExpression := map[string][]string{}
	for i, need := range needs {
		byExpression[need.From] = named[i]
	}
	return byExpression
}

// withLatestNames returns v with the people whom r's facts named when they were last read.
func (r record) withLatestNames(v verdict) verdict {
	v.Named = slices.Clone(v.Named)
	for i, need := range v.Approve {
		if latest, read := r.Named[need.From]; read {
			v.Named[i] = latest
		}
	}
	return v
}
