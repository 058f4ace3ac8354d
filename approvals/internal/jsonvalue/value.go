// Package jsonvalue reads and writes the arguments, facts and results of requests. Each
// value has exactly one encoding, so the same value is shown, hashed and run.
package jsonvalue

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth = 32 // the deepest nesting of arguments, facts or a result

	// ExactFloats bounds the whole numbers that survive being written as 1e3 or 1.0.
	ExactFloats = 1 << 53
)

// An Object is parsed JSON. Its values are nil, bool, int64, float64, string,
// []any or Object. Every whole number is an int64, so IDs and amounts are exact.
type Object = map[string]any

// Parse refuses what two readers could read differently: duplicate keys,
// invalid UTF-8, trailing data and whole numbers that would be rounded.
// depth is the number of levels that will be around the value when it is stored.
func Parse(data []byte, depth int) (any, error) {
	value, err := ParseDecimals(data, depth)
	return Whole(value), err
}

// ParseDecimals is [Parse], except that a number written like 20.0 stays a float64.
// That form is for expressions only. [Whole] gives the one that is shown and stored.
func ParseDecimals(data []byte, depth int) (any, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	value, err := readValue(dec, depth)
	if err != nil {
		return nil, err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the first JSON value")
	}
	return value, nil
}

// ParseObject is [Parse] for data that must be an object.
func ParseObject(data []byte) (Object, error) {
	value, err := Parse(data, 0)
	if err != nil {
		return nil, err
	}
	fields, ok := value.(Object)
	if !ok {
		return nil, errors.New("expected a JSON object")
	}
	return fields, nil
}

func readValue(dec *jsontext.Decoder, depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("values are nested more than %d deep", maxDepth)
	}
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return readObject(dec, depth+1)
	case '[':
		return readList(dec, depth+1)
	case '"':
		return token.String(), nil
	case '0':
		return parseNumber(token.String())
	case 'n':
		return nil, nil
	default:
		return token.Bool(), nil
	}
}

func readObject(dec *jsontext.Decoder, depth int) (any, error) {
	fields := Object{}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		if fields[name], err = readValue(dec, depth); err != nil {
			return nil, err
		}
	}
	_, err := dec.ReadToken()
	return fields, err
}

func readList(dec *jsontext.Decoder, depth int) (any, error) {
	list := []any{}
	for dec.PeekKind() != ']' {
		item, err := readValue(dec, depth)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := dec.ReadToken()
	return list, err
}

func parseNumber(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil, math.Abs(f) >= ExactFloats:
		return nil, fmt.Errorf("the number %.40s cannot be kept exactly; write it as a 64-bit integer or a string", text)
	case f == math.Trunc(f) && !strings.Contains(text, "."):
		return int64(f), nil
	}
	return f, nil
}

// Whole returns value with every whole number as an int64. It changes nothing in value, and
// shares with it the parts that hold no such number.
func Whole(value any) any {
	value, _ = whole(value)
	return value
}

func whole(value any) (result any, differs bool) {
	switch v := value.(type) {
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < ExactFloats {
			return int64(v), true
		}
	case []any:
		var list []any
		for i, item := range v {
			if item, differs := whole(item); differs {
				if list == nil {
					list = slices.Clone(v)
				}
				list[i] = item
			}
		}
		if list != nil {
			return list, true
		}
	case Object:
		var fields Object
		for name, field := range v {
			if field, differs := whole(field); differs {
				if fields == nil {
					fields = maps.Clone(v)
				}
				fields[name] = field
			}
		}
		if fields != nil {
			return fields, true
		}
	}
	return value, false
}

// Canonical writes a parsed value in its one form: keys sorted, no spaces.
func Canonical(value any) []byte {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err) // Parse yields nothing that cannot be written
	}
	return data
}

// Display gives a string as it is and anything else as JSON.
func Display(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(Canonical(value))
}

// Same reports whether two parsed values are equal.
func Same(a, b any) bool { return bytes.Equal(Canonical(a), Canonical(b)) }

// WithDecimals is [Canonical], but writes a whole float64 with a decimal point, so that
// [ParseDecimals] reads it back as one.
func WithDecimals(value any) []byte {
	data, err := json.Marshal(value, json.Deterministic(true), json.WithMarshalers(json.MarshalFunc(func(f float64) ([]byte, error) {
		if f == math.Trunc(f) {
			return strconv.AppendFloat(nil, f, 'f', 1, 64), nil
		}
		return Canonical(f), nil
	})))
	if err != nil {
		panic(err) // as in Canonical
	}
	return data
}

// Walk passes on each key and each value that is no list, object or null, in the order of
// [Canonical]. It stops as soon as either function returns false, and then does so too.
func Walk(value any, key func(string) bool, scalar func(any) bool) bool {
	switch v := value.(type) {
	case nil:
		return true
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !Walk(item, key, scalar) })
	case Object:
		return !slices.ContainsFunc(slices.Sorted(maps.Keys(v)), func(name string) bool { return !key(name) || !Walk(v[name], key, scalar) })
	}
	return scalar(value)
}
