package policy

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

var comparisonOperators = []string{
	operators.Equals, operators.NotEquals, operators.In,
	operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
}

// formsAgree reports whether each comparison and each has() that can be answered for both
// forms of the facts gets the same answer. Otherwise a type error in one part of a rule
// would turn another part around: has(doc.key) is false of any text, and "{}" has a size of 2.
func (e *expression) formsAgree(v variables) bool {
	tracked, err := e.tracked()
	if err != nil {
		return false
	}
	// A run that fails still tells the values of its parts.
	_, typed, _ := tracked.extended.Eval(v.typed)
	_, asText, _ := tracked.standard.Eval(v.asText)
	if typed == nil || asText == nil {
		return false
	}
	for _, part := range ast.MatchDescendants(ast.NavigateAST(tracked.compiled), isComparison) {
		a, _ := typed.State().Value(part.ID())
		b, _ := asText.State().Value(part.ID())
		if (a == types.True && b == types.False || a == types.False && b == types.True) && !readsLoopVariable(part) {
			return false
		}
	}
	return true
}

func isComparison(part ast.NavigableExpr) bool {
	return isPresenceTest(part) || part.Kind() == ast.CallKind && slices.Contains(comparisonOperators, part.AsCall().FunctionName())
}

// readsLoopVariable finds a part whose last value says nothing, since the two runs may
// leave its loop at different items.
func readsLoopVariable(part ast.NavigableExpr) bool {
	var loopVariables []string
	for outer, ok := part.Parent(); ok; outer, ok = outer.Parent() {
		if outer.Kind() == ast.ComprehensionKind {
			loopVariables = append(loopVariables, outer.AsComprehension().IterVar())
		}
	}
	return slices.ContainsFunc(ast.MatchDescendants(part, ast.KindMatcher(ast.IdentKind)), func(name ast.NavigableExpr) bool {
		return slices.Contains(loopVariables, name.AsIdent())
	})
}
