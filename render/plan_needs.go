package render

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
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
