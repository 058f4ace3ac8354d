// Package audit reads the audit log. It filters and exports records, describes them in words,
// signs checkpoints, and verifies an export against them.
package audit

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// A Record is one entry of the log. Each event has fields of its own, so they are
// read by name.
type Record struct {
	store.LogEntry
	Time   time.Time
	fields map[string]jsontext.Value
}

// parse never fails: an entry of a form that it does not know still belongs in an export.
func parse(entry store.LogEntry) Record {
	r := Record{LogEntry: entry}
	_ = json.Unmarshal(entry.Data, &r.fields, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	r.Time, _ = time.Parse(time.RFC3339, r.Text("time"))
	return r
}

// Event returns what kind of record r is.
func (r Record) Event() event.Name { return event.Name(r.Text("event")) }

// Text returns a field that is a string as it is, any other as JSON, and "" for none.
func (r Record) Text(field string) string {
	value := r.fields[field]
	var text string
	if value.Kind() != '"' || json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// List returns the strings of a field that holds one or several.
func (r Record) List(field string) (list []string) {
	switch value := r.fields[field]; value.Kind() {
	case '"':
		return []string{r.Text(field)}
	case '[':
		if json.Unmarshal(value, &list) == nil {
			return list
		}
	}
	return nil
}

func (r Record) isPlan() bool { return r.Text("action") == approvals.PlanAction }

// prompt is zero unless the record is of a proposal that a person made.
func (r Record) prompt() (prompt approvals.Prompt) {
	if field := r.fields["prompt"]; field != nil {
		_ = json.Unmarshal(field, &prompt) // one of another form names nobody
	}
	return prompt
}

// concerns reports whether r is about this request, about one of its steps, or proposes what
// undoes or replaces it.
func (r Record) concerns(id string) bool {
	return id != "" && (id == r.Text("request") || id == r.Text("plan") || id == r.prompt().Request)
}

// personFields are all that name people or their accounts.
var personFields = []string{"person", "account", "subject", "requesters", "approvers", "members", "linked", "signed_in_as", "email"}

// Involves reports whether any of these names, addresses or accounts plays any part in the record.
// Free text, arguments and facts do not count: anyone can write a name there.
func (r Record) Involves(labels []string) bool {
	wanted := func(label string) bool { return slices.Contains(labels, label) }
	if slices.ContainsFunc(personFields, func(field string) bool { return slices.ContainsFunc(r.List(field), wanted) }) {
		return true
	}
	var needs []approvals.Need // some name their deciders
	_ = json.Unmarshal(r.fields["needs"], &needs)
	return slices.ContainsFunc(needs, func(n approvals.Need) bool { return slices.ContainsFunc(n.People, wanted) })
}
