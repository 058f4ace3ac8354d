package policy

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// SelectResult parses what the action returned, and trims it. Null stays null, so that an
// expression need not guard against a thing that does not exist.
func (a *Action) SelectResult(in Inputs, result []byte) (any, error) {
	value, err := jsonvalue.ParseDecimals(result, 0)
	if err == nil && value != nil && a.selectResult != nil {
		v := a.variables(in)
		v.typed["value"], v.asText["value"] = value, jsonvalue.Whole(value)
		value, err = a.selectResult.trim(v, 0)
	}
	return jsonvalue.Whole(value), err
}

// trim applies a select. Decimals stay decimals. depth is as for [jsonvalue.Parse].
func (e *expression) trim(v variables, depth int) (any, error) {
	value, err := evaluate(e, v, plain)
	if errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("select: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("select: %.200s", err.Error())
	}
	_, err = jsonvalue.Parse(jsonvalue.Canonical(value), depth) // it must be readable once it is stored
	return value, err
}

// An expression can repeat a large value many times at little cost, so what it gives is
// counted as it is copied.
const (
	maxPlainValues = 70_000 // more than fit in a result
	maxPlainText   = 1 << 20
)

// ErrTooLarge means that an expression gave more than any fact or result may hold.
var ErrTooLarge = fmt.Errorf("it gives over %d values or %d MiB, which is too large", maxPlainValues, maxPlainText>>20)

// plain turns a CEL value into JSON's terms without passing integers through floats.
func plain(v ref.Val) (any, error) { return new(copied).plain(v) }

type copied struct{ values, text int }

func (c *copied) plain(v ref.Val) (any, error) {
	if text, ok := v.(types.String); ok {
		c.text += len(text)
	}
	if c.values++; c.values > maxPlainValues || c.text > maxPlainText {
		return nil, ErrTooLarge
	}
	switch v := v.(type) {
	case traits.Mapper:
		fields := jsonvalue.Object{}
		for keys := v.Iterator(); keys.HasNext().Value() == true; {
			key := keys.Next()
			name, ok := key.Value().(string)
			if !ok {
				return nil, errors.New("a map's keys must be strings")
			}
			c.text += len(name)
			var err error
			if fields[name], err = c.plain(v.Get(key)); err != nil {
				return nil, err
			}
		}
		return fields, nil
	case traits.Lister:
		list := []any{}
		for items := v.Iterator(); items.HasNext().Value() == true; {
			item, err := c.plain(items.Next())
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
	return plainScalar(v)
}

func plainScalar(v ref.Val) (any, error) {
	if v.Type().TypeName() == "null_type" {
		return nil, nil
	}
	switch value := v.Value().(type) {
	case bool, int64:
		return value, nil
	case uint64:
		if value <= math.MaxInt64 {
			return int64(value), nil
		}
	case string:
		if utf8.ValidString(value) {
			return value, nil
		}
	case float64:
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			return value, nil
		}
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano), nil
	}
	return nil, fmt.Errorf("this %s has no form in JSON", v.Type().TypeName())
}
