package sqlaction

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"
)

// maxNesting leaves room, within what approvals accepts, for the row and the arrays around a document.
const maxNesting = 20

// jsonDocument returns the JSON in a column, unless reading it would lose something: digits
// of a number, a repeated key, or the difference between JSON's null and SQL's. A bare
// string stays as it is too, in its quotes, so that it differs from all of those.
func jsonDocument(text string) (document []byte, ok bool) {
	value := jsontext.Value(text)
	if value.Compact() != nil || value.Kind() == 'n' || value.Kind() == '"' {
		return nil, false
	}
	for dec := jsontext.NewDecoder(bytes.NewReader(value)); ; {
		token, err := dec.ReadToken()
		if err != nil || dec.StackDepth() > maxNesting {
			return value, errors.Is(err, io.EOF)
		}
		if token.Kind() == '0' && !isExact(token.String()) {
			return nil, false
		}
	}
}

// isExact reports whether approvals will read a number with all of its digits.
func isExact(number string) bool {
	const longestExponent = len("e-308") // a longer one would be slow to work out
	if at := strings.IndexAny(number, "eE"); at >= 0 && len(number)-at > longestExponent {
		return false
	}
	written := jsonDecimal(number, true)
	return written[0] != '{' && (bytes.ContainsAny(written, ".e") || string(written) == number)
}

// jsonArray turns the text of a PostgreSQL array into a list, or lists of lists.
func jsonArray(text string, element column) ([]byte, error) {
	if !strings.HasPrefix(text, "{") {
		return nil, errors.New("its indexes do not start at 1")
	}
	types := pgtype.NewMap()
	var array pgtype.Array[pgtype.Text]
	if err := types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &array); err != nil {
		return nil, err
	}
	items := make([][]byte, len(array.Elements))
	for i, item := range array.Elements {
		value, err := driverValue(types, element, item)
		if err == nil {
			items[i], err = jsonValue(value, element)
		}
		if err != nil {
			return nil, err
		}
	}
	for d := len(array.Dims) - 1; d > 0; d-- {
		var lists [][]byte
		for length := int(array.Dims[d].Length); len(items) > 0; items = items[length:] {
			lists = append(lists, jsonList(items[:length]))
		}
		items = lists
	}
	return jsonList(items), nil
}

// driverValue reads an element as the driver reads a column of its type.
func driverValue(types *pgtype.Map, element column, item pgtype.Text) (any, error) {
	if !item.Valid {
		return nil, nil
	}
	switch name := strings.ToLower(element.typeName); name {
	case "bool", "bytea", "int2", "int4", "int8", "float4", "float8", "date", "timestamp", "timestamptz":
		t, _ := types.TypeForName(name)
		return t.Codec.DecodeDatabaseSQLValue(types, t.OID, pgtype.TextFormatCode, []byte(item.String))
	}
	return item.String, nil
}

func jsonList(items [][]byte) []byte {
	return append(append([]byte("["), bytes.Join(items, []byte(","))...), ']')
}
