package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
)

// What a card spends besides its values. An outcome has no such limits.
const (
	accountSize  = 2000 // reasons and changed facts
	namesSize    = 600  // each list of requesters, approvers or needs
	decidersSize = 200
)

// Card draws a request in any state. Post [Ahead] before it.
func Card(r approvals.Request) Message {
	l, s := layOut(r.Card), standingOf(r, namesSize)
	blocks := []block{
		{Type: "header", Text: label(l.header)},
		richText(slices.Concat(s.entry(), briefAccount(r))),
	}
	for _, g := range l.groups {
		blocks = append(blocks, richText(g))
	}
	blocks = append(blocks, richText(particulars(r)))
	if buttons := buttonsFor(r); len(buttons) > 0 {
		if links := linksFor(r); len(links) > 0 {
			blocks = append(blocks, block{Type: "actions", Elements: links})
		}
		blocks = append(blocks, block{Type: "actions", BlockID: CardBlockID(r.ID), Elements: buttons})
	}
	return newMessage(cardType, summary(r, s), blocks...)
}

// Ahead returns the values that are too long for the card, whole, to be posted
// before it. There are usually none. It reads only r.ID and r.Card.
func Ahead(r approvals.Request) []Message {
	parts := layOut(r.Card).ahead
	var messages []Message
	for i, part := range parts {
		about := fmt.Sprintf("Request %s, part %d of %d. Its card follows.", spellLine(r.ID), i+1, len(parts))
		messages = append(messages, notice(about, slices.Concat(entry{line(bold(about))}, part)))
	}
	return messages
}

func title(r approvals.Request) string {
	return cmp.Or(spellLine(r.Card.Title), untitled)
}

func summary(r approvals.Request, s standing) string {
	text := excerpt(s.headline) + " " + excerpt(title(r))
	if r.ID != "" {
		text += " (request " + spellLine(r.ID) + ")"
	}
	return text
}

// particulars are the people, the deadline and the ID.
func particulars(r approvals.Request) entry {
	e := statement("Requested by", roll(names(r.Requesters), ", ", namesSize))
	if r.Gated() {
		var needs []string
		for _, n := range r.Needs {
			needs = append(needs, n.String())
		}
		who := roll(needs, " and ", namesSize)
		if len(r.Deciders) > 0 {
			who += " (" + roll(names(r.Deciders), ", ", decidersSize) + ")"
		}
		e = append(e, statement("Who may decide", who)...)
	}
	if r.State == approvals.Pending {
		if len(r.Votes) > 0 {
			e = append(e, statement("Approved so far by", roll(voters(r), ", ", namesSize))...)
		}
		if r.Expires.Unix() > 0 {
			e = append(e, line(fieldLabel("Expires"), plain(" "), date(r.Expires)))
		}
	}
	return append(e, identifiers(r)...)
}

func identifiers(r approvals.Request) entry {
	var e entry
	if r.Action != "" && length(r.Action) <= captionSize {
		e = field("Action", data(r.Action))
	}
	if r.ID != "" { // a proposal that was refused at once has none
		e = append(e, field("ID", data(r.ID))...)
	}
	return e
}

// date shows t in the reader's own time zone.
func date(t time.Time) run {
	return run{
		Type: "date", Timestamp: t.Unix(), Format: "{date_short} at {time}",
		Fallback: t.UTC().Format("2 Jan 2006 at 15:04 UTC"),
	}
}

func names(people []identity.Person) []string {
	var all []string
	for _, p := range people {
		all = append(all, p.Name)
	}
	return all
}

func voters(r approvals.Request) []string {
	var all []string
	for _, v := range r.Votes {
		all = append(all, v.Person)
	}
	return all
}

// roll lists as many whole items as fit in size, and counts the rest.
func roll(items []string, separator string, size int) string {
	var shown []string
	for _, item := range items {
		item = spellLine(item)
		if size -= length(item) + len(separator); size < 0 {
			break
		}
		shown = append(shown, item)
	}
	switch more := len(items) - len(shown); {
	case len(items) == 0:
		return "nobody"
	case len(shown) == 0:
		return fmt.Sprintf("%d not listed here", more)
	case more > 0:
		return fmt.Sprintf("%s and %d more", strings.Join(shown, separator), more)
	}
	return strings.Join(shown, separator)
}
