package render

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/text/width"
)

const (
	maxColumns = 16
	// maxTableWidth bounds the padding. Wider rows would wrap and lose their alignment anyway.
	maxTableWidth = 120
)

var delimiterRow = regexp.MustCompile(`^[\s|:]*-[\s|:-]*$`)

// wholeTables leaves a table as text if a row has more cells than the table has
// columns, because GFM would drop those cells.
type wholeTables struct{ parser.ParagraphTransformer }

func (t wholeTables) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	columns := 0
	for i := range node.Lines().Len() {
		segment := node.Lines().At(i)
		row := strings.Trim(string(segment.Value(reader.Source())), " \t\n")
		if strings.ContainsAny(row, "\r\v\f") {
			return // the parser takes these for blanks, and would count other cells
		}
		inner := strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|")
		count := 1 + strings.Count(inner, "|") - strings.Count(inner, `\|`)
		if columns == 0 && i > 0 && delimiterRow.MatchString(row) {
			columns = count
		} else if columns > 0 && (count > columns || count < columns && delimiterRow.MatchString(row)) {
			return
		}
	}
	if columns > 0 && columns <= maxColumns {
		t.ParagraphTransformer.Transform(node, reader, pc)
	}
}

// cells returns a table's text, row by row, without the empty cells that end a row.
func cells(source []byte, table *gfm.Table) (rows [][]string) {
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var texts []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			text := entry{line(inlines(source, cell)...)}.text()
			texts = append(texts, strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", " "))
		}
		for len(texts) > 1 && texts[len(texts)-1] == "" {
			texts = texts[:len(texts)-1]
		}
		rows = append(rows, texts)
	}
	return rows
}

// align lays rows out for a fixed-width font, with a rule under the first.
func align(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = max(widths[i], displayWidth(cell))
		}
	}
	var rule []string
	for i := range widths {
		widths[i] = min(widths[i], maxTableWidth/len(widths))
		rule = append(rule, strings.Repeat("-", widths[i]))
	}
	var out strings.Builder
	for n, row := range rows {
		for i, cell := range row {
			out.WriteString(cell)
			if i < len(row)-1 {
				out.WriteString(strings.Repeat(" ", max(0, widths[i]-displayWidth(cell))) + " | ")
			}
		}
		out.WriteByte('\n')
		if n == 0 {
			out.WriteString(strings.Join(rule, "-|-") + "\n")
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func displayWidth(text string) (n int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
