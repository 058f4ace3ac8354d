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
	for _, r := range m.requests {
		switch {
		case !r.open():
		case kind == ofEffect:
			r.staleByEdit = true
			m.settle(r, "stale", "")
		default:
			m.rejudge(r, kind != ofRoles)
		}
	}
}

// rejudge never starts a request, even if its votes are now enough.
func (m *reference) rejudge(r *request, newVersion bool) {
	if r.Amount > medium {
		r.quorum = m.largeQuorum()
	}
	deciders, votes := m.counted(r, m.roles["finance"]), m.counted(r, r.votes)
	changed := newVersion || !slices.Equal(deciders, r.deciders) || len(votes) < len(r.votes)
	r.deciders, r.votes = deciders, votes
	switch {
	case r.state == "held" && !m.enough(r, votes):
		r.state = "pending"
		if m.audit("reopened", r.Ref); m.now >= r.created+expiry {
			m.settle(r, "expired", "")
		}
	case changed:
		m.audit("rejudged", r.Ref)
	}
}
