package session

import (
	"context"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

var bookmarks = store.Table[bookmark]("session.bookmarks")

type bookmark struct {
	Thread string `json:"thread"`
	Agent  string `json:"agent"`
	Value  string `json:"value"`
}

func (b bookmark) Key() string      { return b.Thread + "/" + b.Agent }
func (b bookmark) Lock() store.Lock { return approvals.ThreadLock(b.Thread) }

// Bookmark returns what this agent last kept for the thread, or "". It is for an agent
// with a memory of its own, to find that again; the history remains the record.
func (t *Turn) Bookmark(ctx context.Context) (value string, err error) {
	err = t.service.cfg.Store.View(ctx, func(tx *store.Tx) error {
		b, _ := bookmarks.Get(tx, bookmark{Thread: t.place.Thread, Agent: t.agent.Name}.Key())
		value = b.Value
		return nil
	})
	return value, err
}

// SetBookmark keeps a short value for [Turn.Bookmark].
func (t *Turn) SetBookmark(ctx context.Context, value string) error {
	return t.update(ctx, func(tx *store.Tx, th *thread) { bookmarks.Put(tx, bookmark{th.ID, t.agent.Name, value}) })
}
