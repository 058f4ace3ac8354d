package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// A detail is a line that a card may have no room for, and what to call it then.
type detail struct {
	name string
	Line
}

type details []detail

// explanation is all that explains a request's state.
func explanation(r approvals.Request) (all details) {
	all = slices.Concat(suggested(r), progressOf(r), deliveries(r))
	if len(r.Summary) > 0 {
		all = append(all, detail{"the result", labelled("Result", r.Summary...)})
	}
	if r.Reason != "" && !stepsSayWhy(r) {
		all = append(all, detail{"the cause", newLine("Why", serverText(spell.Line(r.Reason)))})
	}
	votes := r.Votes
	if r.Under != "" {
		votes = nil // their reasons were given for another request
	}
	if r.Closing != nil {
		votes = slices.Concat([]approvals.Vote{*r.Closing}, votes)
	}
	for _, v := range votes {
		if v.Reason != "" {
			all = append(all, detail{"the reason given by " + v.Person, labelled("Reason given by "+v.Person, data(v.Reason))})
		}
	}
	return append(all, changes(r.Changes, "%s changed")...)
}

// stepsSayWhy reports whether the Reason of a plan only sums up what [progressOf] says.
func stepsSayWhy(r approvals.Request) bool {
	p := plan(r.Items)
	return len(p) > 0 && (r.State == approvals.Partial || len(p.where(func(s approvals.Request) bool {
		return isUnknown(s) || s.Reason != "" && strings.HasSuffix(r.Reason, s.Reason)
	})) > 0)
}

// suggested shows the difference that Accept would propose.
func suggested(r approvals.Request) details {
	if r.Suggestion == nil {
		return nil
	}
	list := slices.Clone(r.Suggestion.Changes)
	for i := range list {
		if list[i].New.Author == approvals.FromAgent { // the decider typed it, as they do a reason
			list[i].New.Author = approvals.FromData
		}
	}
	return changes(list, "Suggested %s")
}

// precedent is for those who have yet to decide.
func precedent(r approvals.Request) details {
	p := r.Precedent
	if p == nil || r.State != approvals.Pending {
		return nil
	}
	verdict := "Changed since the denied request"
	if len(p.Changes) == 0 {
		verdict = "⚠ The same as the denied request"
	}
	opening := newLine(verdict, tail(p.Request), serverText(", denied by "+joinWithin([]string{p.Denial.Person}, "", namesSize)))
	// Set in, so that a difference between two requests is not read as what this one will do.
	all := append(details{{"the denied request", opening}}, changes(p.Changes, "↳ %s")...)
	if p.Denial.Reason != "" {
		all = append(all, detail{"the reason for the denial", labelled("↳ Reason", data(p.Denial.Reason))})
	}
	return all
}

func changes(list []approvals.Change, label string) (all details) {
	arrow := approvals.Span{Text: " → ", Author: approvals.FromOperator}
	for _, c := range list {
		all = append(all, detail{"the change to " + c.Name, labelled(fmt.Sprintf(label, c.Name), c.Old, arrow, c.New)})
	}
	return all
}

func (all details) lines() (lines []Line) {
	for _, d := range all {
		lines = append(lines, d.Line)
	}
	return lines
}

// fit draws those that room can hold whole, takes that from it, and names the rest.
func (all details) fit(room *int) (shown entry, left []string) {
	for _, d := range all {
		if drawn := d.draw(); drawn.size() <= *room {
			shown, *room = append(shown, drawn...), *room-drawn.size()
		} else {
			left = append(left, d.name)
		}
	}
	return shown, left
}
