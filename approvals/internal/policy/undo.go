package policy

import (
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// A Reversal is the action that undoes this one.
type Reversal struct {
	Action    string
	Arguments []UndoArgument
	Within    time.Duration
}

// An UndoArgument is one of its arguments, as an expression.
type UndoArgument struct {
	Name, Value string
}

func (a *Action) compileUndo(u Reversal, found *Flaws) (arguments []*expression) {
	if u.Action == "" || u.Within <= 0 {
		found.Add(errors.New("an undo needs an `action`, and a time `within` which it is offered"), "undo")
	}
	for _, arg := range u.Arguments {
		e, err := a.compileExpression(arg.Value, asUndo)
		found.Add(err, "undo", "args", arg.Name)
		arguments = append(arguments, e)
	}
	return arguments
}

// UndoArguments returns, as JSON, the arguments that undo a request. result is nil if the
// request has none. The action must have an undo.
func (a *Action) UndoArguments(in Inputs, result []byte) ([]byte, error) {
	variables, arguments := a.variables(in), jsonvalue.Object{}
	if result != nil {
		value, err := jsonvalue.Parse(result, 0)
		if err != nil {
			return nil, err
		}
		variables.set("result", value)
	}
	for i, arg := range a.def.Undo.Arguments {
		value, err := evaluate(a.undoArguments[i], variables, plain)
		if err != nil {
			return nil, fmt.Errorf("its argument %s: %.200s", arg.Name, err.Error())
		}
		arguments[arg.Name] = jsonvalue.Whole(value)
	}
	return jsonvalue.Canonical(arguments), nil
}

func (u Reversal) text() jsonvalue.Object {
	arguments := jsonvalue.Object{}
	for _, arg := range u.Arguments {
		arguments[arg.Name] = arg.Value
	}
	return jsonvalue.Object{"action": u.Action, "args": arguments, "within": u.Within.String()}
}
