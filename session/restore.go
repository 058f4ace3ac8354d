package session

import (
	"context"

	"github.com/countersign-dev/countersign/store"
)

// Restore makes the sessions of a restored backup safe to serve. A turn that was queued
// has probably run since, and would propose its writes again under new IDs. So every
// thread is stopped, as by `stop`, and loses what may have been taken back. Schedules
// have probably fired since too, so they start afresh, as new ones do.
func Restore(ctx context.Context, s *store.Store) error {
	if err := scheduleStates.Purge(ctx, s, func(scheduleState) bool { return true }); err != nil {
		return err
	}
	return threads.Pages(ctx, s, "", func(page []thread) error {
		var locks []store.Lock
		for _, t := range page {
			locks = append(locks, t.Lock())
		}
		return s.Update(ctx, locks, func(tx *store.Tx) error {
			for _, t := range page {
				t.halt(tx)
				t.Invited = nil
				threads.Put(tx, t)
				// An agent's own memory would hold words of people who are no longer requesters.
				for _, b := range bookmarks.Scan(tx, store.Range{Prefix: t.ID + "/"}) {
					bookmarks.Delete(tx, b)
				}
			}
			return nil
		})
	})
}
