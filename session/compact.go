package session

import (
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
		summaries.Put(tx, summary{th.ID, through, fmt.Sprintf("%.32768s", text)})
	})
}

func compacted(tx *store.Tx, threadID string, view []Entry) []Entry {
	s, found := summaries.Get(tx, threadID)
	if !found {
		return view
	}
	view = slices.DeleteFunc(view, func(e Entry) bool { return e.Turn <= s.Through })
	return slices.Insert(view, 0, Entry{Kind: Summarised, Turn: s.Through, Text: s.Text})
}
