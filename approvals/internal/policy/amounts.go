package policy

import (
	"maps"
	"math"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/parser"
)

// A limit is a value that a rule compares a budget with.
type limit struct {
	value *expression
	// excluded is set if that value is itself too much, as in budgets.daily < 100.
	excluded bool
}

// findLimits passes over a value that depends on more than the arguments and the facts.
func (a *Action) findLimits(budget string) (limits []limit) {
	for _, r := range a.rules {
		if r.when == nil {
			continue
		}
		for _, call := range descendants(r.when.tree, r.when.tree.Expr(), ast.CallKind) {
			excluded, compares := map[string]bool{
				operators.Less: true, operators.GreaterEquals: true, operators.LessEquals: false, operators.Greater: false,
			}[call.AsCall().FunctionName()]
			sides := call.AsCall().Args()
			side := slices.IndexFunc(sides, func(e ast.Expr) bool { return pathOf(e) == "budgets."+budget })
			if !compares || side < 0 {
				continue
			}
			source, err := parser.Unparse(sides[1-side], r.when.tree.SourceInfo())
			if err != nil {
				continue
			}
			if value, err := a.compileExpression(source, asAmount); err == nil {
				limits = append(limits, limit{value, excluded == (side == 0)})
			}
		}
	}
	return limits
}

// Limit returns the total past which the rules treat this request differently: the highest
// that the budget is over, or else the next. A comparison that makes no difference to this
// request, such as one for another kind of customer, states no limit.
func (a *Action) Limit(name string, in Inputs, s Situation) (most int64, found bool) {
	i := slices.IndexFunc(a.budgets, func(b budget) bool { return b.Name == name })
	if i < 0 {
		return 0, false
	}
	judgeAt := func(total int64) Match {
		supposed := s
		supposed.Budgets = map[string]int64{}
		maps.Copy(supposed.Budgets, s.Budgets)
		supposed.Budgets[name] = total
		return a.Judge(in, supposed)
	}
	var stated []int64
	for _, l := range a.budgets[i].limits {
		n, err := l.value.amount(a.variables(in))
		if l.excluded {
			n--
		}
		if err != nil || n < 0 || n == math.MaxInt64 || slices.Contains(stated, n) {
			continue
		}
		if within, over := judgeAt(n), judgeAt(n+1); within.Place != over.Place && !within.Broke && !over.Broke {
			stated = append(stated, n)
		}
	}
	if len(stated) == 0 {
		return 0, false
	}
	slices.Sort(stated)
	passed, _ := slices.BinarySearch(stated, s.Budgets[name])
	return stated[max(passed-1, 0)], true
}

// BudgetTerms returns the paths of the values that a budget's sum adds or subtracts, and of
// those that its per joins. Any other kind of term is "".
func (a *Action) BudgetTerms(name string) (sum, per []string) {
	for _, b := range a.budgets {
		if b.Name == name {
			return b.sum.terms(), b.per.terms()
		}
	}
	return nil, nil
}

// ResourcePath returns the path of the value that the grant of the rule at place covers,
// or "" if that is worked out.
func (a *Action) ResourcePath(place int) string { return pathOf(a.rules[place-1].resource.tree.Expr()) }

func (e *expression) terms() []string {
	if e == nil {
		return nil
	}
	return termsOf(e.tree.Expr())
}

func termsOf(e ast.Expr) []string {
	if call := e.AsCall(); call.FunctionName() == operators.Add || call.FunctionName() == operators.Subtract {
		return slices.Concat(termsOf(call.Args()[0]), termsOf(call.Args()[1]))
	}
	return []string{pathOf(e)}
}

// pathOf returns "" unless e is names with dots between them, such as facts.order.total.
func pathOf(e ast.Expr) string {
	var steps []string
	for ; e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly(); e = e.AsSelect().Operand() {
		steps = append(steps, e.AsSelect().FieldName())
	}
	if e.Kind() != ast.IdentKind {
		return ""
	}
	steps = append(steps, e.AsIdent())
	slices.Reverse(steps)
	return strings.Join(steps, ".")
}
