// Package terminal draws requests and text for the command line.
package terminal

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/render"
)

const (
	// gutterWidth keeps quoted text from wrapping on a terminal, where it would lose its gutter.
	gutterWidth = 72
	inlineSize  = 80 // a longer value is quoted
)

// Card draws all of a request. It holds no control character but the line
// break, and no free text outside a gutter.
func Card(r approvals.Request) string {
	v := render.ViewOf(r)
	var out strings.Builder
	out.WriteString(v.Title + "\n")
	writeParts(&out, "", []part{{"", v.Warnings}})
	fmt.Fprintf(&out, "%s %s\n", v.Standing.Headline, v.Standing.Detail)
	writeParts(&out, "\n", valuesOf(v))
	for _, item := range v.Items {
		for _, step := range item.Steps {
			writeStep(&out, item, step)
		}
	}
	writeParts(&out, "\n", []part{{"", v.Grant}, {"", linksOf(v)}, {"", v.Particulars}})
	return out.String()
}

type part struct {
	heading string
	lines   []render.Line
}

func valuesOf(v render.View) []part {
	facts := "Facts"
	if v.AsOf != "" {
		facts += " from when it was asked"
	}
	return []part{{"", v.Precedent}, {"", v.Account}, {v.AsOf, v.Summary}, {"Arguments", v.Arguments}, {facts, v.Facts}}
}

func linksOf(v render.View) (links []render.Line) {
	for _, link := range v.Links {
		links = append(links, render.Line{Label: link.Label, Spans: []render.Span{{Text: spell.Value(link.URL), Author: approvals.FromData}}})
	}
	return links
}

// writeStep keeps a step in one paragraph, with no headings of its own.
func writeStep(out *strings.Builder, item render.Item, step render.Step) {
	var atomic string
	if item.Atomic {
		atomic = " (all or nothing)"
	}
	fmt.Fprintf(out, "\nItem %d%s, step %d: %s\n  Status: %s\n", item.Number, atomic, step.Number, step.Title, step.Status)
	lines := slices.Concat(step.Warnings, step.Precedent, step.Account, step.Summary, step.Arguments, step.Facts, linksOf(step.View), step.Particulars)
	writeParts(out, "", []part{{"", lines}})
}

func writeParts(out *strings.Builder, gap string, parts []part) {
	for _, p := range parts {
		if len(p.lines) > 0 {
			out.WriteString(gap)
		}
		if len(p.lines) > 0 && p.heading != "" {
			out.WriteString(p.heading + "\n")
		}
		for _, l := range p.lines {
			out.WriteString(strings.TrimRight(draw(l), " \n") + "\n")
		}
	}
}

func draw(l render.Line) string {
	text := "  " + l.Label + ": "
	for _, span := range l.Spans {
		switch {
		case span.Author == approvals.FromOperator:
			text += span.Text
		case span.Caveat() == "" && utf8.RuneCountInString(span.Text) <= inlineSize && !strings.Contains(span.Text, "\n"):
			text += "`" + span.Text + "`"
		default:
			text += strings.TrimSpace(warning(span)) + "\n" + gutter(span.Text) + "    "
		}
	}
	if l.Rows != nil {
		text += " (" + l.RowsCaveat() + ")\n" + gutter(spell.Align(l.Rows))
	}
	return text
}

func warning(s render.Span) string {
	if s.Caveat() == "" {
		return ""
	}
	return " (" + s.Caveat() + ")"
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

// Quote sets off anyone's text, whole and inert.
func Quote(text string) string { return gutter(spell.Value(text)) }
