package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/identity"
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

// shareTerms works out the terms that hold for all steps, and returns the steps that this changed.
func (r *record) shareTerms(tx *store.Tx, dir *identity.Directory) (changed []*record) {
	var shared sharedTerms
	for _, step := range r.steps {
		if step.gated() && !step.Borrows {
			shared = sharedTerms{anySeat(append(slices.Clip(step.Needs), shared.Seats)), earlier(shared.Expires, step.Expires)}
		}
	}
	r.Shared = shared
	for _, step := range r.steps {
		borrowed := []Need{{Roles: shared.Seats.Roles, People: shared.Seats.People, Count: 1}}
		borrows := step.Borrows && step.in(proposed, waiting) && !sameNeeds(step.Needs, borrowed)
		if borrows {
			step.Needs = borrowed
			step.findDeciders(tx, dir.LastKnown())
		}
		if borrows || !step.Shared.Expires.Equal(shared.Expires) || !sameNeed(step.Shared.Seats, shared.Seats) {
			step.Shared, changed = shared, append(changed, step)
		}
	}
	return changed
}

func sameNeed(a, b Need) bool {
	return a.Count == b.Count && slices.Equal(a.Roles, b.Roles) && slices.Equal(a.People, b.People)
}

func sameNeeds(a, b []Need) bool { return slices.EqualFunc(a, b, sameNeed) }

// gatherTerms gives a plan the needs of the steps that wait for people, and the strictest of
// their conditions. Once none waits, it keeps the terms that it had.
func (r *record) gatherTerms() {
	open := filter(r.steps, func(step *record) bool { return step.in(proposed, waiting) && step.gated() })
	if len(open) == 0 {
		return
	}
	if own := filter(open, func(step *record) bool { return !step.Borrows }); len(own) > 0 {
		open = own // whoever decides those decides the rest too
	}
	r.terms = terms{NotBefore: r.NotBefore, Shared: r.Shared, Expires: r.Shared.Expires}
	r.Reason = ""
	for _, step := range open {
		for _, need := range step.Needs {
			r.addNeed(need)
		}
		for _, person := range step.Deciders {
			if !slices.ContainsFunc(r.Deciders, func(p identity.Person) bool { return p.Name == person.Name }) {
				r.Deciders = append(r.Deciders, person)
			}
		}
		if e := step.Escalation; e.Done && !r.Escalation.Done {
			r.Escalation = e
		} else if len(e.To) > 0 && e.Done == r.Escalation.Done {
			r.Escalation = Escalation{earlier(r.Escalation.At, e.At), union(r.Escalation.To, e.To), e.Done}
		}
		r.NeedsConfirming, r.Reason = r.NeedsConfirming || step.NeedsConfirming, cmp.Or(r.Reason, step.Reason)
	}
	for _, step := range filter(r.steps, func(step *record) bool { return step.in(proposed) || isUnfinished(step) }) {
		if r.NeedsReason = r.NeedsReason || step.NeedsReason; step.NeedsSignIn {
			r.NeedsSignIn, r.SignInWithin = true, min(cmp.Or(r.SignInWithin, step.SignInWithin), step.SignInWithin)
		}
	}
}

// addNeed keeps the largest of the needs that the same people fill.
func (r *record) addNeed(need Need) {
	i := slices.IndexFunc(r.Needs, func(n Need) bool { n.Count = need.Count; return sameNeed(n, need) })
	if i < 0 {
		r.Needs = append(r.Needs, need)
	} else {
		r.Needs[i].Count = max(r.Needs[i].Count, need.Count)
	}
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
	p := planProgress{Timer: r.Plan.Timer}
	var approvers []string
	r.OfferUntil, r.RunAt = time.Time{}, time.Time{}
	for _, step := range r.steps {
		p.Revisions, approvers = p.Revisions+step.Revision, union(approvers, step.approvers())
		if isUnfinished(step) {
			p.OpenItems = union(p.OpenItems, []int{step.Place.Item})
		}
		if step.State == LeftOut {
			p.LeftOut++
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
	if p.LeftOut != r.Plan.LeftOut {
		r.Card = summarize(r.steps)
	}
	r.Plan = p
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

// A plan has one timer for itself and all its steps.
func (r record) nextPlanTimer() (due time.Time) {
	for _, step := range r.steps {
		due = earlier(due, step.nextTimer())
	}
	if r.in(waiting) && len(r.RemindAt) > 0 {
		due = earlier(due, r.RemindAt[0])
	}
	return due
}

// setPlanTimer does nothing if a timer is due by then anyway. The caller stores r.
func (r *record) setPlanTimer(tx *store.Tx, due time.Time) {
	if !due.IsZero() && (r.Plan.Timer.IsZero() || due.Before(r.Plan.Timer)) {
		r.Plan.Timer = due
		timers.At(tx, due, requestJob{r.ID})
	}
}
