package render

import (
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// An Item is steps of a plan that run in order. People leave it out by its Number.
type Item struct {
	Number int
	// Atomic is set if its steps are one transaction: all are applied, or none.
	Atomic bool
	Steps  []Step
}

// A Step is one request of a plan. Its View has no Offers, and of the Particulars only those
// that the plan's do not cover.
type Step struct {
	Number int
	ID     string
	// Status is the Standing in a word or two, such as "Left out".
	Status string
	View
}

func isPlan(r approvals.Request) bool { return r.Steps > 0 }

func stepsOf(r approvals.Request) []approvals.Request { return slices.Concat(r.Items...) }

// asSingle words a plan of one step as that step, which is all that people need to know of it.
func asSingle(r approvals.Request) approvals.Request {
	if r.Steps != 1 {
		return r
	}
	if steps := stepsOf(r); len(steps) == 1 {
		s := steps[0]
		r.Card, r.Rule, r.Budgets, r.Precedent, r.Window = s.Card, s.Rule, s.Budgets, s.Precedent, s.Window
		r.Changes, r.Summary = s.Changes, s.Summary
	}
	r.Steps, r.Items = 0, nil
	return r
}

func itemsOf(r approvals.Request, size int) (items []Item) {
	for i, steps := range r.Items {
		item := Item{Number: i + 1}
		for _, s := range steps {
			item.Atomic, item.Steps = s.Step.Atomic, append(item.Steps, stepOf(s, size))
		}
		items = append(items, item)
	}
	return items
}

func stepOf(s approvals.Request, size int) Step {
	v := View{
		Title: title(s), Standing: standingOf(s, size), Precedent: precedent(s).lines(), Account: explanation(s).lines(), AsOf: asOf(s),
		Summary: linesOf(s.Card.Fields), Arguments: linesOf(notShown(s.Card.Arguments)), Facts: linesOf(s.Card.Facts), Links: linksOf(s),
	}
	if isPending(s) && s.Gated() {
		v.Particulars = append(v.Particulars, newLine(needsLabel, serverText(whoIsNeeded(s, size))))
	}
	if len(s.Budgets) > 0 {
		v.Particulars = append(v.Particulars, newLine("Budget after this", serverText(joinWithin(totals(s), ", ", size))))
	}
	v.Particulars = append(v.Particulars, idLines(s)...)
	return Step{Number: s.Step.Number, ID: s.ID, Status: statusOf(s), View: v}
}

// statusOf words the state of a step.
func statusOf(s approvals.Request) string {
	switch {
	case s.Held:
		return "On hold"
	case s.Scheduled:
		return "Scheduled"
	case s.State == approvals.Approved && !s.Queued:
		return "In progress"
	}
	if status, known := statuses[s.State]; known {
		return status
	}
	return "Outcome unknown"
}

var statuses = map[approvals.State]string{
	approvals.Pending: "Waiting for approval", approvals.Approved: "Approved, not begun", approvals.Applied: "Applied",
	approvals.Denied: "Denied", approvals.Expired: "Expired", approvals.Cancelled: "Cancelled", approvals.Undeliverable: "Undeliverable",
	approvals.Refused: "Refused", approvals.Stale: "Stale", approvals.Failed: "Failed", approvals.LeftOut: "Left out", approvals.Skipped: "Skipped",
}
