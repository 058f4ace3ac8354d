package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/store"
)

// updatePlan advances every item, and brings the plan in line with its steps. tx must hold the
// plan's locks. It publishes what, if that is set, and otherwise only a change.
func (s *Service) updatePlan(tx *store.Tx, r *record, what Event) {
	for _, step := range r.shareTerms(tx, s.cfg.Policy().Directory) {
		requests.Put(tx, *step)
	}
	for _, item := range r.items() {
		s.advanceItem(tx, item)
	}
	s.followSteps(tx, r, what)
}

// followSteps gives a plan the state and the terms that follow from its steps. It changes no
// step, and needs only the thread's lock.
func (s *Service) followSteps(tx *store.Tx, r *record, what Event) {
	*r = r.withSteps(tx)
	before := *r
	r.gatherProgress()
	switch {
	case r.State.Settled():
	case len(r.Plan.OpenItems) == 0:
		state, reason := r.planOutcome()
		r.Closing = r.planClosing()
		r.setPlanTimer(tx, r.OfferUntil)
		s.move(tx, r, stepsEnded(state), reason)
		return
	case slices.ContainsFunc(r.steps, inPhase(waiting)):
		s.move(tx, r, stepWaits, "")
		r.gatherTerms()
	default:
		s.move(tx, r, noStepWaits, "")
		r.Reason = r.whyNotMoving()
	}
	r.setPlanTimer(tx, r.nextPlanTimer())
	if what = cmp.Or(what, r.newsSince(before)); what == OnEscalation {
		r.Reminders++
	}
	if what == "" {
		requests.Put(tx, *r)
		return
	}
	s.publish(tx, r, what)
	r.newDeciders = nil
}

func (r *record) gatherProgress() {
	p := planProgress{Timers: r.Plan.Timers}
	var approvers []string
	r.OfferUntil, r.RunAt = time.Time{}, time.Time{}
	for _, step := range r.steps {
		p.Revisions, approvers = p.Revisions+step.Revision, union(approvers, step.approvers())
		if isUnfinished(step) {
			p.OpenItems = union(p.OpenItems, []int{step.Place.Item})
		}
		if step.offer() == Undo {
			r.OfferUntil = earlier(r.OfferUntil, step.OfferUntil)
		}
		if step.in(waiting, scheduled) {
			r.RunAt = earlier(r.RunAt, step.RunAt)
		}
		p.Held, p.Ready = p.Held || step.in(held), p.Ready || step.in(ready...)
		p.ActionChanged, p.SetAside = p.ActionChanged || step.Cause == actionChanged, p.SetAside || step.Cause == keptCrashing
	}
	p.Scheduled = slices.ContainsFunc(r.steps, inPhase(scheduled)) && !slices.ContainsFunc(r.steps, inPhase(waiting, queued, held, running))
	r.Plan, r.Card = p, summarize(r.steps)
	r.keepVotes(filter(r.Votes, func(v Vote) bool { return slices.Contains(approvers, v.Person) }))
}

// newsSince returns the event that says how r has changed, or "" if it has not.
func (r *record) newsSince(before record) Event {
	askAgain := r.phase() != before.phase() || r.NeedsConfirming && !before.NeedsConfirming
	if r.in(waiting) {
		r.newDeciders = filter(names(r.Deciders), func(name string) bool { return askAgain || !slices.Contains(names(before.Deciders), name) })
	}
	switch {
	case r.Escalation.Done && !before.Escalation.Done:
		return OnEscalation
	case len(r.newDeciders) > 0:
		return OnRejudged
	case r.Plan.Held && !before.Plan.Held:
		return OnHold
	case r.Plan.Revisions != before.Plan.Revisions, r.phase() != before.phase(), !jsonvalue.Same(r.shownTerms(), before.shownTerms()):
		return OnProgress
	}
	return ""
}

// whyNotMoving explains a plan that is approved and has a step that cannot go on.
func (r record) whyNotMoving() string {
	if i := slices.IndexFunc(r.steps, inPhase(unknown)); i >= 0 {
		return fmt.Sprintf("Step %d may or may not have been applied. The rest of its item waits until someone records what happened.", i+1)
	}
	if i := slices.IndexFunc(r.steps, func(step *record) bool { return step.in(held) || step.in(queued, running) && step.Delay != "" }); i >= 0 {
		return stepReason(i+1, r.steps[i].Action, r.steps[i].Reason)
	}
	return ""
}

// planClosing returns the no that ended a plan or part of it. One that came too late for every
// step ended nothing, and one to a single step was not noted on the plan.
func (r record) planClosing() *Vote {
	if i := slices.IndexFunc(r.steps, inPhase(phase(Denied), phase(Cancelled))); i >= 0 {
		return cmp.Or(r.Closing, r.steps[i].Closing)
	}
	if slices.ContainsFunc(r.steps, inPhase(phase(LeftOut))) {
		return r.Closing
	}
	return nil
}

// planOutcome returns how a plan has ended. If none of it was applied, it ends as its most telling step did.
func (r record) planOutcome() (State, string) {
	applied := len(filter(r.steps, inPhase(phase(Applied))))
	switch {
	case applied == len(r.steps):
		return Applied, ""
	case applied > 0:
		return Partial, fmt.Sprintf("%d of its %d steps were applied.", applied, len(r.steps))
	}
	for _, state := range []State{Denied, Cancelled, Undeliverable, Expired, Failed, Refused, Stale} {
		switch steps := filter(r.steps, inPhase(phase(state))); {
		case len(steps) == 0:
		case steps[0].Reason == "" || len(steps) == len(r.steps) && !slices.ContainsFunc(steps, func(step *record) bool { return step.Reason != steps[0].Reason }):
			return state, steps[0].Reason
		default:
			return state, stepReason(steps[0].Place.Number, steps[0].Action, steps[0].Reason)
		}
	}
	return Denied, "All that it would have done was left out."
}
