package card

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// The admin may give a table's columns an order and a currency, but cannot leave one out.

func (w *Writer) compileColumns(found *policy.Flaws) {
	for _, c := range w.text.Columns {
		at := []string{"card", "tables", c.Table}
		c.Table, _ = tablePath(w.action, c.Table) // a wrong name has its flaw as a table
		switch {
		case !slices.Contains(w.tables, c.Table):
			found.Add(fmt.Errorf("the column %.40q belongs to none of the card's tables", c.Name), at...)
		case !factWord.MatchString(c.Name):
			found.Add(fmt.Errorf("%.40q cannot be a column, whose name is one plain word; for money, write {price: USD}", c.Name), at...)
		case w.columnIndex(c.Table, c.Name) >= 0:
			found.Add(fmt.Errorf("the column %s is named twice", c.Name), at...)
		case c.Currency != "":
			_, err := minorDigits(w.text.MinorDigits).money(0, c.Currency)
			found.Add(err, at...)
		}
		w.columns = append(w.columns, c)
	}
}

func (w *Writer) columnIndex(table, name string) int {
	return slices.IndexFunc(w.columns, func(c policy.Column) bool { return c.Table == table && c.Name == name })
}

// checkColumns finds what would otherwise put a bare number where the admin expects money.
func (w *Writer) checkColumns(in policy.Inputs) error {
	for _, c := range w.columns {
		root, name, _ := strings.Cut(c.Table, ".")
		list, fromQuery := in.Args[name], root == "facts" && w.action.FactForm(name) == policy.Rows
		if root == "facts" {
			list = in.Facts[name]
		}
		items, _ := list.([]any)
		for _, item := range items {
			cell, found := rowOf(name, item)[c.Name]
			if !found && fromQuery { // the items of any other list may differ
				return fmt.Errorf("its table %s: there is no column %s", name, c.Name)
			}
			if _, whole := cell.(int64); c.Currency != "" && cell != nil && !whole {
				return fmt.Errorf("its table %s: money needs a whole number, which %s is not", name, c.Name)
			}
		}
	}
	return nil
}

// rowOf makes an item that is no object the one cell of a column named after its list.
func rowOf(list string, item any) jsonvalue.Object {
	if row, ok := item.(jsonvalue.Object); ok {
		return row
	}
	return jsonvalue.Object{list: item}
}

// ordered moves the columns that the admin has named to the front.
func (w *Writer) ordered(table string, names []string) []string {
	place := func(name string) int {
		if i := w.columnIndex(table, name); i >= 0 {
			return i
		}
		return len(w.columns)
	}
	slices.SortStableFunc(names, func(a, b string) int { return place(a) - place(b) })
	return names
}

// cellMoney writes a cell in its column's currency, or returns "".
func (w *Writer) cellMoney(table, column string, cell any) string {
	minor, whole := cell.(int64)
	if i := w.columnIndex(table, column); i >= 0 && whole {
		return w.inCurrency(minor, w.columns[i].Currency)
	}
	return ""
}

// cellSpan is [FactSpan] with the unit of a column.
func (w *Writer) cellSpan(fact, column string, cell any) Span {
	span := FactSpan(cell)
	span.Money = w.cellMoney("facts."+fact, column, cell)
	return span
}
