package proof

import "slices"

// judge gives r the terms of its rule, and reports whether policy accepts it. earlier are the
// steps before it.
func (m *reference) judge(r *request, earlier []*request) bool {
	spent := 0
	for _, o := range m.requests {
		for _, o := range o.parts() {
			if o.action == pay && (o.open() || o.state == "applied" && m.now < o.applied+budgetWindow) {
				spent++
			}
		}
	}
	spent += len(those(earlier, func(o *request) bool { return o.action == pay }))
	r.roles, r.inWindow = []string{"finance"}, r.action == wired && r.Amount > small
	switch {
	case m.paused, r.Amount > large, frozen(r.version):
		return false
	case r.inWindow && r.Amount > medium:
		r.quorum = 2
	case r.inWindow:
		r.quorum, r.roles = 1, []string{"leads"}
	case r.Amount > medium:
		r.quorum = m.largeQuorum()
	case r.Amount > small || r.action == pay && spent >= budgetLimit:
		r.quorum = 1
	}
	r.deciders = m.counted(r, people)
	return m.enough(r, people)
}

func (m *reference) full(t *talk) bool {
	return m.count(func(o *request) bool { return o.talk == t && o.open() }) >= maxOpen
}

func (m *reference) propose(r *request) (accepted bool) {
	if !m.judge(r, nil) || r.quorum > 0 && m.grantFor(r) == nil && m.full(r.talk) {
		m.audit("proposal_refused", r.Ref)
		return false
	}
	m.requests = append(m.requests, r)
	switch grant := m.grantFor(r); {
	case grant != nil:
		r.votes = []string{grant.giver}
		if grant.grantUsed++; grant.grantUsed == grantUses {
			m.endGrant(grant, "")
		}
		fallthrough
	case r.quorum == 0:
		m.audit("allowed", r.Ref)
		m.approve(r)
		m.advance(r)
	default:
		r.state = "pending"
		m.audit("proposed", r.Ref)
	}
	return true
}

var people = []string{"finance1", "finance2", "lead1", "support1", "support2"}

// counted returns, in order, those of voters who may approve r.
func (m *reference) counted(r *request, voters []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(voters)), func(p string) bool { return !m.decides(p, r) || slices.Contains(r.requesters, p) })
}

func (m *reference) enough(r *request, voters []string) bool {
	return len(m.counted(r, voters)) >= r.quorum
}
