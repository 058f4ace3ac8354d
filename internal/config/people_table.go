package config

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/textfile"
)

// maxHeaderLine is how many lines of titles and notes an export may start with.
const maxHeaderLine = 30

// Headings are compared after fold. Where a table has several, the earliest here wins.
var (
	nameHeadings  = []string{"name", "person", "username", "login", "handle", "fullname", "employeename", "displayname", "realname"}
	emailHeadings = []string{"email", "emailaddress", "workemail", "workemailaddress", "primaryemail", "emailaddressrequired", "businessemail", "mail", "primarysmtpaddress", "userprincipalname"}
	slackHeadings = []string{"slack", "slackid", "slackids", "slackuserid", "slackuserids", "slackmemberid", "slackaccount", "slackaccounts", "slackaccountid", "memberid", "userid", "accountid", "account", "accounts"}
)

// A header is the row that names a table's columns. A missing column is at -1.
type header struct {
	line               int
	comma              rune
	headings           []string
	name, email, slack int
}

// readPeopleTable reads a directory's export, as a spreadsheet may have saved it.
func (l *loader) readPeopleTable(file string, data []byte) {
	text, badLine := textfile.Decode(data)
	if badLine > 0 {
		at := place{file, badLine}
		if strings.Contains(text, "\x00") {
			l.fail(at, "this is not a text file; export it as CSV UTF-8")
			return
		}
		l.warn(at, "the file is not UTF-8 and was read as Windows-1252; if names look wrong, export it as CSV UTF-8")
	}
	lines := strings.SplitAfter(text, "\n")
	h := findHeader(lines)
	if h.score() == 0 {
		l.fail(place{file, 1}, "found no header row with a slack or email column; start the file with name,slack,email")
		return
	}
	l.checkHeader(place{file, h.line}, h)
	rows := newRows(strings.Join(lines[h.line:], ""), h.comma)
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			l.fail(place{file, h.line + broken.StartLine}, `a quote is out of place; put quotes around the whole cell, and write "" for one inside it`)
			continue
		}
		line, _ := rows.FieldPos(0)
		l.readRow(place{file, h.line + line}, h, row)
	}
}

func (l *loader) checkHeader(at place, h header) {
	for _, column := range []int{h.name, h.email, h.slack} {
		if column >= 0 && slices.Contains(h.headings[column+1:], h.headings[column]) {
			l.fail(at, "two columns are headed %s; keep one", h.headings[column])
		}
	}
	for _, heading := range h.headings {
		if h.slack < 0 && (strings.Contains(heading, "slack") || closest(heading, []string{"slack", "slackid"}) != "") {
			l.warn(at, "the column %.40q is ignored, so people are matched by e-mail; if it holds account IDs, head it slack", heading)
		}
	}
}

func (l *loader) readRow(at place, h header, row []string) {
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
	}
	column := func(i int) cell {
		if i < 0 || i >= len(row) {
			return cell{place: at}
		}
		return cell{at, row[i]}
	}
	switch {
	case strings.Join(row, "") == "", slices.Equal(foldCells(row), h.headings): // blank, or the header again
	case len(row) > len(h.headings) && strings.Join(row[len(h.headings):], "") != "":
		l.fail(at, "this row has more cells than the header; put quotes around a cell that has %q in it", h.comma)
	default:
		l.directory.add(listing{name: column(h.name), email: column(h.email), accounts: []cell{column(h.slack)}})
	}
}

// findHeader picks the line and the separator that give the most known columns.
func findHeader(lines []string) header {
	best := header{name: -1, email: -1, slack: -1}
	for i, line := range lines[:min(len(lines), maxHeaderLine)] {
		for _, comma := range ",;\t|" {
			row, err := newRows(line, comma).Read()
			if err != nil {
				continue
			}
			headings := foldCells(row)
			h := header{i + 1, comma, headings, findColumn(headings, nameHeadings), findColumn(headings, emailHeadings), findColumn(headings, slackHeadings)}
			if h.score() > best.score() {
				best = h
			}
		}
	}
	return best
}

func (h header) score() int {
	if h.email < 0 && h.slack < 0 {
		return 0
	}
	return len(slices.DeleteFunc([]int{h.name, h.email, h.slack}, func(column int) bool { return column < 0 }))
}

func findColumn(headings, known []string) int {
	for _, heading := range known {
		if i := slices.Index(headings, heading); i >= 0 {
			return i
		}
	}
	return -1
}

func foldCells(row []string) []string {
	folded := make([]string, len(row))
	for i, text := range row {
		folded[i] = fold(text)
	}
	return folded
}

var paddedQuote = regexp.MustCompile(`(?m)(^|[,;\t|]) +"|" +([,;\t|]|$)`)

// newRows forgives spaces around a quoted cell, but not a stray quote: read
// loosely, one would swallow the rows after it.
func newRows(text string, comma rune) *csv.Reader {
	rows := csv.NewReader(strings.NewReader(paddedQuote.ReplaceAllString(text, `$1"$2`)))
	rows.Comma, rows.FieldsPerRecord = comma, -1
	return rows
}
