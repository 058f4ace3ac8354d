package session

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// A Kind says who wrote an entry.
type Kind string

// The kinds of entry.
const (
	Said    Kind = "said"    // a person with standing wrote Text
	Replied Kind = "replied" // the agent wrote Text
	Called  Kind = "called"  // the agent proposed an action, and the server answered with Result
	Settled Kind = "settled" // the server reports the Result of an earlier proposal
	Asked   Kind = "asked"   // a decider wrote Text, a question about the request in Result

	Summarised Kind = "summarised" // the agent wrote Text about the turns up to Turn
)

// An Entry is one step of a conversation, in no model provider's form.
type Entry struct {
	Kind Kind
	// Turn is shared by the entries of one turn, and grows from turn to turn.
	Turn   uint64
	Time   time.Time
	Person string // from the directory
	Text   string
	Quotes []Quote
	// Arguments are as the agent wrote them, which need not be JSON.
	// An outcome has the start of its request's.
	Arguments string
	// Title is that of an outcome's card. It may quote facts, so it is for people and not for a model.
	Title  string
	Result Result
	// Open holds the calls behind a summary whose requests are still open, as they stand now.
	Open []Entry
	// Memo is what the agent gave to [Turn.SetMemo]. Only [Turn.History] fills it in.
	Memo string
}

var entries = store.Table[entry]("session.entries")

// An entry is keyed by its turn first. A message that arrives during a turn thus
// sorts after that turn's answer, and the history reads as it was answered.
type entry struct {
	Thread  string    `json:"thread"`
	Turn    uint64    `json:"turn"` // the Seq of the entry that began it
	Seq     uint64    `json:"seq"`
	Session string    `json:"session"`
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind"`

	Person  string           `json:"person,omitempty"`
	Account identity.Account `json:"account,omitempty"` // of a question, if its answer may need forwarding
	Message string           `json:"message,omitempty"`
	Text    string           `json:"text,omitempty"`
	Quotes  []Quote          `json:"quotes,omitempty"`
	Unread  unread           `json:"unread,omitzero"`

	Arguments   string `json:"arguments,omitempty"`
	Title       string `json:"title,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Result      Result `json:"result,omitzero"`
}

func turnKey(threadID string, turn uint64) string { return fmt.Sprintf("%s/%012d/", threadID, turn) }

func (e entry) Key() string      { return fmt.Sprintf("%s%012d", turnKey(e.Thread, e.Turn), e.Seq) }
func (e entry) Lock() store.Lock { return approvals.ThreadLock(e.Thread) }

func (e entry) view() Entry {
	return Entry{Kind: e.Kind, Turn: e.Turn, Time: e.Time, Person: e.Person, Text: e.Text, Quotes: e.Quotes, Arguments: e.Arguments, Title: e.Title, Result: e.Result}
}

// record adds e to a turn. The next position, t.Last+1, begins a new one.
func (t *thread) record(tx *store.Tx, turn uint64, e entry) {
	if t.Last == 0 && t.Outside == nil {
		provenance.Begin(tx, t.ID)
	}
	t.noteEntry(tx, e)
	t.Last++
	e.Thread, e.Turn, e.Seq, e.Session, e.Time = t.ID, turn, t.Last, t.Session, tx.Now()
	entries.Put(tx, e)
}

func (t *thread) startTurn(tx *store.Tx, settings *Settings, e entry) {
	t.record(tx, t.Last+1, e)
	agent, _ := settings.assignment(t.Channel)
	turns.In(agent.share(cmp.Or(e.Person, t.Owner.Name))).Add(tx, t.turnLane(), turnJob{Thread: t.ID, Turn: t.Last, Spoke: t.LastWord})
}

// history returns the entries up to the end of a turn, oldest first. An outcome
// that a call waited for becomes that call's result.
func history(tx *store.Tx, threadID string, turn uint64) []Entry {
	return historyWith(tx, threadID, 0, turn, nil)
}

// historyWith leaves out the turns up to and including after.
func historyWith(tx *store.Tx, threadID string, after, turn uint64, memos map[uint64]string) []Entry {
	stored := newestEntries(tx, threadID, after, turn)
	var view []Entry
	for _, e := range slices.Backward(stored) {
		if last := len(view) - 1; e.Kind == Settled && e.Seq != e.Turn && last >= 0 && view[last].Result.Request == e.Result.Request {
			view[last].Result = e.Result
			continue
		}
		shown := e.view()
		shown.Memo = memos[e.Seq]
		view = append(view, shown)
	}
	return view
}
