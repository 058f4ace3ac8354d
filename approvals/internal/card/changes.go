package card

import (
	"fmt"
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// Past maxRowChanges, the two lists are easier to read than their differences.
const maxRowChanges = 20

// A Change is a value that differs between two readings.
type Change struct {
	Name     string
	Old, New Span
}

// Changes says how a fact differs, by row and column where it can. It is empty only if
// the fact is the same.
func (w *Writer) Changes(fact string, before, after policy.Inputs) (changes []Change) {
	old, now := before.Facts[fact], after.Facts[fact]
	if jsonvalue.Same(old, now) {
		return nil
	}
	whole := Change{fact, w.factSpan(before, fact, old), w.factSpan(after, fact, now)}
	oldRows, wasList := rowsOf(old)
	if rows, isList := rowsOf(now); wasList && isList {
		if changes = w.rowChanges(fact, oldRows, rows); len(changes) == 0 {
			whole.Name = "the order of " + fact
		}
	} else {
		was, is := Columns(fact, old), Columns(fact, now)
		if !sameColumns(was, is) {
			changes = append(changes, whole)
		}
		for _, name := range differing(was, is) {
			c := Change{name, w.factSpan(before, name, was[name]), w.factSpan(after, name, is[name])}
			// A row that is shown whole is JSON, in which an amount has no unit.
			if sameColumns(was, is) || name != fact && c.Old.Money+c.New.Money != "" {
				changes = append(changes, c)
			}
		}
	}
	if len(changes) == 0 || wasList && len(changes) > maxRowChanges {
		return []Change{whole}
	}
	return changes
}

func columnsOf(row jsonvalue.Object) []string { return slices.Sorted(maps.Keys(row)) }

func sameColumns(a, b jsonvalue.Object) bool { return slices.Equal(columnsOf(a), columnsOf(b)) }

func differing(a, b jsonvalue.Object) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return slices.DeleteFunc(columnsOf(both), func(column string) bool { return jsonvalue.Same(a[column], b[column]) })
}

func rowsOf(value any) (rows []jsonvalue.Object, ok bool) {
	items, ok := value.([]any)
	for _, item := range items {
		row, isRow := item.(jsonvalue.Object)
		if !isRow {
			return nil, false
		}
		rows = append(rows, row)
	}
	return rows, ok
}

// rowChanges lists the rows that went and came. Two with the same key are one row that changed.
func (w *Writer) rowChanges(fact string, before, after []jsonvalue.Object) (changes []Change) {
	gone, added := without(before, after), without(after, before)
	if len(gone)+len(added) > 2*maxRowChanges {
		return []Change{{fact, FactSpan(before), FactSpan(after)}}
	}
	key := keyColumn(before, after)
	for _, old := range gone {
		i := slices.IndexFunc(added, func(row jsonvalue.Object) bool { return key != "" && row[key] == old[key] })
		if i < 0 {
			changes = append(changes, Change{fact, FactSpan(old), Absent})
			continue
		}
		for _, column := range differing(old, added[i]) {
			name := fmt.Sprintf("%s[%s=%v].%s", fact, key, old[key], column)
			changes = append(changes, Change{name, w.cellSpan(fact, column, old[column]), w.cellSpan(fact, column, added[i][column])})
		}
		added = slices.Delete(added, i, i+1)
	}
	for _, row := range added {
		changes = append(changes, Change{fact, Absent, FactSpan(row)})
	}
	return changes
}

// without counts repeats, so that one of two equal rows can be missed.
func without(rows, others []jsonvalue.Object) (rest []jsonvalue.Object) {
	count := map[string]int{}
	for _, row := range others {
		count[jsonvalue.Display(row)]++
	}
	for _, row := range rows {
		text := jsonvalue.Display(row)
		if count[text]--; count[text] < 0 {
			rest = append(rest, row)
		}
	}
	return rest
}

// keyColumn finds a column that tells rows apart: id, or else the one whose values last
// best. It becomes part of a label, so it and all the columns' names must be plain words.
func keyColumn(before, after []jsonvalue.Object) (key string) {
	all := slices.Concat(before, after)
	if len(all) > 2*maxRows || slices.ContainsFunc(all, func(row jsonvalue.Object) bool { return !sameColumns(row, all[0]) }) {
		return ""
	}
	most := 0
	for _, column := range columnsOf(all[0]) {
		if !factWord.MatchString(column) {
			return ""
		}
		was, is := keyValues(before, column), keyValues(after, column)
		kept := 0
		for value := range was {
			if is[value] {
				kept++
			}
		}
		if column == "id" && was != nil && is != nil {
			kept = len(all)
		}
		if kept > most {
			key, most = column, kept
		}
	}
	return key
}

// keyValues returns nil unless each row has its own whole number or plain word in column.
func keyValues(rows []jsonvalue.Object, column string) map[string]bool {
	values := map[string]bool{}
	for _, row := range rows {
		_, whole := row[column].(int64)
		word, _ := row[column].(string)
		text := jsonvalue.Display(row[column])
		if !whole && !factWord.MatchString(word) || values[text] {
			return nil
		}
		values[text] = true
	}
	return values
}
