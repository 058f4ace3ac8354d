package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// systemMark starts every notice. CheckAgentName keeps it from starting the agent's frame.
const systemMark = "🛡 Countersign"

// Notice says text, literally, in the server's voice. Blank text gives no message.
func Notice(text string) []Message {
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	var g pager
	g.add(entry{line(plain(spell.Prose(text)))})
	var messages []Message
	for _, part := range g.parts {
		messages = append(messages, notice(excerpt(part.text()), part))
	}
	return messages
}

// Outcome says in full how a request ended, or that it is held or scheduled. For one that had no
// card, it also says what was asked.
func Outcome(r approvals.Request) []Message {
	r = asWorded(r)
	s, g := standingOf(r, math.MaxInt), pagerFor(r)
	g.add(entry{line(bold(title(r)))})
	g.add(s.entry())
	for _, d := range slices.Concat(explanation(r), origin(r), timing(r)) {
		g.add(d.draw())
	}
	if len(r.Requesters) > 0 {
		g.add(statement("Requested by", joinWithin(names(r.Requesters), ", ", math.MaxInt)))
	}
	g.add(idEntry(r))
	if r.Held && !r.Expires.IsZero() {
		g.add(newLine("Expires", timeSpan(r.Expires)).draw())
	}
	if r.Held || r.Scheduled {
		g.add(statement("To stop it", "a requester tells me “cancel "+spell.Line(r.ID)+"”, or an admin “deny” with the same ID."))
	}
	if !r.Gated() && isPlan(r) {
		for _, l := range linesOf(r.Card.Fields) {
			g.add(l.draw())
		}
		g.addSteps(r.Items)
	} else if !r.Gated() {
		opener := heading("Arguments")
		for _, f := range r.Card.Arguments {
			g.add(slices.Concat(opener, lineOf(f).draw()))
			opener = nil
		}
	}

	var messages []Message
	for i, part := range g.parts {
		if len(g.parts) > 1 {
			about := fmt.Sprintf("Outcome of %s, part %d of %d.", strings.TrimSpace("request "+spell.Line(r.ID)), i+1, len(g.parts))
			part = slices.Concat(entry{line(italic(about))}, part)
		}
		messages = append(messages, notice(summary(r, s), part))
	}
	return messages
}

func notice(text string, body entry, more ...block) Message {
	return newMessage(noticeType, systemMark+": "+text, append([]block{contextBlock(systemMark), richText(body)}, more...)...)
}

// Invitation is a short notice with a button that leads out of Slack.
func Invitation(text string, link approvals.Link) Message {
	words := []block{contextBlock(systemMark), richText(entry{line(plain(spell.Prose(text)))})}
	return newMessage(noticeType, systemMark+": "+excerpt(text), slices.Concat(words, linkRow([]approvals.Link{link}))...)
}

// Secret is a notice with a secret of the server's own making, for a private answer. The
// secret stays out of the notification text.
func Secret(about, secret string) Message {
	about = spell.Line(about)
	return notice(excerpt(about), entry{line(plain(about)), {kind: preformatted, runs: []run{plain(secret)}}})
}
