package policy

import (
	"fmt"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/parser"
)

// Lint returns what is valid in the rules and probably not meant: a rule that can never
// be reached, or a test for a value or one of roles that cannot occur. It misses some of
// these, and reports nothing else.
func (a *Action) Lint(roles []string) Flaws {
	var found Flaws
	for i, r := range a.rules {
		path := []string{"rules", strconv.Itoa(i)}
		if j := slices.IndexFunc(a.rules[:i], r.shadowedBy); j >= 0 {
			found.Add(fmt.Errorf("this rule is never reached, because rule %d matches whenever it would", j+1), path...)
		}
		if r.when == nil {
			continue
		}
		for _, call := range descendants(r.when.tree, r.when.tree.Expr(), ast.CallKind) {
			found.Add(a.impossible(call.AsCall(), roles), append(path, "when")...)
			found.Add(a.doubtAboutRead(call.AsCall(), i), append(path, "when")...)
		}
	}
	return found
}

func (r rule) shadowedBy(earlier rule) bool {
	return earlier.when == nil || earlier.when.tree.Expr().AsLiteral() == types.True ||
		r.when != nil && r.when.whole().implies(earlier.when.whole())
}

// impossible looks at one comparison with a written value.
func (a *Action) impossible(call ast.CallExpr, roles []string) error {
	if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, call.FunctionName()) {
		return nil
	}
	left, right := call.Args()[0], call.Args()[1]
	values := []ast.Expr{right}
	if call.FunctionName() == operators.In {
		role, written := left.AsLiteral().(types.String)
		if holder := right.AsSelect(); written && holder.FieldName() == "roles" && holder.Operand().Kind() == ast.IdentKind &&
			!slices.Contains([]string{"args", "facts"}, holder.Operand().AsIdent()) && !slices.Contains(roles, string(role)) {
			return fmt.Errorf("there is no role %q", string(role))
		}
		values = right.AsList().Elements()
	}
	p, isArgument := a.Parameter(left.AsSelect().FieldName())
	if !isArgument || left.AsSelect().Operand().AsIdent() != "args" {
		return nil
	}
	for _, value := range values {
		if text, written := value.AsLiteral().(types.String); written && p.schema.Validate(string(text)) != nil {
			return fmt.Errorf("args.%s can never be %q", p.Name, string(text))
		}
	}
	return nil
}

// A clause is a part of a condition.
type clause struct {
	expr ast.Expr
	tree *ast.AST
}

func (e *expression) whole() clause { return clause{e.tree.Expr(), e.tree} }

func (c clause) operator() string { return c.expr.AsCall().FunctionName() }

func (c clause) operand(i int) clause { return clause{c.expr.AsCall().Args()[i], c.tree} }

func (c clause) same(other clause) bool {
	a, errA := parser.Unparse(c.expr, c.tree.SourceInfo())
	b, errB := parser.Unparse(other.expr, other.tree.SourceInfo())
	return errA == nil && errB == nil && a == b
}

// implies is true only if other holds whenever c does.
func (c clause) implies(other clause) bool {
	switch {
	case other.operator() == operators.LogicalAnd:
		return c.implies(other.operand(0)) && c.implies(other.operand(1))
	case c.operator() == operators.LogicalOr:
		return c.operand(0).implies(other) && c.operand(1).implies(other)
	case other.operator() == operators.LogicalOr:
		return c.implies(other.operand(0)) || c.implies(other.operand(1))
	case c.operator() == operators.LogicalAnd:
		return c.operand(0).implies(other) || c.operand(1).implies(other)
	}
	mine, bounded := c.bound()
	theirs, alike := other.bound()
	if !bounded || !alike || !c.operand(0).same(other.operand(0)) {
		return c.same(other)
	}
	return mine.upper == theirs.upper && (mine.limit < theirs.limit || mine.limit == theirs.limit && (mine.strict || !theirs.strict))
}

// A bound is a comparison with a written number. A lower one has its limit negated, so
// that a smaller limit is always the tighter.
type bound struct {
	limit         float64
	upper, strict bool
}

func (c clause) bound() (b bound, ok bool) {
	b, ok = map[string]bound{
		operators.Less: {1, true, true}, operators.LessEquals: {1, true, false},
		operators.Greater: {-1, false, true}, operators.GreaterEquals: {-1, false, false},
	}[c.operator()]
	if !ok {
		return b, false
	}
	switch n := c.operand(1).expr.AsLiteral().(type) {
	case types.Int:
		b.limit *= float64(n)
	case types.Double:
		b.limit *= float64(n)
	default:
		return b, false
	}
	return b, true
}
