package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/ext"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// costLimit stops an expression that an agent's long list would make slow.
const costLimit = 1_000_000

// An expression is compiled CEL.
type expression struct {
	program cel.Program
	tree    *ast.AST
}

// A purpose decides what an expression can see.
type purpose int

const (
	asCondition purpose = iota // the request and its situation
	asKey                      // args and facts
	asAmount                   // the same
	asSelect                   // those, and value
	asDeciders                 // facts alone, so that the agent cannot name its own approver
	asAnything
)

var celEnvironments = sync.OnceValues(func() (map[purpose]*cel.Env, error) {
	fields := cel.MapType(cel.StringType, cel.DynType)
	base, err := cel.NewEnv(cel.Variable("facts", fields), cel.CrossTypeNumericComparisons(true), ext.Strings(), cel.EnableMacroCallTracking())
	args, value := []cel.EnvOption{cel.Variable("args", fields)}, []cel.EnvOption{cel.Variable("value", cel.DynType)}
	situation := []cel.EnvOption{
		cel.Variable("requesters", cel.ListType(fields)), cel.Variable("channel", cel.StringType),
		cel.Variable("now", cel.TimestampType), cel.Variable("budgets", cel.MapType(cel.StringType, cel.IntType)),
	}
	all := map[purpose]*cel.Env{asDeciders: base}
	for use, more := range map[purpose][]cel.EnvOption{
		asKey: args, asSelect: slices.Concat(args, value), asCondition: slices.Concat(args, situation), asAnything: slices.Concat(args, value, situation),
	} {
		if err == nil {
			all[use], err = base.Extend(more...)
		}
	}
	all[asAmount] = all[asKey]
	return all, err
})

func (a *Action) compileExpression(source string, use purpose) (*expression, error) {
	environments, err := celEnvironments()
	if err != nil {
		return nil, err
	}
	env := environments[use]
	checked, err := check(env, source, use)
	if err == nil {
		err = a.checkNames(checked.NativeRep())
	}
	if err != nil {
		return nil, err
	}
	if a.typedEnv == nil {
		if a.typedEnv, err = a.typed(environments[asAnything]); err != nil {
			return nil, err
		}
	}
	if _, err := check(a.typedEnv, source, use); err != nil {
		return nil, err
	}
	program, err := env.Program(checked, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
	return &expression{program, checked.NativeRep()}, err
}

// variables are what expressions see. CEL does not mix integers and doubles in
// arithmetic, so an argument declared a number is a double even when it is whole.
func (a *Action) variables(in Inputs) jsonvalue.Object {
	typed := maps.Clone(in.Args)
	for _, p := range a.Parameters {
		if n, whole := typed[p.Name].(int64); whole && p.Shape == Decimal && -jsonvalue.ExactFloats < n && n < jsonvalue.ExactFloats {
			typed[p.Name] = float64(n)
		}
	}
	return jsonvalue.Object{"args": typed, "facts": in.Facts}
}

func (e *expression) holds(variables jsonvalue.Object) (bool, error) {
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

func (e *expression) key(variables jsonvalue.Object) (string, error) {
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

func (e *expression) amount(variables jsonvalue.Object) (int64, error) {
	out, _, err := e.program.Eval(variables)
	if err != nil {
		return 0, err
	}
	if n, whole := out.Value().(int64); whole && n >= 0 {
		return n, nil
	}
	return 0, errors.New("it must give an integer that is not negative")
}

// names reads one string or a list of them. Null is nobody.
func (e *expression) names(variables jsonvalue.Object) (names []string, err error) {
	out, _, err := e.program.Eval(variables)
	if err != nil {
		return nil, err
	}
	value, err := plain(out)
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if name, ok := item.(string); ok {
			names = append(names, name)
		} else if item != nil {
			return nil, errors.New("people must be a string or a list of strings")
		}
	}
	return names, err
}

// optional compiles an expression that may have been left out, and is then nil.
func (a *Action) optional(source string, use purpose, found *Flaws, path ...string) *expression {
	if source == "" {
		return nil
	}
	e, err := a.compileExpression(source, use)
	found.Add(err, path...)
	return e
}
