package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// A View is all that a card says, for any surface to draw, in this order. Its text is
// spelled out already and holds no markup, so a surface has only to escape it.
type View struct {
	Title    string
	Standing Standing
	// Warnings say what is unusual, the most important first. They go straight after the Title.
	Warnings []Line
	// Precedent compares a pending request with the one that was denied before it.
	Precedent []Line
	// Account explains the state.
	Account []Line
	// AsOf is set once the request has settled. It goes above the values, which are from the proposal.
	AsOf string
	// Summary, Arguments and Facts are the values. Arguments and Facts leave out those that
	// the Title or the Summary shows in full.
	Summary, Arguments, Facts []Line
	// Items are all the steps of a plan, whose Summary is the server's. A plan of one step has
	// none: it is worded as that step.
	Items []Item
	// Grant is the scope of the grant that is on offer or was given, and what became of it.
	Grant []Line
	// Particulars are the people, the conditions, the deadlines and the ID.
	Particulars []Line
	Links       []approvals.Link
	Offers      []Offer
}

// A Line is a label and its value.
type Line struct {
	Label string
	Spans []Span
	// Rows, if set, follow the Spans as a table. The first is its head.
	Rows [][]string

	storedRows bool
}

// A Span is a run of text with one author. All but the operator's must look like data.
// The server's own words count as the operator's.
type Span struct {
	Text   string
	Author approvals.Author
	// Time is set if Text is that moment in UTC, which is better shown in the reader's zone.
	Time time.Time
	// Diff is set if Text is a diff. Each line opens with ▌, and then + if it comes or - if it goes.
	Diff bool
}

// Caveat is the warning to show beside free text, or "". An author that is not known
// is not trusted either.
func (s Span) Caveat() string {
	switch s.Author {
	case approvals.FromOperator, approvals.FromData:
		return ""
	case approvals.FromAgent:
		if s.Diff { // its other side is usually stored text
			return "holds text written by the agent, unverified"
		}
		return "written by the agent, unverified"
	}
	return "stored text"
}

// ViewOf words a request in any state, leaving nothing out.
func ViewOf(r approvals.Request) View { return viewOf(asWorded(r), math.MaxInt) }

// viewOf spends at most size on each list of names.
func viewOf(r approvals.Request, size int) View {
	v := View{
		Title: title(r), Standing: standingOf(r, size), Warnings: warningsOf(r), Precedent: precedent(r).lines(),
		Account: slices.Concat(explanation(r), circumstances(r)).lines(), Items: plan(r.Items).view(size),
		Summary: linesOf(r.Card.Fields), Arguments: linesOf(notShown(r.Card.Arguments)), Facts: linesOf(r.Card.Facts),
		Grant: grant(r, size), Particulars: append(particularsOf(r, size).lines(), idLines(r)...), Offers: offers(r), AsOf: asOf(r),
	}
	if len(v.Offers) > 0 && (r.Offer != approvals.Undo || len(v.Offers) > 1) { // like the buttons, they go once the request is closed
		v.Links = linksOf(r)
	}
	return v
}

func linksOf(r approvals.Request) (links []approvals.Link) {
	for _, link := range r.Card.Links {
		links = append(links, approvals.Link{Label: spell.Line(link.Label), URL: link.URL})
	}
	return links
}

// asOf keeps "Now: low" on an applied card from reading as the present. It also stands over
// the arguments, which are the new values, so it must not call them all the old ones.
func asOf(r approvals.Request) string {
	switch {
	case r.State == approvals.Applied && r.Writes:
		return "As proposed, before it was applied"
	case r.State.Settled():
		return "Values from when it was asked"
	}
	return ""
}

func notShown(arguments []approvals.Field) []approvals.Field {
	return slices.DeleteFunc(slices.Clone(arguments), func(f approvals.Field) bool { return f.Shown })
}

func labelled(label string, spans ...approvals.Span) Line {
	l := Line{Label: spell.Line(label)}
	for _, span := range spans {
		l.Spans = append(l.Spans, spelled(span))
	}
	return l
}

func spelled(span approvals.Span) Span {
	if span.Author == approvals.FromOperator {
		return serverText(spell.Prose(span.Text))
	}
	return Span{Text: spell.Value(cmp.Or(span.Money, span.Text)), Author: span.Author}
}

// serverText is the server's own words, which must be spelled out already.
func serverText(text string) Span { return Span{Text: text, Author: approvals.FromOperator} }

func timeSpan(t time.Time) Span {
	return Span{Text: t.UTC().Format("2 Jan 2006 at 15:04 UTC"), Author: approvals.FromOperator, Time: t}
}

func newLine(label string, spans ...Span) Line { return Line{Label: label, Spans: spans} }

func linesOf(fields []approvals.Field) (lines []Line) {
	for _, f := range fields {
		lines = append(lines, lineOf(f))
	}
	return lines
}

func lineOf(f approvals.Field) Line {
	if f.Diff && len(f.Spans) == 1 {
		return diffLine(f)
	}
	if f.Table == nil {
		return labelled(f.Label, f.Spans...)
	}
	l := newLine(spell.Line(f.Label), serverText(fmt.Sprintf("%d in all", len(f.Table.Rows))))
	l.storedRows = len(f.Spans) == 1 && f.Spans[0].Author == approvals.FromStorage
	for _, row := range slices.Concat([][]string{f.Table.Columns}, f.Table.Rows) {
		var cells []string
		for _, cell := range row {
			cells = append(cells, spell.Line(cell))
		}
		l.Rows = append(l.Rows, cells)
	}
	return l
}
