// Package tabular lays a result out in rows and columns, for people. It keeps the order of the
// columns and the digits of the numbers as the back end wrote them.
package tabular

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/internal/spreadsheet"
)

const (
	// firstRowsSize is about five messages.
	firstRowsSize = 12 << 10
	// onlyColumn is for items that are no objects.
	onlyColumn = "value"
)

// A Table is a result in rows. One that is no list is a single row, and null is none.
type Table struct {
	Columns []string
	items   []jsontext.Value
	// places has each column's, if the items are objects.
	places map[string]int
}

// A queryResult is what the SQL back end puts around its rows.
type queryResult struct {
	Rows      []jsontext.Value `json:"rows"`
	Truncated bool             `json:"truncated"`
	Note      string           `json:"note"`
}

func asQuery(result []byte) (q queryResult, is bool) {
	err := json.Unmarshal(result, &q, json.RejectUnknownMembers(true))
	return q, err == nil && q.Rows != nil && (q.Truncated || q.Note == "")
}

// WhyIncomplete returns "" unless result is that of a query which had more rows.
func WhyIncomplete(result []byte) string {
	if q, is := asQuery(result); is && q.Truncated {
		return cmp.Or(q.Note, fmt.Sprintf("The query found more than these %d rows.", len(q.Rows)))
	}
	return ""
}

// Of lays result out.
func Of(result []byte) Table {
	var t Table
	if q, is := asQuery(result); is {
		t.items = q.Rows
	} else if json.Unmarshal(result, &t.items) != nil {
		t.items = []jsontext.Value{bytes.TrimSpace(result)}
	}
	t.places = map[string]int{}
	for _, item := range t.items {
		for name := range members(item) {
			if _, known := t.places[name]; !known {
				t.places[name], t.Columns = len(t.Columns), append(t.Columns, name)
			}
		}
		// Objects with little in common would give far more cells than the result has bytes.
		if item.Kind() != '{' || !item.IsValid() || len(t.Columns)*len(t.items) > len(result) {
			t.Columns = nil
			break
		}
	}
	if t.Columns == nil {
		t.Columns, t.places = []string{onlyColumn}, nil
	}
	return t
}

// members yields nothing for a value that is no object.
func members(object jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		dec := jsontext.NewDecoder(bytes.NewBuffer(object))
		if opening, err := dec.ReadToken(); err != nil || opening.Kind() != '{' {
			return
		}
		for dec.PeekKind() == '"' {
			token, err := dec.ReadToken()
			if err != nil {
				return
			}
			name := token.String()
			if value, err := dec.ReadValue(); err != nil || !yield(name, value.Clone()) {
				return
			}
		}
	}
}

// Len counts the rows.
func (t Table) Len() int { return len(t.items) }

// cells has nil where item lacks a column.
func (t Table) cells(item jsontext.Value) []jsontext.Value {
	if t.places == nil {
		return []jsontext.Value{item}
	}
	cells := make([]jsontext.Value, len(t.Columns))
	for name, value := range members(item) {
		cells[t.places[name]] = value
	}
	return cells
}

// text gives a string as it is, and anything else as JSON.
func text(cell jsontext.Value) string {
	var s string
	if cell.Kind() == '"' && json.Unmarshal(cell, &s) == nil {
		return s
	}
	compact := cell.Clone()
	_ = compact.Compact() // what is not valid stays as it is
	return string(compact)
}

// FirstRows returns as many whole rows as a few messages could show.
func (t Table) FirstRows() (rows [][]string) {
	size := 0
	for _, item := range t.items {
		var row []string
		for _, cell := range t.cells(item) {
			row = append(row, text(cell))
			size += len(cell) + len(" | ")
		}
		if size > firstRowsSize {
			break
		}
		rows = append(rows, row)
	}
	return rows
}

// File returns all the rows. A single one may be a key, so it is plain text, in which nothing is
// escaped.
func (t Table) File() (content, extension string) {
	var out strings.Builder
	if len(t.items) == 1 {
		cells := t.cells(t.items[0])
		if len(cells) == 1 {
			return text(cells[0]), "txt"
		}
		for i, cell := range cells {
			fmt.Fprintf(&out, "%s:\n%s\n\n", t.Columns[i], text(cell))
		}
		return out.String(), "txt"
	}
	const cutMark = "… [cut: too long for a spreadsheet]"
	row := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		row[i] = spreadsheet.Cell(name, cutMark)
	}
	out.WriteString(spreadsheet.ByteOrderMark + spreadsheet.Row(row))
	for _, item := range t.items {
		for i, cell := range t.cells(item) {
			switch {
			case cell.Kind() == 'n':
				row[i] = ""
			case cell.Kind() == '0' && spreadsheet.KeepsNumber(string(cell)):
				row[i] = string(cell)
			default:
				row[i] = spreadsheet.Cell(text(cell), cutMark)
			}
		}
		out.WriteString(spreadsheet.Row(row))
	}
	return out.String(), "csv"
}
