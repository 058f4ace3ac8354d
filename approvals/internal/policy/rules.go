package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"cel.dev/cel-go/common/ast"
)

const (
	// DefaultExpiry is how long a request waits if its rule does not say.
	DefaultExpiry = 7 * 24 * time.Hour
	longestGrant  = time.Hour // the longest that a grant may last
	maxReminders  = 10        // the most reminders in one rule
)

type rule struct {
	Rule
	when     *expression
	deciders []*expression // one for each of Approve; nil where it has only roles
	resource *expression
	follows  bool // one of deciders may read an unbound fact
}

func (r Rule) needsApproval() bool { return len(r.Approve) > 0 }

func (a *Action) compileRule(r Rule, found *Flaws, path ...string) rule {
	at := func(keys ...string) []string { return slices.Concat(path, keys) }
	compiled := rule{Rule: r, when: a.optional(r.When, asCondition, found, at("when")...)}
	compiled.Expires = cmp.Or(r.Expires, DefaultExpiry)
	verdicts := slices.DeleteFunc([]bool{r.Allow, r.Deny != "", r.needsApproval()}, func(set bool) bool { return !set })
	if len(verdicts) != 1 {
		found.Add(errors.New("a rule needs exactly one of `allow: true`, `deny: REASON` and `approve: {by: [ROLE]}`"), path...)
	}
	if r.Expires < 0 || slices.ContainsFunc(r.Approve, func(n Need) bool { return n.Count < 1 || len(n.Roles)+len(n.People) == 0 && n.From == "" }) {
		found.Add(errors.New("approve needs a role in `by`, a quorum of at least 1 and an expiry in the future"), at("approve")...)
	}
	for i, n := range r.Approve {
		where := at("approve", "people")
		if len(r.Approve) > 1 {
			where = at("approve", "all", strconv.Itoa(i), "people")
		}
		deciders := a.optional(n.From, asDeciders, found, where...)
		compiled.deciders, compiled.follows = append(compiled.deciders, deciders), compiled.follows || a.mayReadUnboundFact(deciders)
	}

	outside := func(after time.Duration) bool { return after <= 0 || after >= compiled.Expires }
	if len(r.Remind) > maxReminders || slices.ContainsFunc(r.Remind, outside) {
		found.Add(fmt.Errorf("give at most %d times, each shorter than `expires` (%s)", maxReminders, compiled.Expires), at("approve", "remind")...)
	}
	if len(r.EscalateTo) > 0 && outside(r.EscalateAfter) {
		found.Add(fmt.Errorf("`after` must be shorter than `expires` (%s)", compiled.Expires), at("approve", "escalate")...)
	}
	if g := r.Grant; g != nil {
		if g.Resource == "" || g.For <= 0 || g.For > longestGrant || g.Times < 1 {
			found.Add(errors.New("a grant needs a `resource`, a `for` of at most an hour, and `times`"), at("approve", "grant")...)
		}
		compiled.resource = a.optional(g.Resource, asKey, found, at("approve", "grant", "resource")...)
	}
	if r.Window != nil {
		r.Window.check(found, slices.Clip(at("approve", "window"))...)
	}
	return compiled
}

// mayReadUnboundFact assumes that any use of facts other than facts.NAME does.
func (a *Action) mayReadUnboundFact(e *expression) bool {
	if e == nil {
		return false
	}
	return slices.ContainsFunc(descendants(e.tree, e.tree.Expr(), ast.IdentKind), func(ident ast.NavigableExpr) bool {
		var name string
		if parent, found := ident.Parent(); found {
			name = parent.AsSelect().FieldName()
		}
		return ident.AsIdent() == "facts" && slices.ContainsFunc(a.def.Facts, func(f Fact) bool { return f.Unbound && (name == "" || name == f.Name) })
	})
}
