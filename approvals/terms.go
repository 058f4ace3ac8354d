package approvals

import (
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// An Escalation opens a request to more roles if it waits too long.
type Escalation struct {
	At   time.Time `json:"at"`
	To   []string  `json:"to"`
	Done bool      `json:"done,omitzero"`
}

func (e Escalation) planned() bool { return len(e.To) > 0 && !e.Done }

func (e Escalation) applyTo(needs []Need) []Need {
	if !e.Done {
		return needs
	}
	return mapSlice(needs, func(n Need) Need {
		n.Roles = union(n.Roles, e.To)
		return n
	})
}

// escalate reports whether enough people could now approve.
func (r *record) escalate(tx *store.Tx, dir *identity.Directory) bool {
	r.Escalation.At, r.Escalation.Done = tx.Now(), true
	r.Needs = r.Escalation.applyTo(r.Needs)
	return r.findDeciders(tx, dir)
}

// setTerms gives r what the rule of v asks of its approvers. If that rule now allows r
// outright, r keeps the terms that it has: it was put to people, so a person decides it.
func (r *record) setTerms(tx *store.Tx, dir *identity.Directory, v verdict) {
	if !r.isStep() { // a plan offers no grant
		r.setGrantOffer(v.offer())
	}
	if !v.needsApproval() {
		return
	}
	if !r.Escalation.Done || !slices.Equal(r.Escalation.To, v.EscalateTo) {
		r.Escalation = Escalation{}
		if len(v.EscalateTo) > 0 {
			r.Escalation = Escalation{At: r.Created.Add(v.EscalateAfter), To: v.EscalateTo}
		}
	}
	r.setConditions(tx, dir, v)
	if !r.in(redeemable) { // which has the deadline for redeeming it instead
		r.Expires = r.Created.Add(v.Expires)
	}
	if r.in(proposed) {
		r.Follows = v.Follows // its job starts once it has an ID
	} else if v.Follows {
		r.followDeciders(tx)
	}
}

// setConditions sets the part of the terms by which votes are counted.
func (t *terms) setConditions(tx *store.Tx, dir *identity.Directory, v verdict) {
	t.Needs = t.Escalation.applyTo(v.needs(tx, dir))
	t.NeedsReason, t.NeedsSignIn, t.SignInWithin = v.NeedsReason, v.SignIn > 0, v.SignIn.Milliseconds()
	t.Window, t.Borrows = storedWindow(v.Window), false
}

// unmetCondition returns why an approval does not meet the terms, or "".
func (t terms) unmetCondition(v Vote) Refusal {
	switch {
	case t.NeedsSignIn && v.Time.Sub(v.SignedIn).Abs() > t.signInLimit():
		return SignInRequired
	case t.NeedsReason && strings.TrimSpace(v.Reason) == "":
		return ReasonRequired
	}
	return ""
}
