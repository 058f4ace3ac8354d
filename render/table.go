package render

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// maxColumns is the widest Markdown table; a wider one is shown as text.
const maxColumns = 16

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
