package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
)

// tickPrefix and an item's number name the checkbox that leaves it out.
const tickPrefix = "leave_out."

// A planItem is an item of a plan as its page draws it.
type planItem struct {
	Number int
	Atomic bool
	Steps  []planStep
	// Open is set while some of it has yet to begin, and so can be left out.
	Open bool
}

type planStep struct {
	render.Step
	State approvals.State
}

// Tick names the item's checkbox.
func (i planItem) Tick() string { return tickPrefix + strconv.Itoa(i.Number) }

func planItems(plan approvals.Request, view render.View) (items []planItem) {
	for i, worded := range view.Items {
		item := planItem{Number: worded.Number, Atomic: worded.Atomic}
		for j, step := range plan.Items[i] {
			item.Steps = append(item.Steps, planStep{worded.Steps[j], step.State})
			item.Open = item.Open || step.State == approvals.Pending || step.Queued || step.Held || step.Scheduled
		}
		items = append(items, item)
	}
	return items
}

// ticked lists the items that the form has ticked, as [approvals.Decision.Items] takes them.
// It passes on what is no item, so that Decide refuses it.
func (v *visit) ticked() string {
	var numbers []string
	for name := range v.r.PostForm {
		if number, isTick := strings.CutPrefix(name, tickPrefix); isTick {
			numbers = append(numbers, number)
		}
	}
	slices.SortFunc(numbers, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return strings.Join(numbers, ", ")
}

// tickMistake keeps an approval from running what its sender meant to leave out, and a denial
// from ending what they meant to keep. It returns the zero ruling if the form is in order.
func (v *visit) tickMistake(choice approvals.Choice) approvals.Ruling {
	switch ticked := v.ticked() != ""; {
	case ticked && choice != approvals.LeaveOut:
		return approvals.Ruling{Refusal: approvals.BadValues, Message: "Nothing was decided, because some items are ticked. Leave those out first, or untick them to decide the whole plan."}
	case !ticked && choice == approvals.LeaveOut:
		return approvals.Ruling{Refusal: approvals.BadValues, Message: "Nothing was left out. Tick the items to leave out first."}
	}
	return approvals.Ruling{}
}
