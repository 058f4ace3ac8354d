package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
)

// celType is what a schema proves of an argument's type.
func (p Parameter) celType() *cel.Type {
	if p.schema == nil {
		return cel.DynType
	}
	if p.schema.Enum != nil && !slices.ContainsFunc(p.schema.Enum.Values, func(v any) bool { _, text := v.(string); return !text }) {
		return cel.StringType
	}
	if p.schema.Types == nil || len(p.schema.Types.ToStrings()) != 1 {
		return cel.DynType
	}
	known := map[string]*cel.Type{
		"string": cel.StringType, "integer": cel.IntType, "boolean": cel.BoolType,
		"array": cel.ListType(cel.DynType), "object": cel.MapType(cel.StringType, cel.DynType),
	}
	if p.Shape == Decimal {
		return cel.DoubleType
	} else if t, ok := known[p.schema.Types.ToStrings()[0]]; ok {
		return t
	}
	return cel.DynType
}

// typed extends env with each argument's type. CEL prefers the longest declared name, so
// args.x takes that type while args stays a map. Nothing is ever run in this environment.
func (a *Action) typed(env *cel.Env) (*cel.Env, error) {
	declarations := []cel.EnvOption{cel.Variable("thread.untrusted", cel.BoolType), cel.Variable("thread.labels", cel.ListType(cel.StringType))}
	for _, p := range a.Parameters {
		declarations = append(declarations, cel.Variable("args."+p.Name, p.celType()))
	}
	return env.Extend(declarations...)
}

// check returns source's tree, or the first thing that would fail on every request.
func check(env *cel.Env, source string, use purpose) (*cel.Ast, error) {
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("not a valid CEL expression: %s (at character %d)", first.Message, first.Location.Column()+1)
	}
	out := checked.OutputType()
	is := func(types ...*cel.Type) bool { return slices.ContainsFunc(append(types, cel.DynType), out.IsExactType) }
	switch {
	case use == asCondition && !is(cel.BoolType):
		return nil, fmt.Errorf("a condition must be true or false, and this gives %s", out)
	case use == asKey && !is(cel.StringType, cel.IntType, cel.UintType):
		return nil, fmt.Errorf("this must give a string or an integer, and gives %s", out)
	case use == asAmount && !is(cel.IntType):
		return nil, fmt.Errorf("this must give an integer, and gives %s", out)
	case use == asDeciders && !is(cel.StringType, cel.ListType(cel.StringType), cel.ListType(cel.DynType)):
		return nil, fmt.Errorf("this must give a string or a list of them, and gives %s", out)
	}
	return checked, nil
}

func descendants(tree *ast.AST, e ast.Expr, kind ast.ExprKind) []ast.NavigableExpr {
	return ast.MatchDescendants(ast.NavigateExpr(tree, e), ast.KindMatcher(kind))
}

// checkNames refuses a field that no request will have.
func (a *Action) checkNames(tree *ast.AST) error {
	for _, e := range descendants(tree, tree.Expr(), ast.SelectKind) {
		if root := e.AsSelect().Operand().AsIdent(); root == "args" || root == "facts" || root == "budgets" {
			if err := a.CheckName(root, e.AsSelect().FieldName()); err != nil {
				return err
			}
		}
	}
	for _, e := range descendants(tree, tree.Expr(), ast.ComprehensionKind) {
		loop := e.AsComprehension()
		for _, use := range descendants(tree, loop.LoopStep(), ast.SelectKind) {
			field := use.AsSelect().FieldName()
			if loop.IterRange().AsIdent() == "requesters" && use.AsSelect().Operand().AsIdent() == loop.IterVar() && !slices.Contains(requesterFields, field) {
				return fmt.Errorf("a requester has no %s, only %s", field, strings.Join(requesterFields, ", "))
			}
		}
	}
	return cmp.Or(a.checkRead(tree), a.checkRows(tree))
}

// CheckName refuses args.name, facts.name or budgets.name if the action does not define it.
func (a *Action) CheckName(root, name string) error {
	var names []string
	switch root {
	case "args":
		for _, p := range a.Parameters {
			names = append(names, p.Name)
		}
	case "budgets":
		for _, b := range a.def.Budgets {
			names = append(names, b.Name)
		}
	default:
		names = a.FactNames()
	}
	if slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("%s.%s is not defined; this action's %s are: %s", root, name, root, cmp.Or(strings.Join(names, ", "), "none"))
}

// MayBeInteger is false if the schema rules integers out.
func (p Parameter) MayBeInteger() bool {
	return slices.Contains([]*cel.Type{cel.IntType, cel.DynType}, p.celType())
}
