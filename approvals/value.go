package approvals

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth = 32

	// exactFloats bounds the whole numbers that survive being written as 1e3 or 1.0.
	exactFloats = 1 << 53
)

// An object is parsed JSON. Its values are nil, bool, int64, float64, string,
// []any or object. Every whole number is an int64, so IDs and amounts are exact.
type object = map[string]any

// parseJSON refuses what two readers could read differently: duplicate keys,
// invalid UTF-8, trailing data and whole numbers that would be rounded.
// depth is the number of levels that will be around the value when it is stored.
func parseJSON(data []byte, depth int) (any, error) {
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

func parseObject(data []byte) (object, error) {
	value, err := parseJSON(data, 0)
	if err != nil {
		return nil, err
	}
	fields, ok := value.(object)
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
	fields := object{}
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
	case err != nil, math.Abs(f) >= exactFloats:
		return nil, fmt.Errorf("the number %.40s cannot be kept exactly; write it as a 64-bit integer or a string", text)
	case f == math.Trunc(f):
		return int64(f), nil
	}
	return f, nil
}

// canonical writes a parsed value in its one form: keys sorted, no spaces.
func canonical(value any) []byte {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err) // parseJSON yields nothing that cannot be written
	}
	return data
}

// display gives a string as it is and anything else as JSON.
func display(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(canonical(value))
}
