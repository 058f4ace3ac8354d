package policy

import (
	"fmt"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// CheckUndoValues finds the values of the action's undo that target would always refuse. It
// passes over names that target does not have. The action must have an undo.
func (a *Action) CheckUndoValues(target *Action) (found Flaws) {
	for i, arg := range a.def.Undo.Arguments {
		if p, known := target.Parameter(arg.Name); known {
			found.Add(a.checkUndoValue(arg.Value, a.undoArguments[i], p), "undo", "args", arg.Name)
		}
	}
	return found
}

func (a *Action) checkUndoValue(source string, e *expression, p Parameter) error {
	if !readsRequest(e.tree) {
		return a.checkConstant(e, p)
	}
	environments, err := celEnvironments()
	if err != nil {
		return err
	}
	env, err := a.typed(environments[asUndo])
	if err != nil {
		return err
	}
	checked, err := check(env, source, asUndo)
	if err != nil {
		return err
	}
	if gives, takes := jsonType(checked.OutputType()), jsonType(p.celType()); gives != "" && takes != "" && gives != takes {
		return fmt.Errorf("this gives %s, and %s must be %s", gives, p.Name, takes)
	}
	return nil
}

func readsRequest(tree *ast.AST) bool {
	for _, e := range descendants(tree, tree.Expr(), ast.IdentKind) {
		if name := e.AsIdent(); name == "args" || name == "facts" || name == "result" {
			return true
		}
	}
	return false
}

func (a *Action) checkConstant(e *expression, p Parameter) error {
	value, err := evaluate(e, a.variables(Inputs{}), plain)
	if err != nil {
		return fmt.Errorf("this gives no value (%.200s)", err.Error())
	}
	if value = jsonvalue.Whole(value); value == nil && p.optional {
		return nil
	}
	if err := p.schema.Validate(value); err != nil {
		return joinProblems(misfit{p.Name, value, p.raw}.explain(err))
	}
	return nil
}

// jsonType is "" for a type that could become more than one kind of JSON value.
func jsonType(t *cel.Type) string {
	return map[cel.Kind]string{
		cel.StringKind: "a string", cel.IntKind: "a number", cel.UintKind: "a number", cel.DoubleKind: "a number",
		cel.BoolKind: "true or false", cel.ListKind: "a list", cel.MapKind: "an object",
	}[t.Kind()]
}
