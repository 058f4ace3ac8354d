package approvals

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/ext"
)

// costLimit stops an expression that an agent's long list would make slow.
const costLimit = 1_000_000

var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	fields := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.Variable("args", fields),
		cel.Variable("facts", fields),
		cel.CrossTypeNumericComparisons(true),
		ext.Strings(),
	)
})

// An expression is compiled CEL over args and facts.
type expression struct {
	program cel.Program
}

type purpose int

const (
	asCondition purpose = iota
	asKey
	asSelect // which also sees value
)

func (a *Action) compileExpression(source string, use purpose) (*expression, error) {
	env, err := celEnvironment()
	if err == nil && use == asSelect {
		env, err = env.Extend(cel.Variable("value", cel.DynType))
	}
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("not a valid CEL expression: %s (at character %d)", first.Message, first.Location.Column()+1)
	}
	if out := checked.OutputType(); use == asCondition && !out.IsExactType(cel.BoolType) && !out.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("a condition must be true or false, and this gives %s", out)
	}
	for _, e := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.KindMatcher(ast.SelectKind)) {
		if root := e.AsSelect().Operand().AsIdent(); root == "args" || root == "facts" {
			if err := a.checkName(root, e.AsSelect().FieldName()); err != nil {
				return nil, err
			}
		}
	}
	program, err := env.Program(checked, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
	return &expression{program}, err
}

// variables are what expressions see. CEL does not mix integers and doubles in
// arithmetic, so an argument declared a number is a double even when it is whole.
func (a *Action) variables(in Inputs) object {
	typed := maps.Clone(in.args)
	for _, p := range a.parameters {
		if n, whole := typed[p.name].(int64); whole && p.shape == decimal && -exactFloats < n && n < exactFloats {
			typed[p.name] = float64(n)
		}
	}
	return object{"args": typed, "facts": in.facts}
}

func (e *expression) holds(variables object) (bool, error) {
	out, _, err := e.program.Eval(variables)
	if err != nil {
		return false, err
	}
	holds, ok := out.Value().(bool)
	if !ok {
		return false, errors.New("it is neither true nor false")
	}
	return holds, nil
}

func (e *expression) key(variables object) (string, error) {
	out, _, err := e.program.Eval(variables)
	if err != nil {
		return "", err
	}
	switch key := out.Value().(type) {
	case int64, uint64:
		return fmt.Sprint(key), nil
	case string:
		if key != "" {
			return key, nil
		}
	}
	return "", errors.New("it must give an integer or a string that is not empty")
}

func listOr(items []string, none string) string {
	if len(items) == 0 {
		return none
	}
	return strings.Join(items, ", ")
}
