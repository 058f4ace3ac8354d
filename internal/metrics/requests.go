package metrics

import (
	"slices"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
)

// otherAction stands for any that this process never had. An agent can propose any name.
const otherAction = "(other)"

var (
	timedChoices = []approvals.Choice{approvals.Approve, approvals.ApproveAndGrant, approvals.Deny, approvals.Suggest, approvals.LeaveOut}
	outcomes     = []approvals.State{
		approvals.Applied, approvals.Denied, approvals.Expired, approvals.Cancelled, approvals.Undeliverable,
		approvals.Refused, approvals.Stale, approvals.Failed, approvals.Unknown, approvals.Redeemed, approvals.LeftOut, approvals.Skipped,
	}
	planOutcomes = []approvals.State{
		approvals.Applied, approvals.Partial, approvals.Denied, approvals.Expired, approvals.Cancelled, approvals.Undeliverable,
		approvals.Refused, approvals.Stale, approvals.Failed,
	}
)

type actionNames struct{ known sync.Map }

func (a *actionNames) label(name string) string {
	if _, known := a.known.Load(name); known {
		return name
	}
	return otherAction
}

// WatchActions gives each action its series.
func (m *Metrics) WatchActions(actions []*approvals.Action) {
	names := []string{otherAction}
	for _, action := range actions {
		names = append(names, action.Name())
	}
	for _, name := range names {
		m.actions.known.Store(name, true)
		for _, outcome := range outcomes {
			m.outcomes.WithLabelValues(name, string(outcome))
		}
	}
}

// An Event is the part of an audit record that holds no text of a person's, an agent's
// or a back end's.
type Event struct {
	Time    time.Time        `json:"time"`
	Name    event.Name       `json:"event"`
	Thread  string           `json:"thread"`
	Session string           `json:"session"`
	Request string           `json:"request"`
	Action  string           `json:"action"`
	Person  string           `json:"person"`
	Choice  approvals.Choice `json:"choice"`
	Refusal string           `json:"refusal"`
	Route   string           `json:"route"`
	// Plan is set for a step, and CarriedFrom for an approval that was made as a suggestion.
	Plan        string `json:"plan"`
	CarriedFrom string `json:"carried_from"`
}

// Count takes a committed event, and returns it without an action that the agent made up.
//
// The log tells of a plan and of each of its steps. Outcomes are counted by step, since those
// are what runs, and decisions by plan, since that is what a person answers.
func (m *Metrics) Count(e Event) Event {
	action, outcome := m.actions.label(e.Action), approvals.State(e.Name)
	if e.Name == event.ProposalRefused {
		outcome = approvals.Refused
	} else if e.Request == "" {
		return e
	}
	switch {
	case e.Name == event.Decision:
		m.timeDecision(e)
	case e.Action == approvals.PlanAction:
		if slices.Contains(planOutcomes, outcome) {
			m.plans.WithLabelValues(string(outcome)).Inc()
		}
	case slices.Contains(outcomes, outcome):
		m.outcomes.WithLabelValues(action, string(outcome)).Inc()
		if e.Name == event.ProposalRefused {
			e.Action = action
		}
	}
	return e
}

func (m *Metrics) timeDecision(e Event) {
	if !slices.Contains(timedChoices, e.Choice) || e.Plan != "" || e.CarriedFrom != "" {
		return
	}
	// The ID holds the time of the proposal, whichever process made it.
	if id, err := ulid.Parse(e.Request); err == nil {
		m.decision.WithLabelValues(string(e.Choice)).Observe(max(e.Time.Sub(id.Timestamp()), 0).Seconds())
	}
}
