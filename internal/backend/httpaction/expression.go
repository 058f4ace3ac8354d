package httpaction

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/countersign-dev/countersign/internal/memory"
)

// expressionCost stops an expression that a long answer would make slow.
const expressionCost = 1_000_000

// An expression is CEL over an answer's value and status.
type expression struct{ program cel.Program }

var expressionEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable("value", cel.DynType), cel.Variable("status", cel.IntType),
		cel.CrossTypeNumericComparisons(true), ext.Strings(),
		// Otherwise has(value.errors) would be false of a list or a text, which proves nothing.
		cel.EnableErrorOnBadPresenceTest(true))
})

func parseExpression(source string) (e expression, out *cel.Type, err error) {
	env, err := expressionEnvironment()
	if err != nil {
		return e, nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return e, nil, fmt.Errorf("not a valid CEL expression over `value` and `status`: %s (at character %d)", first.Message, first.Location.Column()+1)
	}
	e.program, err = env.Program(checked, cel.CostLimit(expressionCost))
	return e, checked.OutputType(), err
}

func (e expression) evaluate(a *answer) (out ref.Val, err error) {
	data, err := a.value()
	if err != nil {
		return nil, err
	}
	err = memory.Decode(a.host, data, func() (err error) {
		var value any
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.UseNumber()
		if err := dec.Decode(&value); err != nil {
			return err
		}
		out, _, err = e.program.Eval(map[string]any{"value": value, "status": a.status})
		return err
	})
	return out, err
}
