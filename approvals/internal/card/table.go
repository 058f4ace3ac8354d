package card

import (
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// Past these, padding would take more room than the values.
const (
	maxColumns = 8
	maxRows    = 200
)

// tableOf returns nil for a value that a table would not show whole and as it is.
func tableOf(name string, value any) *Table {
	items, _ := value.([]any)
	rows, columns, objects := make([]jsonvalue.Object, len(items)), map[string]bool{}, 0
	for i, item := range items {
		if row, ok := item.(jsonvalue.Object); ok {
			rows[i] = row
			objects++
		} else {
			rows[i] = jsonvalue.Object{name: item}
		}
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
	table := &Table{Columns: slices.Sorted(maps.Keys(columns))}
	for _, row := range rows {
		cells := make([]string, len(table.Columns))
		for i, column := range table.Columns {
			if cell, ok := row[column]; ok {
				cells[i] = string(jsonvalue.Canonical(cell))
			}
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}
