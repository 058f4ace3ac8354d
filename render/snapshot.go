package render

import (
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// Snapshot says all that r's card says, in notices that are never redrawn. They therefore
// decide nothing, and lead to the card while there is something to decide.
func Snapshot(r approvals.Request) []Message {
	r = asWorded(r)
	v, g := ViewOf(r), pagerFor(r)
	g.add(slices.Concat(entry{line(bold(v.Title))}, drawLines(v.Warnings)))
	g.add(v.Standing.entry())
	add := func(opener entry, lines ...[]Line) {
		for _, l := range slices.Concat(lines...) {
			g.add(slices.Concat(opener, l.draw()))
			opener = nil
		}
	}
	add(nil, v.Precedent, v.Account)
	if v.AsOf != "" && len(v.Summary)+len(v.Arguments)+len(v.Facts) > 0 {
		g.add(heading(v.AsOf + ":"))
	}
	add(nil, v.Summary)
	add(heading("Arguments"), v.Arguments)
	add(heading("Facts"), v.Facts)
	g.addSteps(r.Items)
	add(heading("Particulars"), v.Particulars, v.Grant)

	var messages []Message
	for i, part := range g.parts {
		if len(g.parts) > 1 {
			part = slices.Concat(entry{line(italic(fmt.Sprintf("Request %s, part %d of %d.", spell.Line(r.ID), i+1, len(g.parts))))}, part)
		}
		var more []block
		if i == len(g.parts)-1 && len(v.Offers) > 0 {
			more = []block{{Type: "actions", Elements: []element{reviewButton(r)}}}
		}
		messages = append(messages, notice(summary(r, v.Standing), part, more...))
	}
	return messages
}

// TooLong stands in for a [Snapshot] of more parts than there is room for.
func TooLong(r approvals.Request) Message {
	const text = "This request is too long to show here. Press Review to get the full request in your direct messages."
	return notice(text, entry{headline(r), line(plain(text))}, block{Type: "actions", Elements: []element{reviewButton(r)}})
}
