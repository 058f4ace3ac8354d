package sqlaction

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A binding is the values of one statement. Given in their place, it gets to ask the server
// for the statement's types, on the statement's own connection and just before it runs.
type binding struct {
	values      []any
	wantColumns bool
	columns     []column
}

// RewriteQuery implements [pgx.QueryRewriter]. It leaves the statement's text as it is.
func (b *binding) RewriteQuery(ctx context.Context, conn *pgx.Conn, text string, _ []any) (string, []any, error) {
	limitMessages(ctx, conn)
	values, targets := slices.Clone(b.values), make([]column, len(b.values))
	needsTypes := b.wantColumns
	for i, value := range values {
		if read, ok := value.(fromFact); ok {
			values[i] = read.value
		}
		switch values[i].(type) {
		case []any, map[string]any:
			needsTypes = true
		}
	}
	if needsTypes {
		described, err := conn.PgConn().Prepare(ctx, "", text, nil)
		if err == nil {
			targets, b.columns, err = describe(ctx, conn, described)
		}
		if err != nil {
			return "", nil, err
		}
	}
	for i, value := range values {
		if value != nil {
			values[i] = postgresText(value, targets[i])
		}
	}
	return text, values, nil
}

// postgresText writes a value for the server to convert, which refuses 1.5 for an integer
// where a driver might round it. A list is an array where one is expected, and JSON elsewhere.
func postgresText(value any, target column) string {
	if !target.isDocument() {
		switch v := untagged(value).(type) {
		case []byte:
			if target.typeName == "BYTEA" {
				return `\x` + hex.EncodeToString(v)
			}
		case longNumber:
			if slices.Contains([]string{"NUMERIC", "FLOAT4", "FLOAT8"}, target.typeName) {
				return string(v)
			}
		}
	}
	if list, ok := value.([]any); ok && target.element != nil {
		return arrayText(list, *target.element)
	}
	if text, ok := value.(string); ok {
		return text
	}
	return string(encode(value))
}

// arrayEscaper and the quotes around every element keep a comma, a brace or NULL as text.
var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func arrayText(list []any, element column) string {
	items := make([]string, len(list))
	for i, item := range list {
		if inner, nested := item.([]any); nested && !element.isDocument() {
			items[i] = arrayText(inner, element)
		} else if item == nil {
			items[i] = "NULL"
		} else {
			items[i] = `"` + arrayEscaper.Replace(postgresText(item, element)) + `"`
		}
	}
	return "{" + strings.Join(items, ",") + "}"
}

// describe returns the types of a statement's parameters and of its result.
func describe(ctx context.Context, conn *pgx.Conn, s *pgconn.StatementDescription) (parameters, columns []column, err error) {
	for _, oid := range s.ParamOIDs {
		c, err := typeOf(ctx, conn, oid)
		if err != nil {
			return nil, nil, err
		}
		parameters = append(parameters, c)
	}
	for _, field := range s.Fields {
		c, err := typeOf(ctx, conn, field.DataTypeOID)
		if err != nil {
			return nil, nil, err
		}
		// A table's numeric with no stated scale may hold any fraction. The sum of integers
		// has the same type, but comes from no table.
		c.name, c.decimal = field.Name, c.typeName == "NUMERIC" && field.TableOID != 0 && field.TypeModifier < 0
		if c.element != nil {
			c.element.decimal = c.element.typeName == "NUMERIC" && field.TableOID != 0 && field.TypeModifier < 0
		}
		columns = append(columns, c)
	}
	return parameters, columns, nil
}

// sqlType finds what a domain is based on, and the element of an array with commas.
const sqlType = `SELECT typbasetype, CASE WHEN typinput = 'pg_catalog.array_in'::regproc AND typdelim = ',' THEN typelem ELSE 0 END
FROM pg_catalog.pg_type WHERE oid = $1::oid`

// typeOf asks the catalogue about any type that the driver does not know, such as an enum.
func typeOf(ctx context.Context, conn *pgx.Conn, oid uint32) (column, error) {
	if known, ok := conn.TypeMap().TypeForOID(oid); ok {
		name, isArray := strings.CutPrefix(strings.ToUpper(known.Name), "_")
		c := column{typeName: name, sentAsBytes: name == "JSON" || name == "JSONB" || name == "XML"}
		if isArray && name != "BOX" { // whose elements are not set apart by commas
			return column{element: &c}, nil
		}
		return c, nil
	}
	var base, element uint32
	if err := conn.QueryRow(ctx, sqlType, oid).Scan(&base, &element); err != nil || base == 0 && element == 0 {
		return column{}, err
	}
	if base != 0 {
		return typeOf(ctx, conn, base)
	}
	c, err := typeOf(ctx, conn, element)
	return column{element: &c}, err
}
