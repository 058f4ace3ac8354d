package policy

import (
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/ext"
)

// costLimit stops an expression that an agent's long list would make slow.
const costLimit = 1_000_000

// An expression is compiled CEL.
type expression struct {
	programs
	// tracked keep the value of each part. They are slower, and rarely needed.
	tracked func() (programs, error)
	tree    *ast.AST
}

// programs are the two ways to run one expression.
type programs struct {
	// extended has the operators of operators.go, and standard has CEL's own.
	extended, standard cel.Program
	compiled           *ast.AST
}

func newPrograms(env *cel.Env, checked *cel.Ast, option cel.EvalOption) (p programs, err error) {
	p.compiled = checked.NativeRep()
	limit := cel.CostLimit(costLimit)
	if p.standard, err = env.Program(checked, limit, cel.EvalOptions(option)); err == nil {
		p.extended, err = env.Program(checked, limit, extendOperators(env), cel.EvalOptions(option))
	}
	return p, err
}

// A purpose decides what an expression can see.
type purpose int

const (
	asCondition purpose = iota // the request and its situation
	asKey                      // args and facts
	asAmount                   // the same
	asSelect                   // those, and value
	asUndo                     // args, facts and result
	asDeciders                 // facts alone, so that the agent cannot name its own approver
	asAnything
	asProgram // anything, with the has() of presence.go
)

var celEnvironments = sync.OnceValues(func() (map[purpose]*cel.Env, error) {
	fields := cel.MapType(cel.StringType, cel.DynType)
	base, err := cel.NewEnv(append(mixedArithmetic(),
		cel.Variable("facts", fields), cel.CrossTypeNumericComparisons(true), ext.Strings(), cel.EnableMacroCallTracking())...)
	args, value := []cel.EnvOption{cel.Variable("args", fields)}, []cel.EnvOption{cel.Variable("value", cel.DynType)}
	result := []cel.EnvOption{cel.Variable("result", cel.DynType)}
	situation := []cel.EnvOption{
		cel.Variable("requesters", cel.ListType(fields)), cel.Variable("channel", cel.StringType),
		cel.Variable("now", cel.TimestampType), cel.Variable("budgets", cel.MapType(cel.StringType, cel.IntType)),
		cel.Variable("origin", cel.MapType(cel.StringType, cel.StringType)), cel.Variable("thread", fields),
	}
	all := map[purpose]*cel.Env{asDeciders: base}
	for use, more := range map[purpose][]cel.EnvOption{
		asKey: args, asSelect: slices.Concat(args, value), asCondition: slices.Concat(args, situation), asUndo: slices.Concat(args, result),
		asAnything: slices.Concat(args, value, result, situation), asProgram: slices.Concat(args, value, result, situation, strictPresence()),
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
	e := &expression{tree: checked.NativeRep()}
	if len(ast.MatchDescendants(ast.NavigateAST(e.tree), isPresenceTest)) > 0 {
		env = environments[asProgram]
		if checked, err = check(env, source, use); err != nil {
			return nil, err
		}
	}
	e.tracked = sync.OnceValues(func() (programs, error) { return newPrograms(env, checked, cel.OptTrackState) })
	e.programs, err = newPrograms(env, checked, cel.OptOptimize)
	return e, err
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
