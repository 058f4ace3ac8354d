package approvals

import (
	"maps"
	"slices"
	"time"
)

// sweepGrantsAt is how many grants are given between two sweeps for those that are over.
const sweepGrantsAt = 1000

// replayGrants follows the grants that people gave, on the terms that the next policy offers.
type replayGrants struct {
	byThread map[string][]*pastGrant // newest first
	given    int
}

type pastGrant struct {
	id, action string
	givers     []string
	// real is the grant as it was given, and nil once that has ended. would is nil if the next
	// policy offers none.
	real, would *grant
	// asGiven is set if would is only a copy of real. It then covers all that real did.
	asGiven bool
}

// give takes the grant that the request would have offered instead, if that is known.
func (gs *replayGrants) give(e *auditEntry, source *unsettledRequest) {
	if e.Scope == nil {
		return
	}
	given := *e.Scope
	given.Rule = e.Rule
	g := &pastGrant{id: e.Request, action: e.Action, givers: e.Approvers, real: &given, would: new(given), asGiven: true}
	if source != nil && source.offerKnown && (source.changed || source.version != e.PolicyVersion) {
		if g.would, g.asGiven = source.offer, false; g.would != nil {
			g.would.Rule, g.would.Until = source.rule, e.Time.Add(g.would.view().For)
		}
	}
	gs.byThread[e.Thread] = slices.Insert(gs.byThread[e.Thread], 0, g)
	if gs.given++; gs.given%sweepGrantsAt == 0 {
		maps.DeleteFunc(gs.byThread, func(_ string, grants []*pastGrant) bool {
			return !slices.ContainsFunc(grants, func(g *pastGrant) bool { return g.serves(e.Time) })
		})
	}
}

// end lets a grant that only ran out go on, if the next policy gives it more time or more uses.
func (gs *replayGrants) end(e *auditEntry) {
	if g := gs.find(e.Thread, e.Request); g != nil && e.Scope != nil {
		if g.real = nil; e.Scope.end() != grantUsedUp && e.Scope.end() != grantTimedOut {
			g.would = nil
		}
	}
}

func (gs *replayGrants) find(thread, id string) *pastGrant {
	if i := slices.IndexFunc(gs.byThread[thread], func(g *pastGrant) bool { return g.id == id }); i >= 0 {
		return gs.byThread[thread][i]
	}
	return nil
}

func (gs *replayGrants) use(thread, id string) {
	if g := gs.find(thread, id); g != nil && g.would != nil {
		g.would.Used++
	}
}

// covering returns the ID of the grant that would cover a proposal, or "".
func (gs *replayGrants) covering(c course, past *pastProposal, v verdict) (id string) {
	if v.Grant == nil {
		return ""
	} else if c == happened {
		return past.Grant
	}
	for _, g := range gs.byThread[past.Thread] {
		if g.action != past.Action || !g.serves(past.Time) || !g.fits(past, v) {
			continue
		}
		if g.id == past.Grant {
			return g.id
		}
		ownRequest := slices.ContainsFunc(g.givers, func(name string) bool { return slices.Contains(past.Requesters, name) })
		if id == "" && !ownRequest && !g.failed(past, v) {
			id = g.id
		}
	}
	return id
}

func (g *pastGrant) serves(now time.Time) bool {
	return g.would != nil && g.would.Used < g.would.Times && now.Before(g.would.Until)
}

func (g *pastGrant) fits(past *pastProposal, v verdict) bool {
	return g.asGiven && g.id == past.Grant || g.would.Rule == v.Place && g.would.Resource == v.Resource
}

// failed reports whether g was there for a proposal and did not cover it. Its votes did not count then.
func (g *pastGrant) failed(past *pastProposal, v verdict) bool {
	return g.real != nil && past.Time.Before(g.real.Until) && g.real.Rule == past.Rule && g.real.Resource == v.Resource && past.Verdict != VerdictAllow
}
