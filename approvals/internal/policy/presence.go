package policy

import (
	"encoding/json"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// CEL's has(doc.key) is false of any text. A document can be text because of its column's
// type, or because of one long number in it, and would then slip past a rule that denies.

// refuseText is a name that no rule can spell.
const refuseText = "@refuse_text"

// strictPresence makes has() fail for a JSON object that is text.
func strictPresence() []cel.EnvOption {
	anything := cel.TypeParamType("T")
	return []cel.EnvOption{
		cel.Macros(cel.GlobalMacro(operators.Has, 1, func(build cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
			field := args[0].AsSelect() // CEL's own has() has accepted the expression
			return build.NewPresenceTest(build.NewCall(refuseText, field.Operand()), field.FieldName()), nil
		})),
		cel.Function(refuseText, cel.Overload(refuseText, []*cel.Type{anything}, anything, cel.UnaryBinding(func(v ref.Val) ref.Val {
			if text, ok := v.(types.String); ok && strings.HasPrefix(strings.TrimSpace(string(text)), "{") && json.Valid([]byte(text)) {
				return types.NewErr("has() cannot look into JSON that is text; read the key in the fact's query")
			}
			return v
		}))),
	}
}

func isPresenceTest(part ast.NavigableExpr) bool {
	return part.Kind() == ast.SelectKind && part.AsSelect().IsTestOnly()
}
