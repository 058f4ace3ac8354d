package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/moreslices"
	"github.com/countersign-dev/countersign/internal/spell"
)

// A plan is the items of a request, for wording. It is empty in a list.
type plan [][]approvals.Request

func (p plan) steps() []approvals.Request { return slices.Concat(p...) }

func (p plan) where(keep func(approvals.Request) bool) []approvals.Request {
	return slices.DeleteFunc(p.steps(), func(s approvals.Request) bool { return !keep(s) })
}

func isApplied(r approvals.Request) bool { return r.State == approvals.Applied }
func isLeftOut(r approvals.Request) bool { return r.State == approvals.LeftOut }
func isRunning(r approvals.Request) bool { return r.State == approvals.Approved && !isReady(r) }

// hasSingleSteps reports whether each item is one step, so that one number does for both.
func (p plan) hasSingleSteps() bool {
	return !slices.ContainsFunc(p, func(item []approvals.Request) bool { return len(item) > 1 })
}

// name says exactly which steps these are: "items 2, 5-7", "step 3" or "item 2 (steps 3-4)".
func (p plan) name(steps []approvals.Request) string {
	var items, numbers []int
	for _, s := range steps {
		items, numbers = append(items, s.Step.Item), append(numbers, s.Step.Number)
	}
	byItem, byStep := spell.Ranges("item", items, math.MaxInt), spell.Ranges("step", numbers, math.MaxInt)
	switch whole := len(p.where(func(s approvals.Request) bool { return slices.Contains(items, s.Step.Item) })) == len(steps); {
	case p.hasSingleSteps():
		return byItem
	case len(p) == 1:
		return byStep
	case whole:
		return byItem + " (" + byStep + ")"
	case len(steps) == 1:
		return byStep + " (in " + byItem + ")"
	}
	return byStep
}

// status words the state of a step. One that waits behind a scheduled step is scheduled too.
func (p plan) status(s approvals.Request) string {
	switch {
	case s.Held:
		return "On hold"
	case isRunning(s):
		return "In progress"
	case s.State == approvals.Approved && slices.ContainsFunc(p[s.Step.Item-1], func(other approvals.Request) bool { return other.Scheduled }):
		return "Scheduled"
	case s.State == approvals.Skipped && s.Step.Atomic: // it may have begun, and been rolled back
		return "Not applied, as its item is all or nothing"
	}
	if status, known := statuses[s.State]; known {
		return status
	}
	return "Outcome unknown"
}

var statuses = map[approvals.State]string{
	approvals.Pending: "Waiting for approval", approvals.Approved: "Approved, not begun", approvals.Applied: "Applied",
	approvals.Denied: "Denied", approvals.Expired: "Expired", approvals.Cancelled: "Cancelled", approvals.Undeliverable: "Undeliverable",
	approvals.Refused: "Refused", approvals.Stale: "Stale", approvals.Failed: "Failed", approvals.LeftOut: "Left out", approvals.Skipped: "Never begun",
}

// soFar says what is certain of an open request's effects.
func soFar(r approvals.Request) string {
	p := plan(r.Items)
	applied, unknown := p.where(isApplied), p.where(isUnknown)
	var text string
	switch {
	case isPlan(r) && len(p) == 0:
		return ""
	case len(applied) > 0:
		text = fmt.Sprintf("Applied so far: %d of %d steps.", len(applied), r.Steps)
	case len(unknown)+len(p.where(isRunning)) > 0:
		text = "No step is confirmed as applied yet."
	default:
		text = "Nothing has been applied yet."
	}
	if len(unknown) > 0 {
		text += " Someone has to record each unknown outcome, on that step's own card."
	}
	return text
}

// progressOf accounts for every step of a plan. It leaves to the standing a state that they all share.
func progressOf(r approvals.Request) (all details) {
	p := plan(r.Items)
	groups := moreslices.GroupBy(p.steps(), p.status)
	if len(groups) > 1 {
		if len(r.Votes) > 0 && p.onlyWaitsForPeople() { // what is still needed then says it all
			groups = slices.DeleteFunc(groups, func(steps []approvals.Request) bool { return !isLeftOut(steps[0]) })
		}
		slices.SortStableFunc(groups, func(a, b []approvals.Request) int { return rank(a[0]) - rank(b[0]) })
		for _, steps := range groups {
			all = append(all, detail{"which steps are in what state", newLine(p.status(steps[0]), serverText(p.name(steps)+closedBy(steps)))})
		}
	}
	if len(r.Votes) > 0 {
		for _, steps := range moreslices.GroupBy(p.where(isPending), stillNeeded) {
			all = append(all, detail{"who is still needed", newLine("Still needed for "+p.nameByAction(steps), serverText(stillNeeded(steps[0])))})
		}
	}
	return slices.Concat(all, p.causes(), p.reasonsGiven(r.Closing), p.changesAndResults())
}

// rank puts what was applied first, and what never began after that which stopped it.
func rank(s approvals.Request) int {
	return map[approvals.State]int{approvals.Applied: -1, approvals.Skipped: 1, approvals.LeftOut: 2}[s.State]
}

func closedBy(steps []approvals.Request) string {
	var people []string
	for _, s := range steps {
		if s.Closing != nil && !slices.Contains(people, s.Closing.Person) && s.State != approvals.Applied && s.State != approvals.Failed {
			people = append(people, s.Closing.Person)
		}
	}
	if len(people) == 0 {
		return ""
	}
	return ", by " + joinWithin(people, ", ", rowNamesSize)
}

func stillNeeded(s approvals.Request) string {
	return strings.TrimSpace(describeNeeds(s, namesSize) + ". " + progress(s))
}

// causes gives each of the server's reasons once. That of a skipped step only points to another.
func (p plan) causes() (all details) {
	explained := p.where(func(s approvals.Request) bool { return s.Reason != "" && s.State != approvals.Skipped })
	for _, steps := range moreslices.GroupBy(explained, func(s approvals.Request) string { return s.Reason }) {
		label := "Why, for " + p.name(steps)
		if len(steps) == len(p.steps()) {
			label = "Why"
		} else if len(steps) == 1 {
			label += ", " + excerpt(title(steps[0]))
		}
		all = append(all, detail{"the cause for " + p.name(steps), newLine(label, serverText(spell.Line(steps[0].Reason)))})
	}
	return all
}

// reasonsGiven leaves out the reason that came with the plan's own closing.
func (p plan) reasonsGiven(closing *approvals.Vote) (all details) {
	words := func(v *approvals.Vote) [2]string { return [2]string{v.Person, v.Reason} }
	closed := p.where(func(s approvals.Request) bool {
		return s.Closing != nil && s.Closing.Reason != "" && (closing == nil || words(closing) != words(s.Closing))
	})
	for _, steps := range moreslices.GroupBy(closed, func(s approvals.Request) [2]string { return words(s.Closing) }) {
		v := steps[0].Closing
		all = append(all, detail{"the reason given by " + v.Person, labelled("Reason given by "+v.Person+" for "+p.name(steps), data(v.Reason))})
	}
	return all
}

// changesAndResults has the results of a few steps only. Many would crowd out what went wrong.
func (p plan) changesAndResults() (all details) {
	steps := p.steps()
	for _, s := range steps {
		if len(s.Changes) > 0 {
			all = append(all, changes(s.Changes, p.heading(s)+", %s changed")...)
		}
	}
	for _, s := range steps {
		if len(s.Summary) > 0 && len(steps) <= maxResults {
			all = append(all, detail{"a result", labelled(p.heading(s)+", result", s.Summary...)})
		}
	}
	return all
}

const maxResults = 5
