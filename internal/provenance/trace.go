package provenance

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/countersign-dev/countersign/store"
)

// An Origin says where a value stands. Rules read these words.
type Origin string

// The origins.
const (
	Typed     Origin = "typed"     // whole, in a requester's own message
	Trusted   Origin = "trusted"   // a whole value of a trusted field
	Agent     Origin = "agent"     // nowhere
	Untrusted Origin = "untrusted" // only in something else that the agent was given
)

// Origins lists them from the strongest to the weakest.
var Origins = []Origin{Typed, Trusted, Agent, Untrusted}

// IsEvidence is false of an origin that an agent can bring about by itself.
func (o Origin) IsEvidence() bool { return o == Typed || o == Trusted }

// WeakerThan is true of every origin if other is empty.
func (o Origin) WeakerThan(other Origin) bool {
	return slices.Index(Origins, o) > slices.Index(Origins, other)
}

// A Finding is where a value was found.
type Finding struct {
	Origin Origin
	// Source is as it was given to [NoteUntrusted]. It is empty unless the value is [Untrusted],
	// and also for an outside agent, of which that is always so.
	Source string
}

// The agent chooses how many values a proposal has, and they are looked up inside a transaction.
const (
	maxValues = 2000 // different ones
	// maxReread bounds the bytes of messages that are searched for values of several words.
	// Fetching one counts as fetchCost more.
	maxReread = 2 << 20
	fetchCost = 1 << 10
)

// A Tracer looks values up for one proposal, in one transaction.
type Tracer struct {
	tx               *store.Tx
	thread           Thread
	requesters       []string
	values, passages reader
	found            map[lookup]Finding
	reread           int
}

type lookup struct{ argument, value string }

// NewTracer counts only the messages of requesters as typed.
func NewTracer(tx *store.Tx, thread Thread, requesters []string) *Tracer {
	return &Tracer{tx: tx, thread: thread, requesters: requesters, values: reader{index: values}, passages: reader{index: passages}, found: map[lookup]Finding{}}
}

// Untrusted reports whether the agent has had text besides the requesters' words and trusted fields.
func (t *Tracer) Untrusted() bool {
	return t.thread.Untrusted || slices.ContainsFunc(t.thread.Sources, func(s source) bool { return s.Origin == Typed && !t.isRequester(s) })
}

func (t *Tracer) isRequester(s source) bool {
	return s.Origin == Typed && slices.Contains(t.requesters, s.Name)
}

// Find returns the strongest origin of one value of an argument.
func (t *Tracer) Find(argument, value string) Finding {
	found, known := t.found[lookup{argument, value}]
	switch {
	case known:
	case value == "":
		found.Origin = Agent
	case len(t.found) == maxValues || t.reread > maxReread:
		found = t.unseen()
	default:
		found = t.search(argument, value)
		t.found[lookup{argument, value}] = found
	}
	return found
}

// unseen is for a value of which the server cannot tell.
func (t *Tracer) unseen() Finding {
	if !t.thread.Served {
		return Finding{Origin: Untrusted}
	}
	return Finding{Untrusted, "somewhere that the server cannot see"}
}

func (t *Tracer) search(argument, value string) Finding {
	spellings := []string{value}
	if strings.Contains(value, "@") { // see [readings]
		spellings = append(spellings, argument+"="+value)
	}
	var trusted bool
	var elsewhere string
	for _, spelling := range spellings {
		for _, e := range t.values.find(t.tx, t.thread.ID, t.thread.digest(spelling)) {
			switch s := t.thread.Sources[e.source]; {
			case t.isRequester(s):
				return Finding{Origin: Typed}
			case s.Origin == Trusted:
				trusted = trusted || spelling == value
			default:
				elsewhere = cmp.Or(elsewhere, s.describe())
			}
		}
	}
	for _, e := range t.passagesWith(value) {
		if s := t.thread.Sources[e.source]; !t.isRequester(s) {
			elsewhere = cmp.Or(elsewhere, s.describe())
		} else if t.hasPhrase(e.message, value, spellings) {
			return Finding{Origin: Typed}
		}
	}
	switch {
	case trusted:
		return Finding{Origin: Trusted}
	case elsewhere != "":
		return Finding{Untrusted, elsewhere}
	case t.thread.Incomplete:
		return t.unseen()
	}
	return Finding{Origin: Agent}
}

func (s source) describe() string {
	if s.Origin == Typed {
		return "a message from " + s.Name
	}
	return s.Name
}

// passagesWith returns an entry for each source that has all the grams of value. Its message is
// the newest that can have them all.
func (t *Tracer) passagesWith(value string) (found []entry) {
	for i, gram := range gramsOf(value) {
		have := t.passages.find(t.tx, t.thread.ID, t.thread.digest(gram))
		if i > 0 {
			var both []entry
			for _, e := range have {
				if j := slices.IndexFunc(found, func(f entry) bool { return f.source == e.source }); j >= 0 {
					e.message = min(e.message, found[j].message)
					both = append(both, e)
				}
			}
			have = both
		}
		if found = have; len(found) == 0 {
			break
		}
	}
	return found
}

// hasPhrase is for a value of several words. The index of values has all the others. Only one
// message is searched, so a phrase can stop being typed if its sender later writes the same words
// in another way.
func (t *Tracer) hasPhrase(number uint32, value string, spellings []string) bool {
	if !strings.ContainsFunc(value, unicode.IsSpace) {
		return false
	}
	m, _ := messages.Get(t.tx, message{Thread: t.thread.ID, Number: number}.Key())
	t.reread += fetchCost + len(strings.Join(m.Parts, ""))
	return slices.ContainsFunc(m.Parts, func(part string) bool { return standsWhole(part, value, spellings) })
}
