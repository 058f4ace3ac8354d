package approvals

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/internal/moreslices"
	"github.com/countersign-dev/countersign/internal/spell"
)

// A warning names this many ranges of items and findings, and counts the rest. So however a plan
// is put together, it has only a few short warnings.
const (
	maxWarnedRanges = 6
	maxFindings     = 3
	maxQuoted       = 40 // bytes of a value
)

// A finding is some steps that are unusual, and how.
type finding struct {
	steps []*record
	words []Span
}

// warnings returns one field for each way in which the plan is unusual. Large amounts come first.
// actions are the steps that are still in the plan, by action, and all has the others too.
func warnings(large largeOnes, actions [][]*record, all []*record) (fields []Field) {
	warn := func(label string, found []finding) {
		if len(found) > 0 {
			fields = append(fields, warning(label, found))
		}
	}
	each := func(find func(like []*record) []finding) []finding { return slices.Concat(mapSlice(actions, find)...) }
	warn("Not typed by a requester", each(plantedArguments)) // only the first is always shown whole, and the title has the next
	warn("Far above the others", large.findings())
	warn("The same as a denied request", each(func(like []*record) []finding { return deniedBefore(like, true) }))
	warn("Over a budget", each(func(like []*record) []finding { return overBudget(like, all) }))
	warn("Needs more approval", each(needingMore))
	warn("Repeats an earlier step", each(repeatedSteps))
	warn("Unlike the others", each(func(like []*record) []finding { return oddArguments(like, large.steps()) }))
	warn("Changed since a denied request", each(func(like []*record) []finding { return deniedBefore(like, false) }))
	return fields
}

// plantedArguments has one finding for each argument and source.
func plantedArguments(like []*record) (found []finding) {
	var all []planted
	for _, step := range like {
		all = union(all, step.Planted)
	}
	for _, p := range all {
		steps := filter(like, func(step *record) bool { return slices.Contains(step.Planted, p) })
		found = append(found, finding{steps, []Span{dataSpan(p.Argument), serverSpan(" comes from " + p.Source)}})
	}
	return found
}

func warning(label string, found []finding) Field {
	var items []int
	var words []Span
	for i, f := range found {
		items = append(items, mapSlice(f.steps, func(step *record) int { return step.Place.Item })...)
		switch {
		case i == 0:
			words = slices.Concat([]Span{serverSpan(" (")}, f.words)
		case i < maxFindings:
			words = slices.Concat(words, []Span{serverSpan("; ")}, f.words)
		case i == maxFindings:
			words = append(words, serverSpan(fmt.Sprintf("; and %d more", len(found)-i)))
		}
	}
	return Field{Label: "⚠ " + label, Spans: slices.Concat([]Span{serverSpan(spell.Ranges("item", items, maxWarnedRanges))}, words, []Span{serverSpan(")")})}
}

// deniedBefore finds steps that are the very same as the last denied request of their action, or those that are not.
func deniedBefore(like []*record, same bool) []finding {
	steps := filter(like, func(step *record) bool { return step.Precedent != nil && (len(step.Precedent.Changes) == 0) == same })
	if len(steps) == 0 {
		return nil
	}
	p := steps[0].Precedent
	words := []Span{serverSpan(p.Denial.Person + " denied the " + like[0].Action + " "), dataSpan("…" + p.Request[max(0, len(p.Request)-MinTail):])}
	if p.Denial.Reason != "" && len(p.Denial.Reason) <= 3*maxQuoted {
		words = append(words, serverSpan(", saying "), dataSpan(p.Denial.Reason))
	}
	return []finding{{steps, words}}
}

func overBudget(like, all []*record) (found []finding) {
	type excess struct {
		Total
		step *record
	}
	var over []excess
	for _, step := range like {
		for _, t := range filter(step.Budgets, func(t Total) bool { return t.Over }) {
			over = append(over, excess{t, step})
		}
	}
	for _, budget := range moreslices.GroupBy(over, func(e excess) string { return e.Budget }) {
		highest := slices.MaxFunc(budget, func(a, b excess) int { return cmp.Compare(a.Amount, b.Amount) })
		text := highest.String()
		// The rules judged the steps by this total, and it stays as it was.
		if slices.ContainsFunc(all[:slices.Index(all, highest.step)], func(step *record) bool { return step.State == LeftOut && step.Action == like[0].Action }) {
			text += ", counting what was left out"
		}
		found = append(found, finding{mapSlice(budget, func(e excess) *record { return e.step }), []Span{serverSpan(text)}})
	}
	return found
}

// needingMore finds steps that need more people than most of their like.
func needingMore(like []*record) (found []finding) {
	needed := func(step *record) (people int) {
		for _, need := range step.Needs {
			people += need.Count
		}
		if step.Borrows {
			return 0
		}
		return people
	}
	usual := slices.Sorted(slices.Values(mapSlice(like, needed)))[(len(like)-1)/2]
	more := filter(like, func(step *record) bool { return needed(step) > usual })
	for _, steps := range moreslices.GroupBy(more, func(step *record) string { return describeNeeds(step.Needs) }) {
		found = append(found, finding{steps, []Span{serverSpan(fmt.Sprintf("%.100s", describeNeeds(steps[0].Needs)))}})
	}
	return found
}

// repeatedSteps leaves out the first of each kind, so that the items that it names can be left out.
func repeatedSteps(like []*record) (found []finding) {
	for _, same := range moreslices.GroupBy(like, func(step *record) string { return string(step.Arguments) }) {
		if len(same) > 1 {
			found = append(found, finding{same[1:], []Span{serverSpan(fmt.Sprintf("the %s of item %d", same[0].Action, same[0].Place.Item))}})
		}
	}
	return found
}

// oddArguments finds an argument in which at least four steps in five agree, and the rest do not.
func oddArguments(like, large []*record) (found []finding) {
	var names []string
	for _, step := range like {
		names = union(names, labelsOf(step.Card.Arguments))
	}
	for _, name := range names {
		values := moreslices.GroupBy(like, func(step *record) Span { return step.Card.argument(name) })
		usual := slices.MaxFunc(values, func(a, b []*record) int { return len(a) - len(b) })
		value := usual[0].Card.argument(name)
		odd := filter(like, func(step *record) bool {
			return step.Card.argument(name) != value && (value.Money == "" || !slices.Contains(large, step)) // that has its own warning
		})
		if len(odd) == 0 || len(usual)*5 < len(like)*4 {
			continue
		}
		words := []Span{serverSpan(name + " differs")}
		if value.Author == FromData && len(value.Text) <= maxQuoted { // free text stays with its step
			words = []Span{serverSpan(name + " is not "), value}
		}
		found = append(found, finding{odd, words})
	}
	return found
}
