package proof

import "slices"

// An edit is a kind of change to the configuration.
type edit string

const (
	ofWording edit = "wording"
	ofRules   edit = "rules" // the quorum for a large payment goes from 2 to 3, or back
	ofEffect  edit = "effect"
	ofRoles   edit = "roles"
)

func (m *reference) largeQuorum() int { return 2 + m.edits[ofRules]%2 }

func (m *reference) reload(kind edit) {
	m.edits[kind]++
	m.endGrants("", func(g *request) bool { return kind == ofRules || kind == ofEffect || !m.holds(g.giver, "finance") })
	m.eachOpen(func(r *request) {
		if kind == ofEffect { // of the arguments, which all actions share
			r.staleByEdit = true
			m.settle(r, "stale", "")
		} else {
			m.rejudge(r, kind != ofRoles && r.action == pay)
		}
	})
	m.eachOpen(m.keepTime) // one that waits for people again may be past its expiry
}

// rejudge never starts a request, even if its votes are now enough.
func (m *reference) rejudge(r *request, newVersion bool) {
	if r.action == pay && r.Amount > medium {
		r.quorum = m.largeQuorum()
	}
	deciders, votes := m.counted(r, people), m.counted(r, r.votes)
	changed := !slices.Equal(deciders, r.deciders) || len(votes) < len(r.votes)
	r.deciders, r.votes = deciders, votes
	switch {
	case r.ready() && !m.enough(r, votes):
		r.state = "pending"
		m.audit("reopened", r.Ref)
	case newVersion, changed && r.quorum > 0:
		m.audit("rejudged", r.Ref)
	}
}
