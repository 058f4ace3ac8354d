package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/spell"
)

const (
	expiresLabel = "Expires"
	needsLabel   = "Needs"
	// With more deciders than this, their role says more than their names.
	maxNamedDeciders = 6
)

// particulars are what the server adds to a request's values, by their place on a card.
type particulars struct {
	warnings []Line // come straight after the title
	people   []Line // read as sentences, and begin with who asked
	notes    []Line
	small    []Line
}

func (p particulars) lines() []Line { return slices.Concat(p.warnings, p.people, p.notes, p.small) }

func particularsOf(r approvals.Request, size int) (p particulars) {
	add := func(to *[]Line, label string, spans ...Span) { *to = append(*to, newLine(label, spans...)) }
	list := func(to *[]Line, label string, items []string) {
		if len(items) > 0 {
			add(to, label, serverText(joinWithin(items, ", ", size)))
		}
	}
	pending := r.State == approvals.Pending

	asked := []Span{serverText(joinWithin(names(r.Requesters), ", ", size))}
	if r.Outside != "" {
		asked = append(asked, serverText(", through the outside agent "), spelled(data(r.Outside)))
	}
	if r.Outside != "" && pending {
		asked = append(asked, serverText(", which takes no questions"))
	}
	add(&p.people, "Asked by", asked...)
	if pending && r.Gated() {
		add(&p.people, needsLabel, serverText(whoIsNeeded(r, size)))
	} else if r.Gated() {
		p.notes = append(p.notes, whoMayDecide(r, size))
	}
	if pending {
		list(&p.people, "Approving needs", conditions(r))
		list(&p.notes, "Approved so far by", votesSoFar(r))
	}
	if pending && r.HandsOver {
		add(&p.warnings, "If approved", serverText("the outside agent gets a signed approval and does the work itself, unseen by the server"))
	}
	list(&p.notes, "Also directed the agent earlier", r.Others)
	if pending && slices.ContainsFunc(r.Budgets, func(t approvals.Total) bool { return t.Over }) {
		list(&p.warnings, "⚠ Budget after this", totals(r))
	} else {
		list(&p.notes, "Budget after this", totals(r))
	}

	if len(r.Questions) > 0 {
		add(&p.small, "The agent was asked", serverText(count(len(r.Questions), "question")+", by "+joinWithin(requesterNames(r), ", ", size)))
	}
	if e, to := r.Escalation, joinWithin(r.Escalation.To, " or ", size); e.Done && r.Gated() {
		add(&p.small, "Escalated", serverText("to "+to+", "), timeSpan(e.At))
	} else if pending && len(e.To) > 0 {
		add(&p.small, "Escalates", serverText("to "+to+", "), timeSpan(e.At))
	}
	if isStoppable(r) && r.Expires.Unix() > 0 {
		add(&p.small, expiresLabel, timeSpan(r.Expires))
	}
	return p
}

// whoIsNeeded names the deciders alone where that says it all: any of them will do.
func whoIsNeeded(r approvals.Request, size int) string {
	if hasSeparateNeeds(r) { // the names would not say who may decide which step
		return describeSeparateNeeds(r.Needs, size)
	} else if !namesSayItAll(r) {
		return whoMayDecide(r, size).Spans[0].Text
	}
	before, separator, after := aroundDeciders(r, size)
	return before + joinWithin(names(r.Deciders), separator, size) + after
}

func namesSayItAll(r approvals.Request) bool {
	return len(r.Needs) == 1 && r.Needs[0].Count <= len(r.Deciders) && len(r.Deciders) <= maxNamedDeciders
}

// aroundDeciders returns the words that turn a list of r's deciders into whom it needs.
func aroundDeciders(r approvals.Request, size int) (before, separator, after string) {
	switch {
	case !namesSayItAll(r):
		return describeNeeds(r, size) + " (", ", ", ")"
	case r.Needs[0].Count == len(r.Deciders):
		return "", " and ", ""
	case r.Needs[0].Count == 1:
		return "one of ", ", ", ""
	}
	return fmt.Sprintf("%d of ", r.Needs[0].Count), ", ", ""
}

func describeNeeds(r approvals.Request, size int) string {
	if hasSeparateNeeds(r) {
		return describeSeparateNeeds(r.Needs, size)
	}
	var needs []string
	for _, n := range r.Needs {
		needs = append(needs, n.String())
	}
	who := joinWithin(needs, ", and ", size)
	if len(needs) > 1 {
		who += "; nobody counts twice"
	}
	return who
}

func whoMayDecide(r approvals.Request, size int) Line {
	who := describeNeeds(r, size)
	// Where the needs name everybody, a list would only repeat them.
	if len(r.Deciders) > 0 && who != joinWithin(names(r.Deciders), " or ", size) {
		who += " (" + joinWithin(names(r.Deciders), ", ", size) + ")"
	}
	return newLine("Who may decide", serverText(who))
}

func votesSoFar(r approvals.Request) []string {
	all := approverNames(r)
	for i, v := range r.Votes {
		if v.Grants {
			all[i] += " (with the grant)"
		}
	}
	return all
}

func conditions(r approvals.Request) (all []string) {
	if r.NeedsReason {
		all = append(all, "a reason")
	}
	if r.NeedsSignIn {
		all = append(all, "a fresh sign-in at the console")
	}
	return all
}

func totals(r approvals.Request) (all []string) {
	for _, t := range r.Budgets {
		all = append(all, t.String())
	}
	return all
}

func idLines(r approvals.Request) (lines []Line) {
	if r.Action != "" && length(r.Action) <= captionSize {
		lines = append(lines, labelled("Action", data(r.Action)))
	}
	if r.ID != "" { // a proposal that was refused at once has none
		lines = append(lines, labelled("ID", data(r.ID)))
	}
	return lines
}

func idEntry(r approvals.Request) entry { return drawLines(idLines(r)) }

func names(people []identity.Person) (all []string) {
	for _, p := range people {
		all = append(all, p.Name)
	}
	return all
}

func approverNames(r approvals.Request) (all []string) {
	for _, v := range r.Votes {
		if v.Suggested {
			v.Person += " (carried over from their suggestion)"
		}
		all = append(all, v.Person)
	}
	return all
}

func requesterNames(r approvals.Request) (all []string) {
	for _, q := range r.Questions {
		if !slices.Contains(all, q.Person) {
			all = append(all, q.Person)
		}
	}
	return all
}

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// joinWithin lists as many whole items as fit in size, and counts the rest.
func joinWithin(items []string, separator string, size int) string {
	var shown []string
	for _, item := range items {
		item = spell.Line(item)
		if size -= length(item) + len(separator); size < 0 {
			break
		}
		shown = append(shown, item)
	}
	switch more := len(items) - len(shown); {
	case len(items) == 0:
		return "nobody"
	case len(shown) == 0:
		return fmt.Sprintf("%d not listed here", more)
	case more > 0:
		return fmt.Sprintf("%s and %d more", strings.Join(shown, separator), more)
	}
	return strings.Join(shown, separator)
}
