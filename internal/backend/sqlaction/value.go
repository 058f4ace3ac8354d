package sqlaction

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// exactFloats bounds the floats that approvals accepts as JSON numbers.
const exactFloats = 1 << 53

// A tagged value has no exact form among JSON's scalars. It is an object, which
// nothing else read from a column is, so it cannot be mistaken for another value.
type tagged struct {
	Blob        *string `json:"hex,omitzero"`
	InvalidText string  `json:"invalid_utf8_hex,omitzero"`
	Number      string  `json:"number,omitzero"`
}

// jsonValue writes what a driver read from a column of the named type.
func jsonValue(value any, columnType string) ([]byte, error) {
	switch v := value.(type) {
	case nil, bool, int64:
		return encode(v), nil
	case float64:
		if columnType == "FLOAT4" {
			return jsonFloat(v, 32), nil
		}
		return jsonFloat(v, 64), nil
	case string:
		if columnType == "NUMERIC" {
			return jsonDecimal(v), nil
		}
		return jsonText(v), nil
	case []byte:
		// A document stays text. Parsing it would round its numbers, and merge its
		// null with SQL's.
		if columnType == "JSON" || columnType == "JSONB" || columnType == "XML" {
			return jsonText(string(v)), nil
		}
		return encode(tagged{Blob: new(hex.EncodeToString(v))}), nil
	case time.Time:
		return jsonTime(v.UTC(), columnType), nil
	}
	return nil, fmt.Errorf("the driver returned a value of type %T", value)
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
	return []byte(text)
}

// jsonDecimal gives a number only if every digit will survive being read as an
// int64 or a float64.
func jsonDecimal(text string) []byte {
	if exact, finite := new(big.Rat).SetString(text); finite {
		if exact.IsInt() && exact.Num().IsInt64() {
			return encode(exact.Num().Int64())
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
