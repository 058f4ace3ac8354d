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
	case r.isPlan() && planSentences[name] != "":
		w.sentence = planSentences[name]
	case name == event.Decision && r.Text("carried_from") != "":
		return wording{"approved", Yes, "{server} counted what {person} suggested on request {carried_from} as their approval of {request}"}
	case name == event.Decision && chosen:
		return choice.wording
	case name == event.DecisionRefused && chosen:
		w.sentence = "{actor} tried to " + choice.attempt + " {request}, and was refused"
	case name == event.Control:
		w.sentence = cmp.Or(controlSentences[r.Text("control")], w.sentence)
	case name == event.Allowed && r.Text("grant") != "":
		w.sentence = "{proposer} proposed {request}{purpose}, which a grant covered"
	case name == event.Applied && closed:
		w.sentence = "{server} closed {request} as applied, on the word of {person}"
	case name == event.Failed && closed:
		w.sentence = "{server} closed {request} as not applied, on the word of {person}"
	case name == event.Cancelled && closed:
		w.sentence = "{server} closed {request}, because {person} cancelled it"
	}
	return w
}
