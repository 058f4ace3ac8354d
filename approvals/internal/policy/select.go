package policy

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// SelectFact trims what the source of the i-th fact read. depth is as for [jsonvalue.Parse].
func (a *Action) SelectFact(i int, in Inputs, value any, depth int) (any, error) {
	return a.selectFacts[i].trim(a.variables(in), value, depth)
}

// SelectResult trims what the action returned.
func (a *Action) SelectResult(in Inputs, value any) (any, error) {
	return a.selectResult.trim(a.variables(in), value, 0)
}

// trim applies a select to what a back end returned. Null stays null, so that an
// expression need not guard against a thing that does not exist.
func (e *expression) trim(variables jsonvalue.Object, value any, depth int) (any, error) {
	if e == nil || value == nil {
		return value, nil
	}
	variables["value"] = value
	out, _, err := e.program.Eval(variables)
	if err == nil {
		value, err = plain(out)
	}
	if err != nil {
		return nil, fmt.Errorf("select: %.200s", err.Error())
	}
	// Parsing it again gives numbers their one form.
	return jsonvalue.Parse(jsonvalue.Canonical(value), depth)
}

// plain turns a CEL value into JSON's terms without passing integers through floats.
func plain(v ref.Val) (any, error) {
	switch v := v.(type) {
	case traits.Mapper:
		fields := jsonvalue.Object{}
		for keys := v.Iterator(); keys.HasNext().Value() == true; {
			key := keys.Next()
			name, ok := key.Value().(string)
			if !ok {
				return nil, errors.New("a map's keys must be strings")
			}
			var err error
			if fields[name], err = plain(v.Get(key)); err != nil {
				return nil, err
			}
		}
		return fields, nil
	case traits.Lister:
		list := []any{}
		for items := v.Iterator(); items.HasNext().Value() == true; {
			item, err := plain(items.Next())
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
	case bool, int64, uint64:
		return value, nil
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
