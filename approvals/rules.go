package approvals

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

const defaultExpiry = 7 * 24 * time.Hour

type rule struct {
	Rule
	when *expression
}

func (r Rule) gated() bool { return len(r.Approve) > 0 }

func (a *Action) compileRule(r Rule, found *flaws, path ...string) rule {
	compiled := rule{Rule: r}
	compiled.Expires = cmp.Or(r.Expires, defaultExpiry)
	verdicts := slices.DeleteFunc([]bool{r.Allow, r.Deny != "", r.gated()}, func(set bool) bool { return !set })
	if len(verdicts) != 1 {
		found.add(errors.New("a rule needs exactly one of `allow: true`, `deny: REASON` and `approve: {by: [ROLE]}`"), path...)
	}
	if r.Expires < 0 || slices.ContainsFunc(r.Approve, func(n Need) bool { return n.Count < 1 || len(n.Roles) == 0 }) {
		found.add(errors.New("approve needs a role in `by`, a quorum of at least 1 and an expiry in the future"), append(path, "approve")...)
	}
	if r.When != "" {
		var err error
		compiled.when, err = a.compileExpression(r.When, asCondition)
		found.add(err, append(path, "when")...)
	}
	return compiled
}

// A verdict is the rule that matched, and its place from 1. A denial that no
// rule spells out has the place of the rule that broke, or 0.
type verdict struct {
	Rule
	place int
}

// judge is the whole of policy. It is pure, and denies unless a rule says otherwise.
func (a *Action) judge(variables object) verdict {
	for i, r := range a.rules {
		if r.when != nil {
			matches, err := r.when.holds(variables)
			if err != nil {
				return verdict{Rule{Deny: fmt.Sprintf("Rule %d could not be evaluated (%.200s), which counts as a denial.", i+1, err)}, i + 1}
			}
			if !matches {
				continue
			}
		}
		return verdict{r.Rule, i + 1}
	}
	return verdict{Rule: Rule{Deny: "No rule allows this."}}
}
