package audit

import (
	"cmp"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
)

// A Tone says what kind of news a record is.
type Tone string

// The tones.
const (
	Plain   Tone = "plain"
	Yes     Tone = "yes"     // someone approved, or something took effect
	No      Tone = "no"      // someone stopped something
	Refusal Tone = "refusal" // the server turned an attempt down
	Trouble Tone = "trouble" // something went wrong
)

// A Statement says in words who did what to which request. Its text is not escaped or spelled out.
type Statement struct {
	Label string
	Tone  Tone
	// Actor is who acted. A requester is named here only for what they did themselves.
	Actor Phrase
	// Act is the rest of the sentence.
	Act Phrase
	// Refusal is why a decision or an order did not count.
	Refusal string
}

// A Phrase is part of a sentence.
type Phrase []Part

// A Part is the server's words, or else a value from the record.
type Part struct {
	Text  string
	Value bool
}

func words(text string) Part { return Part{Text: text} }
func value(text string) Part { return Part{Text: text, Value: true} }

// Statement words any record, even one that a later version wrote.
func (r Record) Statement() Statement {
	w, refusal := r.wording(), r.Text("refusal")
	s := Statement{Label: w.label, Tone: w.tone, Refusal: cmp.Or(refusalWordings[approvals.Refusal(refusal)], refusal)}
	// Every sentence begins with the blank for its actor.
	for i, piece := range strings.Split(w.sentence, "{")[1:] {
		blank, rest, _ := strings.Cut(piece, "}")
		if i == 0 {
			s.Actor = r.fill(blank)
		} else {
			s.Act = append(s.Act, r.fill(blank)...)
		}
		s.Act = append(s.Act, words(rest))
	}
	return s
}

func (r Record) wording() wording {
	name := r.Event()
	w, known := eventWordings[name]
	choice, chosen := choiceWordings[approvals.Choice(r.Text("choice"))]
	switch closed := r.Text("person") != ""; {
	case !known:
		return wording{"other", Plain, "{server} recorded the event {event}"}
	case name == event.Decision && chosen:
		return choice.wording
	case name == event.DecisionRefused && chosen:
		w.sentence = "{actor} tried to " + choice.attempt + " {request}, and was refused"
	case name == event.Control:
		w.sentence = cmp.Or(controlSentences[r.Text("control")], w.sentence)
	case name == event.Allowed && r.Text("grant") != "":
		w.sentence = "{agent} proposed {request}, which a grant covered"
	case name == event.Applied && closed:
		w.sentence = "{server} closed {request} as applied, on the word of {person}"
	case name == event.Failed && closed:
		w.sentence = "{server} closed {request} as not applied, on the word of {person}"
	case name == event.Cancelled && closed:
		w.sentence = "{server} closed {request}, because {person} cancelled it"
	}
	return w
}

func (r Record) fill(blank string) Phrase {
	action := r.Text("action")
	switch blank {
	case "server":
		return Phrase{words("Countersign")}
	case "slack":
		return Phrase{words("Slack")}
	case "operator":
		return Phrase{words("An operator")}
	case "actor":
		return r.actor()
	case "visitor":
		if who := cmp.Or(r.Text("email"), r.Text("account")); who != "" {
			return Phrase{value(who)}
		}
		return Phrase{words("An unidentified visitor")}
	case "agent":
		if name := r.Text("agent"); name != "" {
			return Phrase{words("The outside agent "), value(name)}
		}
		return Phrase{words("The agent")}
	case "actions":
		if action == "" {
			return Phrase{words("all actions")}
		}
		return Phrase{value(action)}
	case "request":
		return r.request()
	}
	if text := r.Text(blank); text != "" {
		return Phrase{value(text)}
	}
	return Phrase{words("someone unknown")}
}

func (r Record) request() Phrase {
	id, action := r.Text("request"), r.Text("action")
	switch {
	case id == "":
		return Phrase{words("a request")}
	case action == "":
		return Phrase{words("request "), value(id)}
	}
	return Phrase{words("the "), value(action), words(" request "), value(id)}
}

// actor never falls back on the requesters: an outsider's attempt is not theirs.
func (r Record) actor() Phrase {
	person, account, email := r.Text("person"), r.Text("account"), r.Text("email")
	switch {
	case r.Text("route") == "host", r.Text("by") == "operator": // the person is then only the owner
		return r.fill("operator")
	case person != "":
		return Phrase{value(person)}
	case email != "":
		return Phrase{value(email)}
	case account != "":
		return Phrase{words("The unknown account "), value(account)}
	}
	return r.fill("server")
}
