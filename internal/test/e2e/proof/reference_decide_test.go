package proof

import (
	"slices"
	"time"
)

// refusal returns why a decision does not count, or "".
func (m *reference) refusal(person string, r *request, choice string) string {
	requester := slices.Contains(r.requesters, person)
	stops := choice == "revoke" || r.state == "held" && (choice == "deny" || choice == "cancel")
	switch {
	case person == "":
		return "unknown_person"
	case r.staleByEdit && (choice == "approve" || choice == "grant"):
		return "definition_changed"
	case r.state != "pending" && !stops:
		return "already_settled"
	case choice == "revoke" && r.giver == "":
		return "no_grant"
	case requester && (choice == "cancel" || choice == "revoke"):
		return ""
	case choice == "cancel":
		return "not_requester"
	case requester:
		return "own_request"
	case stops && (m.holds(person, "finance") || m.holds(person, "leads")):
		return ""
	case !m.holds(person, "finance"):
		return "lacks_role"
	case choice != "deny" && slices.Contains(r.votes, person) && !m.enough(r, r.votes):
		return "already_voted"
	case choice == "grant" && r.quorum != 1:
		return "no_grant"
	}
	return ""
}

func (m *reference) decide(person string, r *request, choice string) {
	if why := m.refusal(person, r, choice); why != "" {
		m.audit("decision_refused", r.Ref, person, why)
		return
	}
	switch m.audit("decision", r.Ref, person); choice {
	case "cancel":
		m.settle(r, "cancelled", person)
	case "revoke":
		m.endGrant(r, person)
	case "deny":
		m.settle(r, "denied", person)
		m.endGrants(person, func(g *request) bool { return g.talk == r.talk && g.Payee == r.Payee })
	case "grant":
		if !r.gaveGrant {
			r.giver, r.gaveGrant, r.grantGiven = person, true, m.now
			m.audit("grant_given", r.Ref)
		}
		fallthrough
	default:
		if !slices.Contains(r.votes, person) {
			r.votes = append(r.votes, person)
		}
		if m.enough(r, r.votes) {
			r.approved = m.now
			m.execute(r)
		}
	}
}

func (m *reference) grantFor(r *request) *request {
	for _, g := range slices.Backward(m.requests) {
		if r.quorum == 1 && g.giver != "" && g.talk == r.talk && g.Payee == r.Payee && m.enough(r, []string{g.giver}) {
			return g
		}
	}
	return nil
}

func (m *reference) endGrant(g *request, person string) {
	g.giver = ""
	m.audit("grant_ended", g.Ref, person)
}

func (m *reference) endGrants(person string, match func(*request) bool) {
	for _, g := range m.requests {
		if g.giver != "" && match(g) {
			m.endGrant(g, person)
		}
	}
}

func (m *reference) jump(d time.Duration) {
	m.now += d
	m.endGrants("", func(g *request) bool { return m.now >= g.grantGiven+grantLife })
	for _, t := range m.talks {
		if t.live && m.now >= t.active+idleEnd {
			t.live = false
			m.audit("session_ended")
		}
	}
	for _, r := range m.requests {
		if r.open() && m.now >= r.created+expiry && (r.state == "pending" || m.now >= r.approved+time.Hour) {
			m.settle(r, "expired", "")
		}
	}
}

func (m *reference) order(person string, pause bool) {
	switch {
	case person == "":
		m.audit("order_refused", "unknown_person")
	case !m.holds(person, "leads"):
		m.audit("order_refused", person, "lacks_role")
	case pause == m.paused:
	case pause:
		m.paused = true
		m.audit("paused", person)
	default:
		m.paused = false
		m.audit("resumed", person)
		for _, r := range m.requests {
			if r.state == "held" {
				m.audit("released", r.Ref)
				m.execute(r)
			}
		}
	}
}

func (m *reference) invite(person string, t *talk, guest string) {
	if !m.leads(person, t) || !m.holds(guest, "support") || guest == t.owner || slices.Contains(t.invited, guest) {
		m.audit("message_refused", person)
		return
	}
	t.invited = append(t.invited, guest)
	m.audit("control", person)
}

func (m *reference) end(person string, t *talk) {
	if t.owner == "" || !m.standing(person, t) {
		m.audit("message_refused", person)
		return
	}
	if m.audit("control", person); t.live {
		t.live = false
		m.audit("session_ended")
	}
}
