package policy

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// A Form is what a fact's source promises to return.
type Form int

// The forms.
const (
	AnyForm Form = iota
	OneRow       // or null
	Rows         // a list, which may be empty and is never null
)

// FactForm returns the form of a fact as rules and templates see it.
func (a *Action) FactForm(name string) Form {
	if i := slices.Index(a.FactNames(), name); i >= 0 && a.def.Facts[i].Select == "" {
		return a.def.Facts[i].Form
	}
	return AnyForm
}

// CheckColumn refuses a column of a fact that is a list.
func (a *Action) CheckColumn(fact, column string) error {
	if a.FactForm(fact) != Rows {
		return nil
	}
	return fmt.Errorf("facts.%s is a list of rows, so it has no %s of its own; a rule can look at each row, as in facts.%[1]s.exists(row, row.%[2]s == …), and card.tables can show them", fact, column)
}

// checkRows refuses an expression that takes a list of rows for one row.
func (a *Action) checkRows(tree *ast.AST) error {
	for _, e := range descendants(tree, tree.Expr(), ast.SelectKind) {
		fact, isFact := strings.CutPrefix(pathOf(e), "facts.")
		parent, hasParent := e.Parent()
		if !isFact || !hasParent || a.FactForm(fact) != Rows {
			continue
		}
		if parent.Kind() == ast.SelectKind {
			return a.CheckColumn(fact, parent.AsSelect().FieldName())
		}
		call := parent.AsCall()
		if (call.FunctionName() == operators.Equals || call.FunctionName() == operators.NotEquals) &&
			slices.ContainsFunc(call.Args(), func(side ast.Expr) bool { return side.AsLiteral() == types.NullValue }) {
			return fmt.Errorf("facts.%s is a list of rows, which is never null; for no rows, write size(facts.%[1]s) == 0", fact)
		}
	}
	return nil
}
