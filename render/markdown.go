package render

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/countersign-dev/countersign/internal/spell"
)

// maxItemNumber is the highest that is left to Slack's own numbering.
const maxItemNumber = 999

// rebuild turns the agent's Markdown into passages, every one of them quoted.
func rebuild(markdown string) []passage {
	d := document{source: []byte(strings.ReplaceAll(markdown, "\r\n", "\n"))}
	d.blocks(parse(d.source).FirstChild(), nesting{})
	if len(d.passages) == 0 { // nothing but markup, such as an empty fence
		d.quote(plain(spell.Prose(strings.TrimSpace(markdown))))
	}
	return d.passages
}

type document struct {
	source   []byte
	passages []passage
}

// A nesting counts the lists and quotations around a block.
type nesting struct{ lists, quotations int }

// blocks adds n and the siblings after it.
func (d *document) blocks(n ast.Node, in nesting) {
	for ; n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Blockquote:
			d.blocks(n.FirstChild(), nesting{in.lists, in.quotations + 1})
		case *ast.List:
			d.list(n, in)
		case *ast.FencedCodeBlock:
			if n.Info != nil {
				d.quote(italic(spell.Prose(string(n.Info.Segment.Value(d.source)))))
			}
			d.code(n)
		case *ast.CodeBlock:
			d.code(n)
		case *gfm.Table:
			d.preformat(spell.Align(cells(d.source, n)))
		case *ast.ThematicBreak:
			d.quote(plain("* * *"))
		default: // a paragraph, or a heading that is to look like one
			runs := inlines(d.source, n)
			if in.quotations > 0 && len(runs) > 0 {
				runs = append([]run{plain(strings.Repeat("> ", in.quotations))}, runs...)
			}
			d.quote(runs...)
		}
	}
}

func (d *document) quote(runs ...run) {
	if p := (passage{kind: quotation, runs: runs}); strings.TrimSpace(entry{p}.text()) != "" {
		d.passages = append(d.passages, p)
	}
}

func (d *document) code(n ast.Node) {
	d.preformat(spell.Prose(strings.Trim(string(n.Lines().Value(d.source)), "\n")))
}

func (d *document) preformat(text string) {
	if text != "" {
		d.passages = append(d.passages, passage{kind: preformatted, quoted: true, runs: []run{plain(text)}})
	}
}

// list adds each item. Slack's hold only a line of text, so whatever else is in
// one follows it.
func (d *document) list(l *ast.List, in nesting) {
	number := l.Start
	for item := l.FirstChild(); item != nil; item, number = item.NextSibling(), number+1 {
		p := passage{kind: list, quoted: true, indent: in.lists}
		if l.IsOrdered() && l.Start > 0 && number <= maxItemNumber {
			p.number = number
		} else if l.IsOrdered() {
			p.runs = []run{plain(fmt.Sprintf("%d%c ", number, l.Marker))}
		}
		rest := item.FirstChild()
		switch rest.(type) {
		case *ast.Paragraph, *ast.TextBlock:
			p.runs, rest = append(p.runs, inlines(d.source, rest)...), rest.NextSibling()
		}
		if len(p.runs) == 0 {
			p.runs = []run{plain(" ")}
		}
		d.passages = append(d.passages, p)
		d.blocks(rest, nesting{in.lists + 1, in.quotations})
	}
}
