package sqlaction

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// exactFloats bounds the floats that approvals accepts as JSON numbers.
const exactFloats = 1 << 53

// A tagged value has no exact form among JSON's scalars. It is an object, so it cannot be
// mistaken for another value of its column.
type tagged struct {
	Blob        *string `json:"hex,omitzero"`
	InvalidText string  `json:"invalid_utf8_hex,omitzero"`
	Number      string  `json:"number,omitzero"`
}

// jsonValue writes what a driver read from a column. A decimal always has a point, which
// makes it a decimal in rules too.
func jsonValue(value any, c column) ([]byte, error) {
	switch v := value.(type) {
	case nil, bool:
		return encode(v), nil
	case int64:
		return jsonDecimal(strconv.FormatInt(v, 10), c.decimal), nil
	case float64:
		if c.typeName == "FLOAT4" {
			return jsonFloat(v, 32), nil
		}
		return jsonFloat(v, 64), nil
	case string:
		if c.typeName == "NUMERIC" {
			return jsonDecimal(v, c.decimal || strings.Contains(v, ".")), nil
		}
		return c.fromText(v), nil
	case []byte:
		if c.sentAsBytes {
			return c.fromText(string(v)), nil
		}
		return encode(tagged{Blob: new(hex.EncodeToString(v))}), nil
	case time.Time:
		return jsonTime(v.UTC(), c.typeName), nil
	}
	return nil, fmt.Errorf("the driver returned a value of type %T", value)
}

// fromText parses an array or a document. One that would lose something stays text.
func (c column) fromText(text string) []byte {
	if c.element != nil && !c.asText {
		if list, err := jsonArray(text, *c.element); err == nil {
			return list
		}
	}
	if c.isDocument() && !c.asText {
		if document, ok := jsonDocument(text); ok {
			return document
		}
	}
	return jsonText(text)
}

func jsonText(text string) []byte {
	if !utf8.ValidString(text) {
		return encode(tagged{InvalidText: hex.EncodeToString([]byte(text))})
	}
	return encode(text)
}

func jsonFloat(f float64, bits int) []byte {
	text := strconv.FormatFloat(f, 'g', -1, bits)
	if math.IsNaN(f) || math.Abs(f) >= exactFloats {
		return encode(tagged{Number: text})
	}
	if f == math.Trunc(f) {
		return strconv.AppendFloat(nil, f, 'f', 1, 64)
	}
	return []byte(text)
}

// jsonDecimal gives a number only if every digit will survive being read as an
// int64 or a float64.
func jsonDecimal(text string, withPoint bool) []byte {
	if exact, finite := new(big.Rat).SetString(text); finite {
		if n := exact.Num().Int64(); exact.IsInt() && exact.Num().IsInt64() {
			if withPoint && -exactFloats < n && n < exactFloats {
				return fmt.Appendf(nil, "%d.0", n)
			}
			return encode(n)
		}
		f, _ := exact.Float64()
		shortest := strconv.FormatFloat(f, 'g', -1, 64)
		if back, ok := new(big.Rat).SetString(shortest); ok && back.Cmp(exact) == 0 && math.Abs(f) < exactFloats {
			return []byte(shortest)
		}
	}
	return encode(tagged{Number: text})
}

func jsonTime(t time.Time, columnType string) []byte {
	switch columnType {
	case "DATE":
		return encode(t.Format(time.DateOnly))
	case "TIMESTAMP":
		return encode(t.Format("2006-01-02T15:04:05.999999999"))
	}
	return encode(t.Format(time.RFC3339Nano))
}

// encode writes one of this package's values, none of which can fail to be written.
func encode(value any) []byte {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return data
}

// A longNumber is one that JSON could not hold.
type longNumber string

func (n longNumber) nearest() any {
	if f, err := strconv.ParseFloat(string(n), 64); err == nil && !math.IsNaN(f) {
		return f
	}
	return string(n)
}

// untagged returns the []byte, string or longNumber that a tagged value stands for, and
// any other value as it is.
func untagged(value any) any {
	fields, _ := value.(map[string]any)
	for tag, field := range fields {
		text, isText := field.(string)
		decoded, err := hex.DecodeString(text)
		switch {
		case len(fields) > 1 || !isText:
		case tag == "number":
			return longNumber(text)
		case tag == "hex" && err == nil:
			return decoded
		case tag == "invalid_utf8_hex" && err == nil:
			return string(decoded)
		}
	}
	return value
}
