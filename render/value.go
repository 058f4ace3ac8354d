package render

import (
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

const (
	inlineSize  = 80  // a longer value gets a box of its own
	captionSize = 100 // a longer label is not repeated
)

func (s Span) warning() string {
	if s.Caveat() == "" {
		return ""
	}
	return " (" + s.Caveat() + ")"
}

// date shows t in the reader's own time zone.
func date(t time.Time) run {
	return run{Type: "date", Timestamp: t.Unix(), Format: "{date_short} at {time}", Fallback: timeSpan(t).Text}
}

func fieldLabel(name string) run { return bold(spell.Line(name) + ":") }

func (l Line) draw() entry {
	caption := l.Label
	if length(caption) > captionSize {
		caption = "The value above"
	}
	opening := append(make([]run, 0, 2+len(l.Spans)), bold(l.Label+":"), plain(" "))
	e := entry{{kind: section, runs: opening, caption: caption}}
	write := func(runs ...run) {
		if e[len(e)-1].kind != section {
			e = append(e, passage{kind: section, caption: caption})
		}
		e[len(e)-1].runs = append(e[len(e)-1].runs, runs...)
	}
	box := func(text, warning string) {
		e = append(e, passage{kind: preformatted, runs: []run{plain(text)}, caption: caption + warning})
	}
	for _, span := range l.Spans {
		switch warning := span.warning(); {
		case !span.Time.IsZero():
			write(date(span.Time))
		case span.Author == approvals.FromOperator:
			write(plain(span.Text))
		case length(span.Text) > inlineSize || strings.Contains(span.Text, "\n"):
			write(italic(strings.TrimSpace(warning)))
			box(span.Text, warning)
		case warning == "":
			write(code(span.Text))
		default:
			write(code(span.Text), italic(warning))
		}
	}
	if l.Rows != nil {
		warning := " (" + l.RowsCaveat() + ")"
		write(italic(warning))
		box(spell.Align(l.Rows), warning)
	}
	return e
}

func drawLines(lines []Line) (e entry) {
	for _, l := range lines {
		e = append(e, l.draw()...)
	}
	return e
}

// field draws a label and its value.
func field(name string, spans ...approvals.Span) entry { return labelled(name, spans...).draw() }

// statement draws a label and the server's own words, which must be spelled out.
func statement(name, text string) entry { return newLine(name, serverText(text)).draw() }

// heading opens a group of fields.
func heading(text string) entry {
	return entry{line(styled(text, style{Bold: true, Italic: true}))}
}

func data(text string) approvals.Span {
	return approvals.Span{Text: text, Author: approvals.FromData}
}
