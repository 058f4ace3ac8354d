package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// pastAllowed lets not_before be a moment ago. Any earlier is a mistake, such as last year's date.
const pastAllowed = 5 * time.Minute

// assessPlan is assess for a plan. Each step is judged as if those before it had been proposed.
func (p *Proposal) assessPlan(tx *store.Tx, origin Origin, read tracer) (plan record, verdict Verdict) {
	plan = p.recordFrom(tx, origin, read)
	if plan.Reason = cmp.Or(origin.Barred, p.refusal); plan.Reason != "" {
		return plan, VerdictInvalid
	}
	var accepted []*record
	var reasons []string
	for _, step := range p.steps {
		r, v := step.assessOne(tx, origin, read, accepted)
		r.assessed.Verdict = v
		if plan.steps = append(plan.steps, &r); v.accepts() {
			accepted = append(accepted, &r)
		} else {
			reasons, verdict = append(reasons, stepReason(r.Place.Number, r.Action, r.Reason)), cmp.Or(verdict, v)
		}
	}
	if len(reasons) > 0 {
		plan.Reason = refusedWhole(reasons)
		return plan, verdict
	}
	plan.setPlanTerms(tx, p.policy)
	if plan.Reason = cmp.Or(plan.limitReached(tx, p.policy, nil), plan.timingProblem(tx.Now())); plan.Reason != "" {
		return plan, VerdictBlocked
	}
	if plan.gated() || plan.NotBefore.After(tx.Now()) {
		if plan.Reason = plan.tooManyOpen(tx, p.policy); plan.Reason != "" {
			return plan, VerdictBlocked
		}
	}
	if plan.gated() {
		return plan, VerdictApprove
	}
	return plan, VerdictAllow
}

// setPlanTerms gives a new plan the terms that follow from those of its steps.
func (r *record) setPlanTerms(tx *store.Tx, p *Policy) {
	gated := filter(r.steps, func(step *record) bool { return step.gated() })
	r.Reach.Quiet = len(gated) > 0
	for _, step := range gated {
		r.Reach = Reach{union(r.Reach.Channels, step.Reach.Channels), r.Reach.Direct || step.Reach.Direct, r.Reach.Quiet && step.Reach.Quiet}
		r.RemindAt, step.RemindAt = append(r.RemindAt, step.RemindAt...), nil // people are reminded of the plan
	}
	slices.SortFunc(r.RemindAt, time.Time.Compare)
	r.RemindAt = slices.CompactFunc(r.RemindAt, time.Time.Equal)
	for _, step := range r.steps {
		step.Borrows = len(gated) > 0 && !step.gated()
	}
	r.shareTerms(tx, p.Directory)
	r.gatherTerms()
	r.Card = summarize(r.steps)
}

// timingProblem returns why a new plan could never run when it says, or "".
func (r record) timingProblem(now time.Time) string {
	const layout = time.RFC3339
	// Otherwise an approval would last longer in a plan than its rule lets it.
	latest := cmp.Or(r.Shared.Expires, now.Add(policy.DefaultExpiry))
	switch {
	case r.NotBefore.IsZero():
	case r.NotBefore.Before(now.Add(-pastAllowed)):
		return fmt.Sprintf("not_before is in the past: it is now %s. Leave it out to run at once.", now.UTC().Format(layout))
	case r.NotBefore.After(latest):
		return fmt.Sprintf("not_before is too far ahead: this plan would expire at %s. Propose it nearer the time.", latest.UTC().Format(layout))
	}
	for i, item := range r.items() {
		if _, _, found := nextRun(item, now); !found {
			return fmt.Sprintf("The steps of item %d may run only in windows that are never open at the same time. Give them items of their own.", i+1)
		}
	}
	return ""
}

// storePlan stores a plan that was accepted, and its steps.
func (s *Service) storePlan(tx *store.Tx, r *record) {
	for _, item := range r.items() {
		var ids []string
		for _, step := range item {
			place := *step.Place // the proposal's own stays as it is, since a transaction may run again
			step.ID, place.Plan = s.cfg.Store.NewID(), r.ID
			step.Place, ids = &place, append(ids, step.ID)
			if !r.gated() { // so that one behind an unknown outcome does not wait for ever
				step.Expires = later(tx.Now(), r.NotBefore).Add(holdAllowed)
			}
		}
		r.Items = append(r.Items, ids)
	}
	name, why := event.Allowed, noStepWaits
	if r.gated() {
		name, why = event.Proposed, ruleAsks
	}
	r.reserve(tx)
	s.move(tx, r, why, "")
	entry := r.proposalEntry(name)
	entry.Arguments, entry.Facts, entry.Items = nil, nil, r.Items // each step's record has its own
	audit(tx, entry)
	for _, step := range r.steps {
		s.storeRequest(tx, step)
	}
	s.updatePlan(tx, r, OnProposal)
}
