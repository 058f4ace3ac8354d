package config

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/textfile"
)

const misplacedQuote = `a quote is out of place; put quotes around the whole cell, and write "" for one inside it`

// A tableRow is one row below the header.
type tableRow struct {
	place
	cells []string
	// broken says why the cells may not be under their headings.
	broken string
}

func (r tableRow) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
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
	h := findHeader(file, lines)
	if h.score() == 0 {
		l.fail(place{file, 1}, "found no header row with a slack or email column; start the file with name,slack,email")
		return
	}
	rows, ok := l.readRows(h, lines[h.line:])
	if !ok {
		return
	}
	h.slack = l.chooseSlackColumn(h, rows)
	people := make([]*exportedPerson, len(rows))
	for i, row := range rows {
		people[i] = readExportedPerson(h, row)
	}
	l.readStatuses(h, rows, people)
	l.addExportedPeople(h, people)
}

// readRows fails only if it cannot tell where a row ends. Reading on from a guess could
// take text from inside a cell for a person.
func (l *loader) readRows(h header, lines []string) (rows []tableRow, ok bool) {
	reader := newRowReader(strings.Join(lines, ""), h.comma)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, true
		}
		row := tableRow{place: h.place, cells: cells}
		if wrong, ok := errors.AsType[*csv.ParseError](err); ok {
			row.line += wrong.StartLine
			if row.cells, ok = splitLoosely(lines[wrong.StartLine-1], h.comma); !ok || wrong.Line != wrong.StartLine {
				l.fail(row.place, misplacedQuote)
				return nil, false
			}
			row.broken = misplacedQuote
		} else {
			line, _ := reader.FieldPos(0)
			row.line += line
		}
		for i := range row.cells {
			row.cells[i] = strings.TrimSpace(row.cells[i])
		}
		if strings.Join(row.cells, "") == "" || slices.Equal(foldCells(row.cells), h.headings) {
			continue // blank, or the header again
		}
		if extra := row.cells[min(len(h.headings), len(row.cells)):]; row.broken == "" && strings.Join(extra, "") != "" {
			row.broken = fmt.Sprintf("this row has more cells than the header; put quotes around a cell that has %q in it", h.comma)
		}
		rows = append(rows, row)
	}
}

// splitLoosely reads a line that has a stray quote. It fails if a quoted cell is still
// open at the line's end.
func splitLoosely(line string, comma rune) (cells []string, ok bool) {
	reader := newRowReader(line+"\nnext\n", comma)
	reader.LazyQuotes = true
	rows, err := reader.ReadAll()
	if err != nil || len(rows) != 2 {
		return nil, false
	}
	return rows[0], true
}

var paddedQuote = regexp.MustCompile(`(?m)(^|[,;\t|]) +"|" +([,;\t|]|$)`)

// newRowReader forgives spaces around a quoted cell, but not a stray quote: read
// loosely, one would swallow the rows after it.
func newRowReader(text string, comma rune) *csv.Reader {
	rows := csv.NewReader(strings.NewReader(paddedQuote.ReplaceAllString(text, `$1"$2`)))
	rows.Comma, rows.FieldsPerRecord = comma, -1
	return rows
}
