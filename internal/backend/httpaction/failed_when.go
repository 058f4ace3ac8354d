package httpaction

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"

	"github.com/countersign-dev/countersign/internal/memory"
)

// conditionCost stops a condition that a long answer would make slow.
const conditionCost = 1_000_000

// A Condition is CEL over an answer's value and status.
type Condition struct{ program cel.Program }

var conditionEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable("value", cel.DynType), cel.Variable("status", cel.IntType),
		cel.CrossTypeNumericComparisons(true), ext.Strings(),
		// Otherwise has(value.errors) would be false of a list or a text, which proves nothing.
		cel.EnableErrorOnBadPresenceTest(true))
})

// ParseCondition compiles a call's failed_when.
func ParseCondition(source string) (*Condition, error) {
	env, err := conditionEnvironment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("not a valid CEL expression over `value` and `status`: %s (at character %d)", first.Message, first.Location.Column()+1)
	}
	if out := checked.OutputType(); !out.IsExactType(cel.BoolType) && !out.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("a condition must be true or false, and this gives %s", out)
	}
	program, err := env.Program(checked, cel.CostLimit(conditionCost))
	return &Condition{program}, err
}

func (c *Condition) holds(a *answer) (holds bool, err error) {
	data, err := a.value()
	if err != nil {
		return false, err
	}
	err = memory.Decode(a.host, data, func() (err error) {
		holds, err = c.evaluate(data, a.status)
		return err
	})
	return holds, err
}

func (c *Condition) evaluate(data []byte, status int) (bool, error) {
	var value any
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(&value); err != nil {
		return false, err
	}
	out, _, err := c.program.Eval(map[string]any{"value": value, "status": status})
	if err != nil {
		return false, err
	}
	holds, ok := out.Value().(bool)
	if !ok {
		return false, errors.New("it is neither true nor false")
	}
	return holds, nil
}

// checkBody looks for a failure inside a 2xx answer. Only a condition that holds gives an
// [approvals.Failure]. One that cannot be evaluated gives an error that proves nothing.
func (c *Call) checkBody(a *answer) error {
	if c.FailedWhen == nil {
		return nil
	}
	failed, err := c.FailedWhen.holds(a)
	if err != nil {
		return fmt.Errorf("failed_when could not be evaluated (%.100s); %v", err.Error(), a)
	}
	if failed {
		return failure("%v, which failed_when counts as a failure", a)
	}
	return nil
}
