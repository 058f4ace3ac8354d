package approvals

import (
	"cmp"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// rejudge judges a request that has not begun under the current policy, with the facts and
// the time of its proposal. That can end it, or change whom it needs. It never starts it.
func (s *Service) rejudge(tx *store.Tx, p *Policy, r *record) {
	if r.isPlan() {
		s.eachStep(tx, r, func(step *record) { s.rejudge(tx, p, step) })
		return
	}
	if !r.in(stoppable...) {
		return
	}
	action, whyNot := p.current(tx, *r)
	if action == nil {
		s.move(tx, r, actionChanged, whyNot)
		return
	}
	in, err := r.inputs()
	if err != nil {
		return // the write reports a damaged record
	}
	dir, before := p.Directory.LastKnown(), *r
	situation := r.situation(tx, dir)
	situation.Now = r.Created // or a reload at night would end all that a rule allows only by day
	v := action.judge(in, situation)
	if action.Version() != r.PolicyVersion { // a limit may have changed
		r.Budgets = action.describeBudgets(r.Budgets, in, situation)
	}
	r.adopt(tx, action, v)
	if action.def.Alone && r.isStep() && !r.Place.Only {
		v.Deny = mustBeAlone
	}
	if v.Deny != "" {
		s.move(tx, r, ruleDenies, v.Deny)
		return
	}
	// A request with no card has nobody to ask. The check at its write finds out if it needs to.
	if r.gated() && !s.recount(tx, dir, r, r.withLatestNames(v)) && !v.needsApproval() && !r.Borrows {
		s.move(tx, r, actionChanged, "A rule allows this now, and too few of the people that it was put to can still decide it.")
		return
	}
	s.followWindow(tx, r, before.Window)
	s.saveRejudged(tx, r, before)
}

// adopt moves r to the action's version, so that later audit records name the policy in force.
func (r *record) adopt(tx *store.Tx, action *Action, v verdict) {
	if r.Rule = v.Place; action.Version() == r.PolicyVersion {
		return
	}
	r.ProposedUnder, r.PolicyVersion = cmp.Or(r.ProposedUnder, r.PolicyVersion), action.Version()
	if _, recorded := definitions.Get(tx, action.Version()); !recorded {
		auditDefinition(tx, action) // a decision does not hold the lock that recording it takes
	}
}

// recount gives r the terms of v, and drops the votes that no longer count. If an approved
// request is left with too few, it waits for people again. recount reports whether enough
// people could approve r, now or after an escalation.
func (s *Service) recount(tx *store.Tx, dir *identity.Directory, r *record, v verdict) (possible bool) {
	r.setTerms(tx, dir, v)
	counted, enough := r.countVotes(tx, dir, r.Votes)
	if r.keepVotes(counted); !enough && s.move(tx, r, quorumLost, "") {
		r.setTerms(tx, dir, v) // one that was redeemable gets its own expiry back
	}
	possible = r.findDeciders(tx, dir) || r.Escalation.planned() || dir.Unread(tx, dir.GroupsOf(anySeat(r.Needs).Roles))
	if !r.in(waiting) {
		return possible
	}
	switch reopening, _ := findMove(queued, quorumLost); {
	case enough:
		r.Reason = "Its approvals are now enough, but an edit starts nothing. A decider has to approve again to confirm."
	case !possible:
		r.Reason = "Too few people can approve this now. An admin can change the roles, or a requester can cancel it."
	case r.Cause == quorumLost:
		r.Reason = reopening.reason
	default:
		r.Reason = ""
	}
	r.NeedsConfirming = enough
	return possible
}

// saveRejudged redraws the card only if it would look different, since an edit can touch
// thousands of them.
func (s *Service) saveRejudged(tx *store.Tx, r *record, before record) {
	reopened := r.in(waiting) && !before.in(waiting)
	askAgain := reopened || r.NeedsConfirming && !before.NeedsConfirming
	switch {
	case r.phase() != before.phase(), !jsonvalue.Same(r.shownTerms(), before.shownTerms()):
		if r.in(waiting) {
			r.newDeciders = filter(names(r.Deciders), func(name string) bool {
				return askAgain || !slices.Contains(names(before.Deciders), name)
			})
		}
		if !reopened && !r.nextTimer().Equal(before.nextTimer()) {
			r.setTimer(tx)
		}
		name := event.Rejudged
		if reopened {
			name = event.Reopened
		}
		s.auditAndPublish(tx, r, name, OnRejudged)
		r.newDeciders = nil
	case r.PolicyVersion != before.PolicyVersion, r.Rule != before.Rule:
		entry := r.entry(event.Rejudged)
		entry.Needs = r.Needs
		audit(tx, entry)
		requests.Put(tx, *r)
	case !jsonvalue.Same(r.terms, before.terms):
		requests.Put(tx, *r)
	}
}

// shownTerms is the part of a card that judging a request again can change.
type shownTerms struct {
	Needs                    []Need
	Deciders                 []string
	Votes                    []Vote
	NeedsReason, NeedsSignIn bool
	Expires                  time.Time
	Escalation               Escalation
	Grant                    *grant
	Reason                   string
	Budgets                  []Total
	Window                   window
	RunAt                    time.Time
}

func (r record) shownTerms() shownTerms {
	return shownTerms{r.Needs, names(r.Deciders), r.Votes, r.NeedsReason, r.NeedsSignIn, r.Expires, r.Escalation, r.Grant, r.Reason, r.Budgets, r.Window, r.RunAt}
}
