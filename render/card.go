package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// What a card spends besides its values. An outcome has no such limits.
const (
	accountSize = 2000 // the precedent, reasons and changed facts
	namesSize   = 250  // each list of people, needs or budgets
)

// Card draws a request in any state. Post [Ahead] before it. Unlike the request's own
// links, those given here stay when it is closed.
func Card(r approvals.Request, links ...approvals.Link) Message {
	v, l := viewOf(r, namesSize), layOut(r.Card)
	explained, compared := fitDetails(r)
	blocks := []block{{Type: "header", Text: label(l.header)}}
	for _, e := range slices.Concat([]entry{slices.Concat(v.Standing.entry(), explained), compared}, l.groups) {
		if len(e) > 0 {
			blocks = append(blocks, richText(e))
		}
	}
	blocks = append(blocks, richText(drawLines(v.Particulars)))
	if len(v.Grant) > 0 { // next to the button that gives it
		blocks = append(blocks, richText(drawLines(v.Grant)))
	}
	blocks = append(blocks, linkRow(slices.Concat(v.Links, links))...)
	if buttons := buttonsFor(r); len(buttons) > 0 {
		blocks = append(blocks, block{Type: "actions", BlockID: CardBlockID(r.ID), Elements: buttons})
	}
	if isPending(r) {
		blocks = append(blocks, contextBlock("To ask for a change, deny with a reason."))
	}
	return newMessage(cardType, summary(r, v.Standing), blocks...)
}

// Ahead returns the values that are too long for the card, whole, to be posted
// before it. There are usually none. It reads only r.ID and r.Card.
func Ahead(r approvals.Request) []Message {
	parts := layOut(r.Card).ahead
	var messages []Message
	for i, part := range parts {
		about := fmt.Sprintf("Request %s, part %d of %d. Its card follows.", spell.Line(r.ID), i+1, len(parts))
		messages = append(messages, notice(about, slices.Concat(entry{line(bold(about))}, part)))
	}
	return messages
}

func title(r approvals.Request) string {
	return cmp.Or(spell.Line(r.Card.Title), untitled)
}

func summary(r approvals.Request, s Standing) string {
	text := excerpt(s.Headline) + " " + excerpt(title(r))
	if r.ID != "" {
		text += " (request " + spell.Line(r.ID) + ")"
	}
	return text
}

// roomFor is what a card has for its details. It must not change once the request has
// settled, when it is decided whether a notice gives the rest.
func roomFor(r approvals.Request) int {
	if r.Grant == nil {
		return accountSize
	}
	return accountSize - length(spelled(r.Grant.Resource).Text)
}

// fitDetails draws what fits of the explanation and the precedent, and names the rest.
func fitDetails(r approvals.Request) (explained, compared entry) {
	room := roomFor(r)
	compared, left := precedent(r).fit(&room)
	compared = append(compared, omitted("Too long to repeat here", left)...)
	explained, left = explanation(r).fit(&room)
	if r.State == approvals.Pending {
		return append(explained, omitted("Too long to repeat here", left)...), compared
	}
	return append(explained, omitted("Too long for the card, and given whole in the notice of the outcome", left)...), compared
}

func omitted(why string, left []string) entry {
	if len(left) == 0 {
		return nil
	}
	return entry{line(italic(why + ": " + joinWithin(left, ", ", namesSize) + "."))}
}

// PointsToOutcome reports whether r's card leaves a reason or a change to [Outcome],
// which must then be posted.
func PointsToOutcome(r approvals.Request) bool {
	room := roomFor(r)
	_, left := explanation(r).fit(&room)
	return len(left) > 0
}
