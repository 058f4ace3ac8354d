package proof

import (
	"slices"
	"time"
)

// nothingApplied stands for each state in which a plan can end without any effect.
const nothingApplied = "nothing_applied"

func (r *request) isPlan() bool { return r.action == planAction }

// parts returns the steps of a plan, or else r itself.
func (r *request) parts() []*request {
	if r.isPlan() {
		return slices.Concat(r.items...)
	}
	return []*request{r}
}

func (m *reference) proposePlan(plan *request) {
	var accepted []*request
	for _, step := range plan.parts() {
		if !m.judge(step, accepted) {
			m.audit("proposal_refused", step.Ref)
		} else if accepted = append(accepted, step); step.quorum > 0 {
			plan.roles = append(plan.roles, step.roles...)
		}
	}
	asks, waits := len(plan.roles) > 0, plan.notBefore > m.now
	if len(accepted) < len(plan.parts()) || asks && plan.notBefore > plan.expires || (asks || waits) && m.full(plan.talk) {
		m.audit("proposal_refused", plan.Ref)
		return
	}
	event := map[bool]string{true: "proposed", false: "allowed"}[asks]
	for _, step := range accepted {
		switch m.audit(event, step.Ref); {
		case !asks:
			step.expires = max(m.now, plan.notBefore) + 24*time.Hour
			m.approve(step)
		case step.quorum == 0: // it waits for any one of the plan's deciders
			step.quorum, step.roles = 1, plan.roles
			step.deciders = m.counted(step, people)
			fallthrough
		default:
			step.state = "pending"
		}
	}
	m.audit(event, plan.Ref)
	plan.state, m.requests = "pending", append(m.requests, plan)
	m.advance(plan)
}

// follow gives a plan the state that its steps make.
func (m *reference) follow(plan *request) {
	steps := plan.parts()
	switch applied := those(steps, func(r *request) bool { return r.state == "applied" }); {
	case slices.ContainsFunc(steps, isPending):
		plan.state = "pending"
	case slices.ContainsFunc(steps, (*request).open):
		plan.state = "approved"
	case len(applied) == len(steps):
		m.settle(plan, "applied", "")
	case len(applied) > 0:
		m.settle(plan, "partial", "")
	default:
		m.settle(plan, nothingApplied, "")
	}
}

// decidePlan passes a decision on to those of steps that it can still change.
func (m *reference) decidePlan(person string, plan *request, choice string, steps []*request) {
	steps = those(steps, func(r *request) bool { return r.open() && (!approves(choice) || m.mayVote(person, r)) })
	if why := m.planRefusal(person, plan, choice, len(steps)); why != "" {
		m.audit("decision_refused", plan.Ref, person, why)
		return
	}
	m.audit("decision", plan.Ref, person)
	for _, step := range steps {
		m.apply(person, step, choice)
	}
	m.advance(plan)
}

func (m *reference) planRefusal(person string, plan *request, choice string, steps int) string {
	requester := slices.Contains(plan.requesters, person)
	switch {
	case person == "":
		return "unknown_person"
	case choice == "revoke":
		return "no_grant"
	case !plan.open(), approves(choice) && plan.ready():
		return "already_settled"
	case choice == "cancel" && requester:
		return ""
	case choice == "cancel":
		return "not_requester"
	case requester:
		return "own_request"
	case !m.decides(person, plan) && (approves(choice) || !slices.ContainsFunc(plan.parts(), (*request).ready) || !m.holds(person, "leads")):
		return "lacks_role"
	case steps == 0 && approves(choice):
		return "already_voted"
	case steps == 0:
		return "already_settled"
	case choice == "grant":
		return "no_grant"
	}
	return ""
}

// A suggestion is on offer until someone accepts it, or its request would have expired.
type suggestion struct {
	values      *ask
	person      string
	made, until time.Duration
	effectEdits int
	taken       bool
}

func (m *reference) suggest(person string, r *request, values *ask) {
	if m.refusal(person, r, "suggest") == "" {
		r.suggestion = &suggestion{values: values, person: person, made: m.now, until: r.deadline(), effectEdits: m.edits[ofEffect]}
	}
	m.decide(person, r, "suggest")
}

func (m *reference) accept(person string, r *request) {
	switch s := r.suggestion; {
	case person == "":
		m.audit("decision_refused", r.Ref, "unknown_person")
	case s == nil || s.taken || m.now >= s.until:
		m.audit("decision_refused", r.Ref, person, "not_offered")
	case !slices.Contains(r.requesters, person):
		m.audit("decision_refused", r.Ref, person, "not_requester")
	case !m.standing(person, r.talk):
		m.audit("proposal_refused", s.values.Ref)
		m.audit("decision_refused", r.Ref, person, "not_proposed")
	default:
		next := m.newRequest(s.values, r.talk, r.requesters)
		if next.suggested, s.taken = r.suggested+1, m.propose(next); !s.taken {
			m.audit("decision_refused", r.Ref, person, "not_proposed")
			return
		}
		m.audit("decision", r.Ref, person)
		asSeen := next.version == r.version && s.effectEdits == m.edits[ofEffect]
		if asSeen && m.now < s.made+expiry && m.mayVote(s.person, next) {
			m.decide(s.person, next, "approve")
		}
	}
}
