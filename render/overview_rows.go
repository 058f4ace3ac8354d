package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// An Intent is what a button of an [Overview] or a [Snapshot] asks for.
type Intent string

// The intents. They live on in published buttons, so they must never change.
const (
	Review Intent = "review" // show me the whole card
	Revoke Intent = "revoke"
	Pause  Intent = "pause"
	Resume Intent = "resume"
)

const (
	intentPrefix = "countersign_list:"
	rowNamesSize = 80
)

// ButtonIntent returns what a button asks for. Its value is a request's ID, or for an
// order an action's name, which is empty for all of them.
func ButtonIntent(actionID string) (Intent, bool) {
	rest, ours := strings.CutPrefix(actionID, intentPrefix)
	name, _, _ := strings.Cut(rest, ":")
	return Intent(name), ours && slices.Contains([]Intent{Review, Revoke, Pause, Resume}, Intent(name))
}

// intentButton is the nth of its row, within which Slack wants IDs to differ.
func intentButton(intent Intent, text, value string, n int) button {
	return button{Type: "button", ActionID: fmt.Sprint(intentPrefix, intent, ":", n), Text: label(text), Value: value}
}

func reviewButton(r approvals.Request) button { return intentButton(Review, "Review", r.ID, 0) }

func orderButton(intent Intent, action string, n int) button {
	verb := map[Intent]string{Pause: "Pause ", Resume: "Resume "}[intent]
	text, _ := spell.Cut(verb+spell.Line(approvals.Pause{Action: action}.Subject()), buttonLabelSize)
	b := intentButton(intent, text, action, n)
	if intent == Pause && action == "" {
		b.Style, b.Confirm = "danger", &confirm{
			Title: label("Pause every action?"), Confirm: label("Pause everything"), Deny: label("Back"), Style: "danger",
			Text: label("Nothing can be proposed or run, in any thread, until an admin resumes. Every admin is told."),
		}
	}
	return b
}

// A confirm is a question that Slack's client asks before it sends a press. The server keeps
// nothing between the two, so a pause still takes one delivery.
type confirm struct {
	Title   *plainText `json:"title"`
	Text    *plainText `json:"text"`
	Confirm *plainText `json:"confirm"`
	Deny    *plainText `json:"deny"`
	Style   string     `json:"style"`
}

// A row is one item of a list.
type row struct {
	entry
	buttons []element
}

func (r row) draw() []block {
	if len(r.buttons) == 0 {
		return []block{richText(r.entry)}
	}
	return []block{richText(r.entry), {Type: "actions", Elements: r.buttons}}
}

func rowsOf[T any](items []T, draw func(T) row) (rows []row) {
	for _, item := range items {
		rows = append(rows, draw(item))
	}
	return rows
}

// requestRows draws requests, each with its links.
func (o Overview) requestRows(requests []approvals.Request, draw func(approvals.Request) row) []row {
	return rowsOf(requests, func(r approvals.Request) row {
		drawn := draw(r)
		if o.Links != nil {
			for _, b := range linkButtons(o.Links(r)) {
				drawn.buttons = append(drawn.buttons, b)
			}
		}
		return drawn
	})
}

func headline(r approvals.Request) passage {
	s := standingOf(r, rowNamesSize)
	return line(plain(s.Icon+" "), bold(excerpt(title(r))), plain(" · "+s.Headline))
}

func openRow(r approvals.Request) row {
	about := []run{code(r.ID), plain(" · asked by " + joinWithin(names(r.Requesters), ", ", rowNamesSize))}
	switch {
	case r.State == approvals.Pending:
		about = append(about, plain(" · expires "), date(r.Expires))
	case r.Offer == approvals.Accept:
		about = append(about, plain(" · you can accept the suggested change until "), date(r.OfferUntil))
	case r.Scheduled && !r.RunsAt.IsZero():
		about = append(about, plain(" · waits until "), date(r.RunsAt))
	}
	return row{entry{headline(r), line(about...)}, []element{reviewButton(r)}}
}

func outcomeRow(r approvals.Request) row {
	about := []run{code(r.ID), plain(" · asked on "), date(r.Created)}
	var buttons []element
	switch {
	case r.Offer == approvals.Undo:
		about, buttons = append(about, plain(" · can be undone until "), date(r.OfferUntil)), []element{reviewButton(r)}
	case r.State == approvals.Partial: // only its card says which steps
		buttons = []element{reviewButton(r)}
	}
	return row{entry{headline(r), line(about...)}, buttons}
}

func grantRow(r approvals.Request) row {
	g := r.Grant
	scope := field("Grant of "+excerpt(r.Action)+" on", g.Resource)
	left := line(code(r.ID), plain(fmt.Sprintf(" · %d of %d uses left · until ", g.Times-g.Used, g.Times)), date(g.Until))
	return row{append(scope, left), []element{reviewButton(r), intentButton(Revoke, "Revoke", r.ID, 1)}}
}

func (o Overview) pauseRow(p approvals.Pause) row {
	by := "the server"
	if p.Person != "" {
		by = joinWithin([]string{p.Person}, "", rowNamesSize)
	}
	r := row{entry: entry{line(plain("⏸ "), bold(excerpt(spell.Line(p.Subject()))), plain(" · by "+by+" on "), date(p.Since))}}
	if p.Reason != "" {
		r.entry = append(r.entry, line(fieldLabel("Reason"), plain(" "), code(excerpt(spell.Line(p.Reason)))))
	}
	if o.Admin {
		r.buttons = []element{orderButton(Resume, p.Action, 0)}
	}
	return r
}
