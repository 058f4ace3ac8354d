package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// smallFactsSize is the most that facts may take of the small print. More would be hard to read there.
const smallFactsSize = 200

// isSmall reports whether a fact needs no marks around it: it is a number or one word.
// Text that someone wrote never goes into the small print, where it could not be set off.
func isSmall(l Line) bool {
	if l.Rows != nil || len(l.Spans) != 1 {
		return false
	}
	span := l.Spans[0]
	return span.Caveat() == "" && !strings.ContainsAny(span.Text, " \n")
}

// smallPrint ends a card, with what is rarely needed for deciding.
func smallPrint(r approvals.Request, facts, details []Line) block {
	b := block{Type: "context"}
	if len(facts) > 0 {
		var all []string
		for _, l := range facts {
			all = append(all, l.Label+": "+l.Spans[0].Text)
		}
		text := strings.Join(all, " · ")
		if r.State.Settled() {
			text = "When asked, " + text
		}
		b.Elements = append(b.Elements, *label(text))
	}
	for _, l := range details {
		b.Elements = append(b.Elements, smallLine(l)...)
	}
	names := []string{spell.Line(r.ID)}
	if length(r.Action) <= captionSize {
		names = []string{spell.Line(r.Action), names[0]}
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "" }); len(names) > 0 {
		b.Elements = append(b.Elements, *label(strings.Join(names, " · ")))
	}
	if len(b.Elements) == 0 {
		return contextBlock(untitled)
	}
	return b
}

// smallLine draws a line of the server's words, which may end in a time.
func smallLine(l Line) []element {
	words := l.Label + " "
	for _, span := range l.Spans {
		if !span.Time.IsZero() {
			return []element{*label(strings.TrimSpace(words)), localTime(span)}
		}
		words += span.Text
	}
	return []element{*label(words)}
}

// localTime shows a time in the reader's zone. Small print can do that only with mrkdwn, so
// this is the one piece of it in the package, and it takes nothing but the time.
func localTime(s Span) timeText {
	return timeText{Type: "mrkdwn", Verbatim: true, Text: fmt.Sprintf("<!date^%d^{date_short_pretty} {time}|%s>", s.Time.Unix(), timeSpan(s.Time).Text)}
}
