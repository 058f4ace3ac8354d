package session

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

const (
	// forgetAtOnce bounds how long a deletion holds its thread's lock.
	forgetAtOnce = 100

	forgottenText = "(The server has deleted the conversation up to here, because it was old. Ask for whatever is needed from it.)"
)

// Dormant reports whether nothing has happened in a thread since the given time, and
// nothing is waiting to. It is true of a thread that never had a session.
func Dormant(tx *store.Tx, threadID string, since time.Time) bool {
	t, _ := threads.Get(tx, threadID)
	last, _ := sessions.Get(tx, t.Session) // it may have been deleted
	return !t.Live && t.Active.Before(since) && last.Ended.Before(since) &&
		t.turnLane().Idle(tx) && len(approvals.Open(tx, threadID)) == 0
}

// Forget deletes the transcripts of threads that have been [Dormant] since before, and
// returns how many sessions went. A thread keeps its owner, invitations and requesters,
// so a late reply still continues it.
func Forget(ctx context.Context, s *store.Store, before time.Time) (forgotten int, err error) {
	err = sessions.Pages(ctx, s, store.FirstID(before), func(page []record) error {
		for _, r := range page {
			for more := true; more; {
				var gone bool
				err := s.Update(ctx, []store.Lock{r.Lock()}, func(tx *store.Tx) error {
					more, gone = r.forget(tx, before)
					return nil
				})
				if err != nil {
					return err
				} else if gone {
					forgotten++
				}
			}
		}
		return nil
	})
	return forgotten, err
}

// forget deletes one batch of r's thread. r goes with the last, so that a deletion which
// was interrupted is taken up again.
func (r record) forget(tx *store.Tx, before time.Time) (more, gone bool) {
	if _, found := sessions.Get(tx, r.ID); !found || !Dormant(tx, r.Thread, before) {
		return false, false
	}
	t, _ := threads.Get(tx, r.Thread)
	if more = t.forgetHistory(tx) || provenance.Forget(tx, t.ID) || t.forgetReceipts(tx, store.FirstID(before)); !more {
		sessions.Delete(tx, r)
	}
	return more, !more
}

func (t *thread) forgetHistory(tx *store.Tx) (more bool) {
	batch := entries.Scan(tx, store.Range{Prefix: t.ID + "/", Limit: forgetAtOnce})
	// The summary hides the whole history at once, however many batches it takes.
	notice := summary{Thread: t.ID, Through: t.Last, Text: forgottenText}
	if s, _ := summaries.Get(tx, t.ID); len(batch) > 0 && (s.Through != notice.Through || s.Text != notice.Text) {
		summaries.Put(tx, notice)
		forgetMemos(tx, t.ID, t.Last)
		forgetFiles(tx, t.ID, t.Last)
		for _, b := range bookmarks.Scan(tx, store.Range{Prefix: t.ID + "/"}) {
			bookmarks.Delete(tx, b)
		}
		audit(tx, t, auditEntry{Event: event.TranscriptDeleted, Session: t.Session})
	}
	for _, e := range batch {
		entries.Delete(tx, e)
	}
	return len(batch) == forgetAtOnce
}

// forgetReceipts deletes those of sessions that began before the given one. A message that
// was refused since keeps its own.
func (t *thread) forgetReceipts(tx *store.Tx, session string) (more bool) {
	batch := receipts.Scan(tx, store.Range{Prefix: t.ID + "/", Limit: forgetAtOnce})
	if young := slices.IndexFunc(batch, func(r receipt) bool { return r.Session >= session }); young >= 0 {
		batch = batch[:young]
	}
	for _, r := range batch {
		receipts.Delete(tx, r)
		t.Forgotten = max(t.Forgotten, r.Message)
	}
	if len(batch) > 0 {
		threads.Put(tx, *t)
	}
	return len(batch) == forgetAtOnce
}

// forgot reports whether a message is so old that its receipt may have been deleted. It
// must then count as received.
func (t *thread) forgot(message string) bool { return t.Forgotten != "" && message <= t.Forgotten }
