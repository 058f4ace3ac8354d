package httpaction

import (
	"errors"
	"fmt"

	"cel.dev/cel-go/cel"
)

// A Condition is CEL over an answer that is true or false.
type Condition struct{ expression }

// ParseCondition compiles a call's failed_when.
func ParseCondition(source string) (*Condition, error) {
	e, out, err := parseExpression(source)
	if err == nil && !out.IsExactType(cel.BoolType) && !out.IsExactType(cel.DynType) {
		err = fmt.Errorf("a condition must be true or false, and this gives %s", out)
	}
	return &Condition{e}, err
}

func (c *Condition) holds(a *answer) (bool, error) {
	out, err := c.evaluate(a)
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
