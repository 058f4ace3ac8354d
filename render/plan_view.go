package render

import (
	"cmp"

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

// isPlan is false for a plan of one step, which is worded as that step.
func isPlan(r approvals.Request) bool { return r.Steps > 1 }

// asWorded gives a plan of one step what people need to know of that step. It also numbers the
// steps of any plan by their places, so that nothing after it has to doubt them.
func asWorded(r approvals.Request) approvals.Request {
	steps := plan(r.Items).steps()
	if len(steps) == 1 {
		s := steps[0]
		r.Action, r.Card, r.Rule, r.Budgets, r.Precedent, r.Window = s.Action, s.Card, s.Rule, s.Budgets, s.Precedent, s.Window
		r.Changes, r.Summary, r.Closing, r.Reason, r.Undone = s.Changes, s.Summary, s.Closing, cmp.Or(s.Reason, r.Reason), s.Undone
		r.ResultDelivery = s.ResultDelivery
		if r.Items = nil; isUnknown(s) {
			r.Reason = "Its outcome is unknown. Someone has to record it, on the card that says so."
		}
	}
	items, number := make([][]approvals.Request, len(r.Items)), 0
	for i, item := range r.Items {
		for _, s := range item {
			number++
			s.Step = &approvals.Step{Plan: r.ID, Item: i + 1, Number: number, Atomic: s.Step != nil && s.Step.Atomic}
			items[i] = append(items[i], s)
		}
	}
	r.Items = items
	return r
}

func (p plan) view(size int) (items []Item) {
	for i, steps := range p {
		item := Item{Number: i + 1}
		for _, s := range steps {
			item.Atomic = s.Step.Atomic
			item.Steps = append(item.Steps, Step{Number: s.Step.Number, ID: s.ID, Status: p.status(s), View: stepView(s, size)})
		}
		items = append(items, item)
	}
	return items
}

func stepView(s approvals.Request, size int) View {
	v := View{
		Title: title(s), Standing: standingOf(s, size), Warnings: warningsOf(s), Precedent: precedent(s).lines(), Account: explanation(s).lines(), AsOf: asOf(s),
		Summary: linesOf(s.Card.Fields), Arguments: linesOf(notShown(s.Card.Arguments)), Facts: linesOf(s.Card.Facts), Links: linksOf(s),
	}
	if isPending(s) && s.Gated() {
		v.Particulars = append(v.Particulars, newLine(needsLabel, serverText(whoIsNeeded(s, size))))
	}
	if len(s.Budgets) > 0 {
		v.Particulars = append(v.Particulars, newLine("Budget after this", serverText(joinWithin(totals(s), ", ", size))))
	}
	v.Particulars = append(v.Particulars, idLines(s)...)
	return v
}

// warningsOf is for those who can still stop the request.
func warningsOf(r approvals.Request) []Line {
	if !isPending(r) && !r.Scheduled && !r.Held {
		return nil
	}
	return linesOf(r.Card.Warnings)
}
