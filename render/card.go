package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/spell"
)

// What a card spends besides its values. An outcome has no such limits.
const (
	accountSize       = 2000 // the precedent, reasons and changed facts
	circumstancesSize = 1200 // its origin, its times and what followed
	namesSize         = 250  // each list of people, needs or budgets
)

// Card draws a request in any state. Post [Ahead] before it. Unlike the request's own
// links, those given here stay when it is closed.
func Card(r approvals.Request, links ...approvals.Link) Message {
	return CardWithMentions(r, nil, links...)
}

// CardWithMentions is [Card], but mentions those of accounts that are deciders of a pending
// request, up to [MaxMentions].
func CardWithMentions(r approvals.Request, accounts []identity.Account, links ...approvals.Link) Message {
	r = asWorded(r)
	v, l, p := viewOf(r, namesSize), layOut(r), particularsOf(r, namesSize)
	explained, compared := fitDetails(r)
	// That a new request waits is plain from its buttons, so the small print says it. So it does
	// for a plan that has a vote and nothing under way, whose card is long enough.
	isNew := len(r.Votes) == 0 && len(explained) == 0
	lacksVotes := isPlan(r) && len(r.Votes) > 0 && r.Reason == "" && plan(r.Items).onlyWaitsForPeople()
	if isPending(r) && (isNew || lacksVotes) {
		p.small = relabel(p.small, expiresLabel, "Waiting for approval until")
	} else {
		explained = slices.Concat(v.Standing.entry(), explained)
	}
	explained = append(explained, fitCircumstances(r)...)
	values, people := l.values, slices.Concat(sentences(p.people, neededWithMentions(r, accounts)), drawLines(p.notes))
	if r.State.Settled() {
		people, p.small = nil, p.people[:1]
		if len(values) > 0 {
			values = slices.Concat(heading(v.AsOf+":"), values)
		}
	}

	var blocks []block
	if r.State.Settled() && !isUnknown(r) { // it needs nobody's attention
		explained = slices.Concat(entry{line(bold(l.header))}, explained)
	} else {
		blocks = []block{{Type: "header", Text: label(l.header)}}
	}
	for _, e := range []entry{slices.Concat(drawWarnings(r, v.Warnings, warningLines), compared, drawLines(p.warnings)), explained, slices.Concat(values, people)} {
		if len(e) > 0 {
			blocks = append(blocks, richText(e))
		}
	}
	if len(v.Grant) > 0 {
		grant := richText(drawLines(v.Grant))
		grant.BlockID = grantBlockPrefix + r.Grant.Scope()
		blocks = append(blocks, grant)
	}
	if isStoppable(r) {
		v.Links = append(v.Links, l.links...)
	}
	if r.NeedsSignIn && isPending(r) { // the way to approve it is among those given
		links = slices.Concat(links, v.Links)
	} else {
		links = slices.Concat(v.Links, links)
	}
	blocks = append(blocks, cardActions(r, links)...)
	return newMessage(cardType, summary(r, v.Standing), append(blocks, smallPrint(r, l.smallFacts, p.small))...)
}

func relabel(lines []Line, from, to string) []Line {
	for i := range lines {
		if lines[i].Label == from {
			lines[i].Label = to
		}
	}
	return lines
}

// sentences runs lines of the server's own words together, as one paragraph. needed, if set,
// takes the place of whom the request needs.
func sentences(lines []Line, needed []run) entry {
	var runs []run
	for i, l := range lines {
		if i > 0 {
			runs = append(runs, plain(" "))
		}
		runs = append(runs, plain(l.Label+" "))
		if l.Label == needsLabel && needed != nil {
			runs, l.Spans = append(runs, needed...), nil
		}
		for _, span := range l.Spans {
			if span.Author == approvals.FromOperator {
				runs = append(runs, plain(span.Text))
			} else {
				runs = append(runs, code(span.Text))
			}
		}
		runs = append(runs, plain("."))
	}
	return entry{line(runs...)}
}

// Ahead returns the values that are too long for the card, whole, to be posted
// before it. There are usually none, but the steps of a long plan are among them. Their number
// and their values never change, so they need no redrawing.
func Ahead(r approvals.Request) []Message {
	r = asWorded(r)
	l := layOut(r)
	var messages []Message
	for i, part := range l.ahead {
		about := fmt.Sprintf("Request %s, part %d of %d. Its card follows.", spell.Line(r.ID), i+1, len(l.ahead))
		part = slices.Concat(entry{line(bold(about))}, part)
		if i == 0 && len(r.Card.Warnings) > 0 { // this is what people see first
			part, about = slices.Concat(drawWarnings(r, linesOf(r.Card.Warnings), warningLinesAhead), part), excerpt(title(r))+". "+about
		}
		messages = append(messages, notice(about, part, linkRows(l.linksAhead[i])...))
	}
	return messages
}

func title(r approvals.Request) string {
	return cmp.Or(spell.Line(r.Card.Title), untitled)
}

func summary(r approvals.Request, s Standing) string {
	text := excerpt(s.Headline) + " " + excerpt(title(r))
	if isPending(r) && len(r.Card.Warnings) > 0 { // a notification may show only its first words
		text = excerpt(title(r)) + ". " + excerpt(s.Headline)
	}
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
	return append(explained, omitted("Too long for the card. It is shown in full in the notice of the outcome", left)...), compared
}

func fitCircumstances(r approvals.Request) entry {
	room := circumstancesSize
	shown, left := circumstances(r).fit(&room)
	return append(shown, omitted("Too long to repeat here", left)...)
}

func omitted(why string, left []string) entry {
	if len(left) == 0 {
		return nil
	}
	return entry{line(italic(why + ": " + joinWithin(slices.Compact(left), ", ", namesSize) + "."))}
}

// PointsToOutcome reports whether r's card leaves a reason or a change to [Outcome],
// which must then be posted.
func PointsToOutcome(r approvals.Request) bool {
	room := roomFor(r)
	_, left := explanation(asWorded(r)).fit(&room)
	return len(left) > 0
}
