package approvals

import (
	"encoding/json"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// An auditEntry is one record of the log. A settled request is logged with its
// state as the event. Results are left out: they may be personal data that a read
// returned.
type auditEntry struct {
	Time          time.Time `json:"time"`
	Event         string    `json:"event"`
	Request       string    `json:"request,omitempty"`
	Thread        string    `json:"thread,omitempty"`
	Session       string    `json:"session,omitempty"`
	Action        string    `json:"action,omitempty"`
	PolicyVersion string    `json:"policy_version,omitempty"`
	Rule          int       `json:"rule,omitzero"`
	Requesters    []string  `json:"requesters,omitempty"`
	Approvers     []string  `json:"approvers,omitempty"`
	Grant         string    `json:"grant,omitempty"` // the request that gave it
	Agent         string    `json:"agent,omitempty"` // an outside one
	Token         string    `json:"token,omitempty"`

	Person   string           `json:"person,omitempty"`
	Account  identity.Account `json:"account,omitempty"`
	Route    string           `json:"route,omitempty"`
	Choice   Choice           `json:"choice,omitempty"`
	SignedIn time.Time        `json:"signed_in,omitzero"`
	Refusal  Refusal          `json:"refusal,omitempty"`
	Reason   string           `json:"reason,omitempty"`

	AppliedAt  time.Time       `json:"applied_at,omitzero"`
	Channel    string          `json:"channel,omitempty"`
	Budgets    []Total         `json:"budgets,omitempty"`
	Scope      *grant          `json:"scope,omitempty"`
	Needs      []Need          `json:"needs,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitzero"`
	Facts      json.RawMessage `json:"facts,omitzero"`
	Changes    []Change        `json:"changes,omitempty"`
	Definition json.RawMessage `json:"definition,omitzero"`
}

func audit(tx *store.Tx, entry auditEntry) {
	entry.Time = tx.Now()
	store.Log(tx, entry)
}

func (r record) entry(event string) auditEntry {
	return auditEntry{
		Event: event, Request: r.ID, Thread: r.Thread, Session: r.Session,
		Action: r.Action, PolicyVersion: r.PolicyVersion, Rule: r.Rule,
		Requesters: names(r.Requesters), Approvers: r.approvers(), Grant: r.Under, Agent: r.Outside, Token: r.Token,
	}
}

func (r record) approvers() []string {
	var people []string
	for _, v := range r.Votes {
		people = append(people, v.Person)
	}
	return people
}

// A change that only needs noting is audited under the name of its event.
func (s *Service) note(tx *store.Tx, r record, event Event) {
	entry := r.entry(string(event))
	entry.Needs = r.Needs
	audit(tx, entry)
	s.publish(tx, r, event)
}

func names(people []identity.Person) []string {
	var list []string
	for _, p := range people {
		list = append(list, p.Name)
	}
	return list
}
