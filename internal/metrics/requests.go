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
	timedChoices = []approvals.Choice{approvals.Approve, approvals.ApproveAndGrant, approvals.Deny}
	outcomes     = []approvals.State{
		approvals.Applied, approvals.Denied, approvals.Expired, approvals.Cancelled, approvals.Undeliverable,
		approvals.Refused, approvals.Stale, approvals.Failed, approvals.Unknown, approvals.Redeemed,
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
}

// Count takes a committed event, and returns it without an action that the agent made up.
func (m *Metrics) Count(e Event) Event {
	action := m.actions.label(e.Action)
	switch {
	case e.Name == event.ProposalRefused:
		e.Action = action
		m.outcomes.WithLabelValues(action, string(approvals.Refused)).Inc()
	case e.Request != "" && slices.Contains(outcomes, approvals.State(e.Name)):
		m.outcomes.WithLabelValues(action, string(e.Name)).Inc()
	case e.Name == event.Decision && slices.Contains(timedChoices, e.Choice):
		// The ID holds the time of the proposal, whichever process made it.
		if id, err := ulid.Parse(e.Request); err == nil {
			m.decision.WithLabelValues(string(e.Choice)).Observe(max(e.Time.Sub(id.Timestamp()), 0).Seconds())
		}
	}
	return e
}
