package policy

import (
	"errors"
	"fmt"
	"regexp"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types/ref"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// A wrongResult is a value that does not suit the expression's purpose.
type wrongResult string

func (w wrongResult) Error() string { return string(w) }

// typeError finds CEL's complaints about operands, which have no Go types of their own.
var typeError = regexp.MustCompile(`^(no such overload|type conversion error|error during formatting|division by zero)`)

// evaluate runs e on the facts with their columns' types. An expression may instead be
// written for an array as text, or for a whole decimal as an integer, as the first release
// gave them. So if the types do not fit, it runs once more in just that way. That
// run may answer what the first could not, and may not contradict it.
func evaluate[T any](e *expression, v variables, read func(ref.Val) (T, error)) (T, error) {
	result, err := evaluateWith(e.extended, v.typed, read)
	if _, wrong := errors.AsType[wrongResult](err); wrong || err != nil && typeError.MatchString(err.Error()) {
		if result, err := evaluateWith(e.standard, v.asText, read); err == nil && e.formsAgree(v) {
			return result, nil
		}
	}
	return result, err
}

func evaluateWith[T any](program cel.Program, variables jsonvalue.Object, read func(ref.Val) (T, error)) (result T, err error) {
	out, _, err := program.Eval(variables)
	if err != nil {
		return result, err
	}
	return read(out)
}

func (e *expression) holds(v variables) (bool, error) {
	return evaluate(e, v, func(out ref.Val) (bool, error) {
		holds, ok := out.Value().(bool)
		if !ok {
			return false, wrongResult("it is neither true nor false")
		}
		return holds, nil
	})
}

// key prefers standard CEL on the stored facts. Keys are kept in ledgers, and one that was
// spelled in a new way would let a request be applied twice.
func (e *expression) key(v variables) (string, error) {
	if key, err := evaluateWith(e.standard, v.stored, readKey); err == nil {
		return key, nil
	}
	return evaluate(e, v, readKey)
}

func readKey(out ref.Val) (string, error) {
	switch key := out.Value().(type) {
	case int64, uint64:
		return fmt.Sprint(key), nil
	case string:
		if key != "" {
			return key, nil
		}
	}
	return "", wrongResult("it must give an integer or a string that is not empty")
}

// amount takes a decimal that is whole, such as a price times 100.
func (e *expression) amount(v variables) (int64, error) {
	return evaluate(e, v, func(out ref.Val) (int64, error) {
		if n, whole := jsonvalue.Whole(out.Value()).(int64); whole && n >= 0 {
			return n, nil
		}
		return 0, wrongResult("it must give an integer that is not negative")
	})
}

// names reads one string or a list of them. Null is nobody.
func (e *expression) names(v variables) ([]string, error) {
	return evaluate(e, v, func(out ref.Val) (names []string, err error) {
		value, err := plain(out)
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			if name, ok := item.(string); ok {
				names = append(names, name)
			} else if item != nil {
				return nil, wrongResult("people must be a string or a list of strings")
			}
		}
		return names, err
	})
}
