package approvals

import (
	"cmp"
	"time"
)

// Records written in store format 1 lack some fields. They are never rewritten for that:
// these methods work out what is missing.

// mayRunUnmarked is true of an approved write to a ledger from format 1, which did not
// record that such a write had begun. Only the ledger can say that it has not.
func (r record) mayRunUnmarked() bool { return r.ApprovedAt.IsZero() && r.writes() && !r.Remote }

func (r record) approvedAt() time.Time {
	if r.ApprovedAt.IsZero() && r.gated() && len(r.Votes) > 0 {
		return r.Votes[len(r.Votes)-1].Time
	}
	return cmp.Or(r.ApprovedAt, r.Created)
}

func (r record) delay() delay {
	if r.Delay == "" && r.Reason == delayWording[approversUnconfirmed].waiting {
		return approversUnconfirmed
	}
	return cmp.Or(r.Delay, targetAway)
}

// lacksSignInLimit is true until r has been judged again, which fills the limit in.
func (t terms) lacksSignInLimit() bool { return t.NeedsSignIn && t.SignInWithin == 0 }

// signInLimit falls back to a strict one if the rule that had the limit is gone.
func (t terms) signInLimit() time.Duration {
	return cmp.Or(time.Duration(t.SignInWithin)*time.Millisecond, time.Minute)
}

func (g *grant) end() grantEnd {
	switch {
	case g.End != "" || g.Ended == "":
		return g.End
	case g.Used >= g.Times:
		return grantUsedUp
	}
	return grantRevoked // any other end has the same effect
}

// grantBasis returns the policy version and the rule under which r's grant was given.
func (r record) grantBasis() (version string, rule int) {
	return cmp.Or(r.Grant.PolicyVersion, r.ProposedUnder, r.PolicyVersion), cmp.Or(r.Grant.Rule, r.Rule)
}
