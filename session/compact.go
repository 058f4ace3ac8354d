package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

var summaries = store.Table[summary]("session.summaries")

// A summary stands in for the start of a history, for agents only. No entry is removed.
type summary struct {
	Thread  string `json:"thread"`
	Through uint64 `json:"through"`
	Text    string `json:"text"`
	// Arguments holds what the agent wrote for each request that was open then.
	Arguments map[string]string `json:"arguments,omitempty"`
}

func (s summary) Key() string      { return s.Thread }
func (s summary) Lock() store.Lock { return approvals.ThreadLock(s.Thread) }

// Compact has [Turn.History] give text, as one [Summarised] entry, in place of the turns
// up to and including through. text should cover any earlier summary too.
func (t *Turn) Compact(ctx context.Context, through uint64, text string) error {
	if through >= t.input.Turn {
		return errors.New("a turn cannot compact itself")
	}
	return t.update(ctx, func(tx *store.Tx, th *thread) {
		earlier, _ := summaries.Get(tx, th.ID)
		s, covered := summary{th.ID, through, fmt.Sprintf("%.32768s", text), map[string]string{}}, history(tx, th.ID, through)
		for _, r := range approvals.Open(tx, th.ID) {
			if i := slices.IndexFunc(covered, func(e Entry) bool { return e.Kind == Called && e.Result.Request == r.ID }); i >= 0 {
				s.Arguments[r.ID] = fmt.Sprintf("%.65536s", covered[i].Arguments)
			} else if arguments, found := earlier.Arguments[r.ID]; found {
				s.Arguments[r.ID] = arguments
			}
		}
		summaries.Put(tx, s)
		forgetMemos(tx, th.ID, through)
		forgetFiles(tx, th.ID, through)
	})
}

// compacted is the history to the end of a turn, with the summary in place of what it covers.
func compacted(tx *store.Tx, threadID string, turn uint64) []Entry {
	s, found := summaries.Get(tx, threadID)
	view := historyWith(tx, threadID, s.Through, turn, memosOf(tx, threadID))
	if !found {
		return view
	}
	start := Entry{Kind: Summarised, Turn: s.Through, Text: s.Text}
	// What is still open is the server's to say, whatever the text leaves out.
	for _, r := range approvals.Open(tx, threadID) {
		if !slices.ContainsFunc(view, func(e Entry) bool { return e.Result.Request == r.ID }) {
			r = forAgent(r)
			arguments := cmp.Or(s.Arguments[r.ID], fmt.Sprintf("%.65536s", r.Arguments)) // a person may have proposed it
			start.Open = append(start.Open, Entry{Kind: Called, Arguments: arguments, Result: resultOf(r)})
		}
	}
	return slices.Insert(view, 0, start)
}
