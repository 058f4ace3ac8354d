package audit

import (
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
)

// A Kind is a word that [Filter.Events] takes besides the names of events. It outranks an
// event of the same name.
type Kind struct {
	Name, Meaning string
	match         func(Record) bool
}

// Kinds lists them all.
var Kinds = []Kind{
	{"approved", "every approval", func(r Record) bool { return r.choice().Approves() }},
	{"suggested", "every suggested change", func(r Record) bool { return r.choice() == approvals.Suggest }},
	{"accepted", "every change that was accepted", func(r Record) bool { return r.choice() == approvals.Accept }},
	{"undo", "every undo that was asked for", func(r Record) bool { return r.choice() == approvals.Undo }},
	{"refused", "every kind of refusal", func(r Record) bool { return strings.HasSuffix(string(r.Event()), "refused") }},
	{"request_refused", "policy ended an open request", func(r Record) bool { return r.Event() == event.Refused }},
}

// choice is empty unless r is a decision that counted.
func (r Record) choice() approvals.Choice {
	if r.Event() != event.Decision {
		return ""
	}
	return approvals.Choice(r.Text("choice"))
}

func kindNamed(name string) (Kind, bool) {
	for _, kind := range Kinds {
		if kind.Name == name {
			return kind, true
		}
	}
	return Kind{}, false
}

// is reports whether r is of the kind or the event with this name.
func (r Record) is(name string) bool {
	if kind, found := kindNamed(name); found {
		return kind.match(r)
	}
	return r.Text("event") == name
}
