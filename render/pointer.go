package render

import (
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// Pointer stands in for the card among people who may not see the conversation. It has
// nothing that came out of it: no title, value, reason or requester.
func Pointer(r approvals.Request) Message {
	s := standingOf(approvals.Request{State: r.State, Held: r.Held, Scheduled: r.Scheduled, Steps: r.Steps, HandsOver: r.HandsOver, Needs: withoutNames(r).Needs}, namesSize)
	hint := "Its details are not shown here."
	if r.State == approvals.Pending {
		hint += " Its card goes by direct message to its deciders."
	}
	body := slices.Concat(s.entry(), idEntry(r), whoMayDecide(withoutNames(r), namesSize).draw(), entry{line(italic(hint))})
	return notice(s.Headline+" "+excerpt(spell.Line(r.Action))+" (request "+spell.Line(r.ID)+")", body)
}

// withoutNames keeps of who may decide only what the rule itself says. A list of deciders gives
// a requester away by leaving them out, and a name from the facts tells what the request is about.
func withoutNames(r approvals.Request) approvals.Request {
	needs := slices.Clone(r.Needs)
	for i := range needs {
		if len(needs[i].People) > 0 {
			needs[i].People = []string{"those named on the card"}
		}
	}
	return approvals.Request{Needs: needs, Steps: r.Steps}
}

// Reminder tells a decider that r still waits for them. The links lead to its card.
func Reminder(r approvals.Request, links ...approvals.Link) Message {
	const opening = "Still waiting for your decision:"
	body := slices.Concat(
		entry{line(plain("⏰ "+opening+" "), bold(excerpt(title(r))))},
		newLine("Expires", timeSpan(r.Expires)).draw(), field("ID", data(r.ID)),
	)
	if len(links) == 0 {
		body = append(body, line(plain("It is listed in this app's Home tab.")))
	}
	return notice(opening+" "+excerpt(title(r)), body, linkRow(links)...)
}

// Question says who asked the agent what about r.
func Question(r approvals.Request, q approvals.Vote) []Message {
	about := joinWithin([]string{q.Person}, "", namesSize) + " asked the agent about request " + spell.Line(r.ID) + "."
	var g pager
	g.add(entry{line(plain(about))})
	g.add(field("Question", data(q.Reason)))
	var messages []Message
	for _, part := range g.parts {
		messages = append(messages, notice(about, part))
	}
	return messages
}
