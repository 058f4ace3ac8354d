package render

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/approvals"
)

// gutterWidth keeps quoted text from wrapping on a terminal, where it would lose its gutter.
const gutterWidth = 72

// Text draws all of a request for a terminal. It holds no control character but the line
// break, and no free text outside a gutter.
func Text(r approvals.Request) string {
	v := ViewOf(r)
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n%s %s\n", v.Title, v.Standing.Headline, v.Standing.Detail)
	var links []Line
	for _, link := range v.Links {
		links = append(links, labelled(link.Label, data(link.URL)))
	}
	for _, part := range []struct {
		heading string
		lines   []Line
	}{{"", v.Account}, {"", v.Precedent}, {"", v.Summary}, {"Arguments", v.Arguments}, {"Facts", v.Facts}, {"", v.Grant}, {"", links}, {"", v.Particulars}} {
		if len(part.lines) > 0 {
			out.WriteString("\n")
		}
		if len(part.lines) > 0 && part.heading != "" {
			out.WriteString(part.heading + "\n")
		}
		for _, l := range part.lines {
			out.WriteString(strings.TrimRight(l.text(), " \n") + "\n")
		}
	}
	return out.String()
}

func (l Line) text() string {
	text := "  " + l.Label + ": "
	for _, span := range l.Spans {
		switch {
		case span.Author == approvals.FromOperator:
			text += span.Text
		case span.Caveat() == "" && length(span.Text) <= inlineSize && !strings.Contains(span.Text, "\n"):
			text += "`" + span.Text + "`"
		default:
			text += strings.TrimSpace(span.warning()) + "\n" + gutter(span.Text) + "    "
		}
	}
	if l.Rows != nil {
		text += Span{Author: approvals.FromAgent}.warning() + "\n" + gutter(align(l.Rows))
	}
	return text
}

// gutter starts each line with | and each continuation of one with :.
func gutter(spelled string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(spelled, "\n") {
		out.WriteString("    | ")
		width := 0
		for _, r := range line {
			if width >= gutterWidth {
				out.WriteString("\n    : ")
				width = 0
			}
			out.WriteRune(r)
			width += min(utf8.RuneLen(r), 2) // anything but ASCII may be a wide character
		}
		out.WriteString("\n")
	}
	return out.String()
}

// TextLine makes anyone's text one inert line for a terminal.
func TextLine(text string) string { return spellLine(text) }

// TextBlock quotes anyone's text, whole and inert, for a terminal.
func TextBlock(text string) string { return gutter(spellValue(text)) }
