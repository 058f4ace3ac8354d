package approvals

import (
	"encoding/json"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// An auditEntry is one record of the log. A settled request is logged with its
// state as the event. Results are left out: they may be personal data that a read
// returned.
type auditEntry struct {
	Time          time.Time  `json:"time"`
	Event         event.Name `json:"event"`
	Request       string     `json:"request,omitempty"`
	Thread        string     `json:"thread,omitempty"`
	Session       string     `json:"session,omitempty"`
	Action        string     `json:"action,omitempty"`
	PolicyVersion string     `json:"policy_version,omitempty"`
	Rule          int        `json:"rule,omitzero"`
	Requesters    []string   `json:"requesters,omitempty"`
	Approvers     []string   `json:"approvers,omitempty"`
	Grant         string     `json:"grant,omitempty"` // the request that gave it
	Agent         string     `json:"agent,omitempty"` // an outside one
	Token         string     `json:"token,omitempty"`
	Plan          string     `json:"plan,omitempty"` // of a step
	Item          int        `json:"item,omitzero"`
	Step          int        `json:"step,omitzero"`

	Person   string           `json:"person,omitempty"`
	Account  identity.Account `json:"account,omitempty"`
	Route    string           `json:"route,omitempty"`
	Choice   Choice           `json:"choice,omitempty"`
	SignedIn time.Time        `json:"signed_in,omitzero"`
	Refusal  Refusal          `json:"refusal,omitempty"`
	Reason   string           `json:"reason,omitempty"`
	// QuorumMet is set on each approval of a request or a step.
	QuorumMet *bool `json:"quorum_met,omitempty"`
	// CarriedFrom is the request whose suggestion counts as this approval.
	CarriedFrom string `json:"carried_from,omitempty"`

	Items      [][]string      `json:"items,omitempty"` // of a plan
	LeftOut    []int           `json:"left_out,omitempty"`
	Prompt     *Prompt         `json:"prompt,omitempty"`
	Recipient  string          `json:"recipient,omitempty"` // of its result
	NotBefore  time.Time       `json:"not_before,omitzero"`
	RunsAt     time.Time       `json:"runs_at,omitzero"`
	AppliedAt  time.Time       `json:"applied_at,omitzero"`
	Channel    string          `json:"channel,omitempty"`
	Budgets    []Total         `json:"budgets,omitempty"`
	Scope      *grant          `json:"scope,omitempty"`
	Needs      []Need          `json:"needs,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitzero"`
	Facts      json.RawMessage `json:"facts,omitzero"`
	Changes    []Change        `json:"changes,omitempty"`
	Definition json.RawMessage `json:"definition,omitzero"`

	// A proposal has what its rules read as origin and thread.
	Origins   map[string]provenance.Origin `json:"origins,omitempty"`
	Untrusted *bool                        `json:"untrusted,omitempty"`
	Labels    []string                     `json:"labels,omitempty"`

	// These complete a proposal's record, so that a replay can judge it again.
	FactForms policy.Forms `json:"fact_forms,omitzero"`
	assessment
	Steps []auditEntry `json:"steps,omitempty"` // all of a refused plan
}

// An assessment is how a proposal fared, and who asked as the rules saw them.
type assessment struct {
	Verdict        Verdict            `json:"verdict,omitempty"`
	Limit          limit              `json:"limit,omitempty"`
	RequesterRoles []policy.Requester `json:"requester_roles,omitempty"`
	AudienceRoles  []policy.Requester `json:"audience_roles,omitempty"`
}

func audit(tx *store.Tx, entry auditEntry) {
	entry.Time = tx.Now()
	store.Log(tx, entry)
}

func (r record) entry(name event.Name) auditEntry {
	entry := auditEntry{
		Event: name, Request: r.ID, Thread: r.Thread, Session: r.Session,
		Action: r.Action, PolicyVersion: r.PolicyVersion, Rule: r.Rule,
		Requesters: names(r.Requesters), Approvers: r.approvers(), Grant: r.Under, Agent: r.Outside, Token: r.Token,
	}
	if r.isStep() {
		entry.Plan, entry.Item, entry.Step = r.Place.Plan, r.Place.Item, r.Place.Number
	}
	if r.in(scheduled) {
		entry.RunsAt = r.RunAt
	}
	return entry
}

func (r record) approvers() []string {
	return mapSlice(r.Votes, func(v Vote) string { return v.Person })
}

func names(people []identity.Person) []string {
	return mapSlice(people, func(p identity.Person) string { return p.Name })
}

// A frozenDefinition is kept once for all the requests made under it.
type frozenDefinition struct {
	Version    string          `json:"version"`
	Definition json.RawMessage `json:"definition"`
}

func (d frozenDefinition) Key() string      { return d.Version }
func (d frozenDefinition) Lock() store.Lock { return store.Lock("definition/" + d.Version) }

// recordDefinition lets an auditor read what a policy version stood for.
func recordDefinition(tx *store.Tx, a *Action) {
	if _, known := definitions.Get(tx, a.Version()); !known {
		definitions.Put(tx, frozenDefinition{a.Version(), a.compiled.Text})
		auditDefinition(tx, a)
	}
}

func auditDefinition(tx *store.Tx, a *Action) {
	audit(tx, auditEntry{Event: event.Policy, Action: a.Name(), PolicyVersion: a.Version(), Definition: a.compiled.Text})
}
