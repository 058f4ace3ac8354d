package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/spell"
)

func requestDetails(r approvals.Request, size int) (lines []Line) {
	add := func(label string, spans ...Span) { lines = append(lines, newLine(label, spans...)) }
	list := func(label string, items []string) {
		if len(items) > 0 {
			add(label, serverText(joinWithin(items, ", ", size)))
		}
	}
	pending := r.State == approvals.Pending

	add("Requested by", serverText(joinWithin(names(r.Requesters), ", ", size)))
	if r.Outside != "" {
		add("Proposed by", serverText("the outside agent "), spelled(data(r.Outside)), serverText(", which takes no questions"))
	}
	if pending && r.HandsOver {
		add("If approved", serverText("that agent gets a signed approval and does the work itself, unseen by the server"))
	}
	list("Also directed the agent earlier", r.Others)
	if r.Gated() {
		lines = append(lines, whoMayDecide(r, size))
	}
	if pending {
		list("Approved so far by", votesSoFar(r))
		list("Approving takes", conditions(r))
	}
	list("Budgets, counting this request", totals(r))
	if len(r.Questions) > 0 {
		add("Asked of the agent", serverText(count(len(r.Questions), "question")+", by "+joinWithin(requesterNames(r), ", ", size)))
	}
	if e, to := r.Escalation, joinWithin(r.Escalation.To, " or ", size); e.Done && r.Gated() {
		add("Escalated", serverText("to "+to+" on "), timeSpan(e.At))
	} else if pending && len(e.To) > 0 {
		add("Escalates", serverText("to "+to+" on "), timeSpan(e.At))
	}
	if isStoppable(r) && r.Expires.Unix() > 0 {
		add("Expires", timeSpan(r.Expires))
	}
	return append(lines, idLines(r)...)
}

func whoMayDecide(r approvals.Request, size int) Line {
	var needs []string
	for _, n := range r.Needs {
		needs = append(needs, n.String())
	}
	who := joinWithin(needs, ", and ", size)
	if len(needs) > 1 {
		who += "; nobody counts twice"
	}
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
		all = append(all, fmt.Sprintf("%s at %d", t.Budget, t.Amount))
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
