package sqlaction

import (
	"bytes"
	"database/sql"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

const (
	maxRows   = 200      // the most rows of a fact, or of a result for the agent
	maxResult = 64 << 10 // the most bytes of those rows, as JSON

	// maxRawRow is the most that is turned into JSON, which takes many times the memory.
	// A longer row could fit only if it were mostly the white space of a document.
	maxRawRow = 4 * maxResult

	envelope = len(`{"rows":[],"truncated":true}`)
)

// A pageLimit is the most rows, and bytes of JSON, that a page may have.
type pageLimit struct{ rows, bytes int }

var (
	forAgent  = pageLimit{maxRows, maxResult}
	forPeople = pageLimit{10_000, 4 << 20} // for a result with returns.to
)

var errRowTooLarge = &approvals.Failure{Reason: fmt.Sprintf("the row is too large: it is larger than %d KiB, so the query has to select less of it", maxResult>>10)}

// A page is the start of a query's result.
type page struct {
	rows      [][]byte // JSON objects
	truncated bool
	// largeRow is set if the first row that was left out would not fit even alone.
	largeRow bool
	// firstAsText is the first row with its arrays and documents as text, if it has any.
	firstAsText []byte
}

// A column says how to write one value of each row.
type column struct {
	name        string
	typeName    string  // empty if the value's Go type says it all
	decimal     bool    // even its whole numbers are decimals
	sentAsBytes bool    // the driver gives its text as []byte
	element     *column // of an array
	asText      bool    // an array or a document is not to be parsed
}

func (c column) isDocument() bool { return c.typeName == "JSON" || c.typeName == "JSONB" }

func (c column) isParsed() bool { return c.element != nil || c.isDocument() }

// readPage takes whole rows while they fit in limit. It fails if not
// even the first does, since no rows would read as if there were none.
func readPage(rows *sql.Rows, columns []column, limit pageLimit) (page, error) {
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		if slices.ContainsFunc(columns[:i], func(other column) bool { return other.name == c.name }) {
			return page{}, &approvals.Failure{Reason: fmt.Sprintf("the query has two columns named %.60q; an admin has to rename one with AS", c.name)}
		}
		targets[i] = &values[i]
	}
	var p page
	for size := envelope; rows.Next(); {
		if len(p.rows) == limit.rows {
			p.truncated = true
			break
		}
		if err := rows.Scan(targets...); err != nil {
			return page{}, err
		}
		if rawSize(values) > maxRawRow {
			return p.beforeLargeRow()
		}
		row, err := jsonRow(columns, values, false)
		if err == nil && len(p.rows) == 0 && slices.ContainsFunc(columns, column.isParsed) {
			p.firstAsText, err = jsonRow(columns, values, true)
		}
		if err != nil {
			return page{}, err
		}
		if envelope+len(row)+len(",") > maxResult {
			return p.beforeLargeRow()
		}
		if size += len(row) + len(","); size > limit.bytes {
			p.truncated = true
			break
		}
		p.rows = append(p.rows, row)
	}
	return p, rows.Err()
}

func (p page) beforeLargeRow() (page, error) {
	if len(p.rows) == 0 {
		return page{}, errRowTooLarge
	}
	p.truncated, p.largeRow = true, true
	return p, nil
}

func rawSize(values []any) (size int) {
	for _, value := range values {
		switch v := value.(type) {
		case string:
			size += len(v)
		case []byte:
			size += len(v)
		}
	}
	return size
}

// jsonRow keeps the columns in the order that the operator chose.
func jsonRow(columns []column, values []any, asText bool) ([]byte, error) {
	members := make([][]byte, len(columns))
	for i, c := range columns {
		c.asText = asText
		value, err := jsonValue(values[i], c)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", c.name, err)
		}
		members[i] = fmt.Appendf(nil, "%s:%s", encode(c.name), value)
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// result is the page as a query action's answer.
func (p page) result() []byte {
	rows := bytes.Join(p.rows, []byte(","))
	if p.largeRow {
		return fmt.Appendf(nil, `{"rows":[%s],"truncated":true,"note":"Row %d is too large: it is larger than %d KiB. It and any later rows are left out."}`,
			rows, len(p.rows)+1, maxResult>>10)
	}
	if p.truncated {
		return fmt.Appendf(nil, `{"rows":[%s],"truncated":true}`, rows)
	}
	return fmt.Appendf(nil, `{"rows":[%s]}`, rows)
}

// only is a page of at most one row as a fact.
func (p page) only() ([]byte, error) {
	switch {
	case p.truncated:
		return nil, &approvals.Failure{Reason: "the query found more than one row; an admin has to narrow it to one, or set `rows: true` on the fact"}
	case len(p.rows) == 0:
		return []byte("null"), nil
	}
	return p.rows[0], nil
}
