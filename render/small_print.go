package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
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
	var pieces []string
	for i, l := range facts {
		pieces = append(pieces, l.Label+": "+l.Spans[0].Text)
		if i == 0 && r.State.Settled() {
			pieces[0] = "When asked, " + pieces[0]
		}
	}
	for _, l := range details {
		words, last := l.Label+" ", l.Spans[len(l.Spans)-1]
		for _, span := range l.Spans[:len(l.Spans)-1] {
			words += span.Text
		}
		if last.Time.IsZero() {
			pieces = append(pieces, words+last.Text)
		} else {
			b.Elements = append(b.Elements, withLocalTime(words, timeFormat(r, last.Time), last.Time)...)
		}
	}
	if isPlan(r) {
		r.Action = "" // its title says that it is a plan, and the tool's name would take a phone a line
	}
	for _, l := range idLines(r) {
		pieces = append(pieces, l.Spans[0].Text)
	}
	b.Elements = append(b.Elements, *label(cmp.Or(strings.Join(pieces, " · "), untitled)))
	return b
}

// timeFormat leaves out the hour of a deadline that is days away, which saves a phone a line.
func timeFormat(r approvals.Request, t time.Time) string {
	if t.Sub(r.Created) > 3*24*time.Hour {
		return "{date_short_pretty}"
	}
	return "{date_short_pretty} {time}"
}

// withoutMarkup also keeps out all that Slack would turn into a mention or a link.
var withoutMarkup = regexp.MustCompile(`^[A-Za-z0-9, ]*$`)

// withLocalTime puts t after words, in the reader's zone. Small print can do that only with
// mrkdwn. This is the one piece of it in the package, and it takes no words that could be markup.
func withLocalTime(words, format string, t time.Time) []element {
	if !withoutMarkup.MatchString(words) {
		return append([]element{*label(strings.TrimSpace(words))}, withLocalTime("", format, t)...)
	}
	text := fmt.Sprintf("%s<!date^%d^%s|%s>", words, t.Unix(), format, timeSpan(t).Text)
	return []element{timeText{Type: "mrkdwn", Text: text}}
}
