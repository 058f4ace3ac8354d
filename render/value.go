package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

const (
	inlineSize  = 80  // a longer value gets a box of its own
	captionSize = 100 // a longer label is not repeated
)

// origin warns of free text. An author that is not known is not trusted either.
func origin(author approvals.Author) string {
	switch author {
	case approvals.FromOperator, approvals.FromData:
		return ""
	case approvals.FromAgent:
		return " (written by the agent, unverified)"
	}
	return " (stored text)"
}

func fieldLabel(name string) run { return bold(spellLine(name) + ":") }

// field draws a label and its value.
func field(name string, spans ...approvals.Span) entry {
	caption := spellLine(name)
	if length(caption) > captionSize {
		caption = "The value above"
	}
	e := entry{{kind: section, runs: []run{fieldLabel(name), plain(" ")}, caption: caption}}
	write := func(runs ...run) {
		if e[len(e)-1].kind != section {
			e = append(e, passage{kind: section, caption: caption})
		}
		e[len(e)-1].runs = append(e[len(e)-1].runs, runs...)
	}
	for _, span := range spans {
		if span.Author == approvals.FromOperator {
			write(plain(spellProse(span.Text)))
			continue
		}
		text, warning := spellValue(span.Text), origin(span.Author)
		switch {
		case length(text) > inlineSize || strings.Contains(text, "\n"):
			write(italic(strings.TrimSpace(warning)))
			e = append(e, passage{kind: preformatted, runs: []run{plain(text)}, caption: caption + warning})
		case warning == "":
			write(code(text))
		default:
			write(code(text), italic(warning))
		}
	}
	return e
}

// drawField draws a field of a card, in rows if it has them.
func drawField(f approvals.Field) entry {
	if f.Table == nil {
		return field(f.Label, f.Spans...)
	}
	var rows [][]string
	for _, row := range slices.Concat([][]string{f.Table.Columns}, f.Table.Rows) {
		var cells []string
		for _, cell := range row {
			if cell != "" {
				cell = spellLine(cell)
			}
			cells = append(cells, cell)
		}
		rows = append(rows, cells)
	}
	warning := origin(approvals.FromAgent)
	e := field(f.Label, approvals.Span{Text: fmt.Sprintf("%d in all", len(f.Table.Rows)), Author: approvals.FromOperator})
	e[0].runs = append(e[0].runs, italic(warning))
	return append(e, passage{kind: preformatted, runs: []run{plain(align(rows))}, caption: e[0].caption + warning})
}

// statement draws a label and the server's own words, which must be spelled out.
func statement(name, text string) entry {
	return entry{line(fieldLabel(name), plain(" "+text))}
}

// heading opens a group of fields.
func heading(text string) entry {
	return entry{line(styled(text, style{Bold: true, Italic: true}))}
}

func data(text string) approvals.Span {
	return approvals.Span{Text: text, Author: approvals.FromData}
}
