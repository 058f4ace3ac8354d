package sqlaction

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// RowsFact is [Database.Fact] for a list of rows, which is empty if there are none.
func (d *Database) RowsFact(query string, args []string, forUpdate bool) (approvals.Source, error) {
	f, err := d.newFact(query, args, forUpdate)
	if err != nil {
		return nil, err
	}
	tokens, err := d.engine.dialect().lex(query)
	f.Rows, f.ordered = true, ordersRows(tokens)
	return f, err
}

// ListsRows lets package approvals check how rules and templates use the fact.
func (f *fact) ListsRows() bool { return f.Rows }

// limit is the most rows that the fact may have.
func (f *fact) limit() pageLimit {
	if f.Rows {
		return forAgent
	}
	return pageLimit{1, maxResult}
}

// ordersRows looks for an ORDER BY of the whole query, which may stand in parentheses.
func ordersRows(tokens []token) bool {
	tokens = slices.DeleteFunc(tokens, func(t token) bool { return t.kind == blank })
	outermost := slices.IndexFunc(tokens, func(t token) bool { return t.text != "(" })
	depth := 0
	for i, t := range tokens {
		switch {
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		case i > 0 && depth <= outermost && strings.EqualFold(tokens[i-1].text+" "+t.text, "ORDER BY"):
			return true
		}
	}
	return false
}

// all is a whole page as a fact. Without ORDER BY a database may give the same rows in another
// order each time, so they are sorted: then that is no change, and rules and card see one order.
func (p page) all(ordered bool) ([]byte, error) {
	switch {
	case p.truncated && len(p.rows) == maxRows:
		return nil, &approvals.Failure{Reason: fmt.Sprintf("the query found more than %d rows; an admin has to narrow it", maxRows)}
	case p.truncated:
		return nil, &approvals.Failure{Reason: fmt.Sprintf("the rows are too large: together they are larger than %d KiB, so the query has to select less", maxResult>>10)}
	case !ordered:
		slices.SortFunc(p.rows, compareNaturally)
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(p.rows, []byte(","))), nil
}

// compareNaturally puts 9 before 10, and ties only texts that are equal.
func compareNaturally(a, b []byte) int {
	digits := func(text []byte) int { return len(text) - len(bytes.TrimLeft(text, "0123456789")) }
	for len(a) > 0 && len(b) > 0 {
		m, n := digits(a), digits(b)
		if m == 0 || n == 0 {
			m, n = 1, 1
		}
		if order := cmp.Or(m-n, bytes.Compare(a[:m], b[:n])); order != 0 {
			return order
		}
		a, b = a[m:], b[n:]
	}
	return len(a) - len(b)
}
