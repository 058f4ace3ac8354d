package httpaction

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
)

// needsOnly reports whether a fact's select gives the same on the beginning of a list as it
// would on the whole. It errs towards no: each use of value has to be an item that is there,
// a field with no list in it, or a test of the size that is decided already.
func needsOnly(selection string, beginning json.RawMessage) bool {
	env, err := expressionEnvironment()
	if err != nil {
		return false
	}
	parsed, issues := env.Parse(selection)
	if issues.Err() != nil {
		return false
	}
	uses := ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), func(e ast.NavigableExpr) bool {
		return e.Kind() == ast.IdentKind && (e.AsIdent() == "value" || e.AsIdent() == ".value")
	})
	return !slices.ContainsFunc(uses, func(use ast.NavigableExpr) bool { return !isSettled(use, beginning) })
}

// isSettled reports whether more items would change nothing about this use of value.
func isSettled(use ast.NavigableExpr, value json.RawMessage) bool {
	isField := false
	parent, ok := use.Parent()
	for ; ok && parent.Kind() == ast.SelectKind; parent, ok = parent.Parent() {
		value, isField = fields(value)[parent.AsSelect().FieldName()], true
	}
	if isField && value != nil && !holdsList(value) {
		return true
	}
	var items []json.RawMessage
	if !ok || json.Unmarshal(value, &items) != nil {
		return false
	}
	if index, ok := lastOperand(parent, operators.Index); ok {
		return index < len(items)
	}
	comparison, ok := parent.Parent()
	if !ok || parent.Kind() != ast.CallKind || parent.AsCall().FunctionName() != overloads.Size {
		return false
	}
	bound, ok := lastOperand(comparison, operators.Equals, operators.NotEquals, operators.Greater, operators.LessEquals)
	if ok {
		return bound < len(items)
	}
	bound, ok = lastOperand(comparison, operators.GreaterEquals, operators.Less)
	return ok && bound <= len(items)
}

func holdsList(value json.RawMessage) bool {
	for tokens := json.NewDecoder(bytes.NewReader(value)); ; {
		if token, err := tokens.Token(); err != nil || token == json.Delim('[') {
			return !errors.Is(err, io.EOF)
		}
	}
}

// lastOperand returns N if e is one of the operations, with a whole number N written on its right.
func lastOperand(e ast.Expr, operations ...string) (int, bool) {
	if e.Kind() != ast.CallKind || !slices.Contains(operations, e.AsCall().FunctionName()) {
		return 0, false
	}
	n, ok := e.AsCall().Args()[1].AsLiteral().(types.Int)
	return int(n), ok
}
