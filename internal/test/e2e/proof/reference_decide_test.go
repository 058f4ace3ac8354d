package proof

import (
	"slices"
	"time"
)

// refusal returns why a decision does not count, or "".
func (m *reference) refusal(person string, r *request, choice string) string {
	requester := slices.Contains(r.requesters, person)
	stops := choice == "revoke" || r.ready() && (choice == "deny" || choice == "cancel")
	switch {
	case person == "":
		return "unknown_person"
	case r.staleByEdit && approves(choice):
		return "definition_changed"
	case r.state != "pending" && !stops && !m.endsSuggestion(r, choice) && (choice != "suggest" || !r.open()):
		return "already_settled"
	case choice == "revoke" && r.giver == "":
		return "no_grant"
	case requester && (choice == "cancel" || choice == "revoke"):
		return ""
	case choice == "cancel":
		return "not_requester"
	case requester:
		return "own_request"
	case stops && (m.decides(person, r) || m.holds(person, "leads")):
		return ""
	case !m.decides(person, r):
		return "lacks_role"
	case approves(choice) && !m.mayVote(person, r):
		return "already_voted"
	case choice == "grant" && !r.offersGrant():
		return "no_grant"
	}
	return ""
}

func (m *reference) endsSuggestion(r *request, choice string) bool {
	s := r.suggestion
	return choice == "deny" && s != nil && !s.taken && m.now < s.until
}

func approves(choice string) bool { return choice == "approve" || choice == "grant" }

// mayVote lets an approver confirm once an edit has made the votes enough.
func (m *reference) mayVote(person string, r *request) bool {
	return r.state == "pending" && m.decides(person, r) && (!slices.Contains(r.votes, person) || m.enough(r, r.votes))
}

func (m *reference) decide(person string, r *request, choice string) {
	if r.isPlan() {
		m.decidePlan(person, r, choice, r.parts())
		return
	}
	if why := m.refusal(person, r, choice); why != "" {
		m.audit("decision_refused", r.Ref, person, why)
		return
	}
	if m.endsSuggestion(r, choice) {
		m.audit("decision", r.Ref, person)
		r.suggestion.until = m.now
		return
	}
	m.apply(person, r, choice)
	m.advance(r)
}

// apply is for a decision that counts, on a single request or a step.
func (m *reference) apply(person string, r *request, choice string) {
	switch m.audit("decision", r.Ref, person); choice {
	case "cancel":
		m.settle(r, "cancelled", person)
	case "revoke":
		m.endGrant(r, person)
	case "deny", "suggest", "leave_out":
		m.settle(r, map[bool]string{true: "left_out", false: "denied"}[choice == "leave_out"], person)
		m.endGrants(person, func(g *request) bool { return r.action == pay && g.talk == r.talk && g.Payee == r.Payee })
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
			m.approve(r)
		}
	}
}

func (m *reference) grantFor(r *request) *request {
	for _, g := range slices.Backward(m.requests) {
		if r.offersGrant() && g.giver != "" && g.talk == r.talk && g.Payee == r.Payee && m.enough(r, []string{g.giver}) {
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
	m.eachOpen(m.keepTime)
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
		m.eachOpen(func(r *request) {
			if r.state == "held" {
				m.release(r)
			}
		})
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
