package card

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// Past these, padding would take more room than the values.
const (
	maxColumns = 8
	maxRows    = 200
)

// tablePath finds what an entry of card.tables names. A bare name is the argument, if a fact has it too.
func tablePath(action *policy.Action, entry string) (string, error) {
	root, name, qualified := strings.Cut(entry, ".")
	if !qualified {
		root, name = "args", entry
		if noArgument, noFact := action.CheckName("args", name), action.CheckName("facts", name); noArgument != nil && noFact != nil {
			return "", fmt.Errorf("%w; and %w", noArgument, noFact)
		} else if noArgument != nil {
			root = "facts"
		}
	}
	if root != "args" && root != "facts" || strings.Contains(name, ".") {
		return "", fmt.Errorf("%.80q is not a whole argument or fact; write NAME, args.NAME or facts.NAME", entry)
	}
	if root == "facts" && action.FactForm(name) == policy.OneRow {
		return "", fmt.Errorf("facts.%s is one row, not a list; set `rows: true` beside its query, or leave it out here", name)
	}
	return root + "." + name, action.CheckName(root, name)
}

// listField shows a fact that card.tables names.
func (w *Writer) listField(fact string, list []any) Field {
	if len(list) == 0 {
		return Field{Label: fact, Spans: []Span{{Text: "(no rows)", Author: FromOperator}}}
	}
	return Field{Label: fact, Spans: []Span{FactSpan(list)}, Table: w.tableOf("facts", fact, list)}
}

// tableOf returns nil for a value that a table would not show whole and as it is.
func (w *Writer) tableOf(root, name string, value any) *Table {
	items, _ := value.([]any)
	rows, columns, objects := make([]jsonvalue.Object, len(items)), map[string]bool{}, 0
	for i, item := range items {
		if _, ok := item.(jsonvalue.Object); ok {
			objects++
		}
		rows[i] = rowOf(name, item)
		for column := range rows[i] {
			if !factWord.MatchString(column) {
				return nil
			}
			columns[column] = true
		}
	}
	if len(columns) == 0 || len(columns) > maxColumns || len(items) > maxRows || objects != 0 && objects != len(items) {
		return nil
	}
	table := &Table{Columns: w.ordered(root+"."+name, slices.Sorted(maps.Keys(columns)))}
	for _, row := range rows {
		cells := make([]string, len(table.Columns))
		for i, column := range table.Columns {
			if cell, ok := row[column]; ok {
				cells[i] = cmp.Or(w.cellMoney(root+"."+name, column, cell), string(jsonvalue.Canonical(cell)))
			}
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}
