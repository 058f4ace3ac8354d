package render

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// hasSeparateNeeds reports whether r is a plan whose needs come from different steps. Only
// within one step do they take different people.
func hasSeparateNeeds(r approvals.Request) bool {
	hasAll := func(step approvals.Request) bool { return len(step.Needs) == len(r.Needs) }
	return isPlan(r) && len(r.Needs) > 1 && !slices.ContainsFunc(plan(r.Items).steps(), hasAll)
}

// describeSeparateNeeds gives no count of one, since a reader would add those up.
func describeSeparateNeeds(needs []approvals.Need, size int) string {
	var parts, named []string
	var note string
	for _, n := range needs {
		among := slices.Concat(n.Roles, n.People)
		if n.Count == 1 && len(among) > 0 {
			parts = append(parts, strings.Join(among, " or "))
		} else {
			parts = append(parts, n.String())
		}
		if slices.ContainsFunc(among, func(name string) bool { return slices.Contains(named, name) }) {
			note = "; one person can count for several steps"
		}
		named = append(named, among...)
	}
	return joinWithin(parts, ", and ", size) + note
}

// onlyWaitsForPeople reports whether each item that is not left out still lacks an approval.
func (p plan) onlyWaitsForPeople() bool {
	return !slices.ContainsFunc(p, func(item []approvals.Request) bool {
		ended := slices.ContainsFunc(item, func(s approvals.Request) bool { return s.State.Settled() })
		return !isLeftOut(item[0]) && (ended || !slices.ContainsFunc(item, isPending))
	})
}

// nameByAction is [plan.name], but spares a list of every second number where the steps are
// all of one action that are still in the plan.
func (p plan) nameByAction(steps []approvals.Request) string {
	action := steps[0].Action
	alike := p.where(func(s approvals.Request) bool { return s.Action == action && !isLeftOut(s) })
	if len(steps) < minAlike || !slices.EqualFunc(steps, alike, func(a, b approvals.Request) bool { return a.Step.Number == b.Step.Number }) {
		return p.name(steps)
	}
	return "every " + excerpt(spell.Line(action))
}
