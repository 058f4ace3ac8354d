package approvals

import (
	"cmp"
	"slices"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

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
