package store

import (
	"context"
	"time"

	"github.com/oklog/ulid/v2"
)

// pageSize keeps a long walk from holding a snapshot open, or a commit from being large.
const pageSize = 100

// Pages passes fn the records whose keys sort before the given one, or all if that is
// empty, last first and a few at a time. No transaction is open while fn runs, so it
// may change them, and must read them again to do so.
func (t Table[T]) Pages(ctx context.Context, s *Store, before string, fn func([]T) error) error {
	for {
		var page []T
		err := s.View(ctx, func(tx *Tx) error {
			page = t.Scan(tx, Range{Before: before, Reverse: true, Limit: pageSize})
			return nil
		})
		if err != nil || len(page) == 0 {
			return err
		}
		if err := fn(page); err != nil {
			return err
		}
		before = page[len(page)-1].Key()
	}
}

// Purge deletes the records that spent accepts, a page to a transaction.
func (t Table[T]) Purge(ctx context.Context, s *Store, spent func(T) bool) error {
	return t.Pages(ctx, s, "", func(page []T) error {
		var locks []Lock
		var keys []string
		for _, record := range page {
			if spent(record) {
				locks, keys = append(locks, record.Lock()), append(keys, record.Key())
			}
		}
		return s.Update(ctx, locks, func(tx *Tx) error {
			for _, key := range keys {
				if record, found := t.Get(tx, key); found && spent(record) {
					t.Delete(tx, record)
				}
			}
			return nil
		})
	})
}

// FirstID sorts after every ID that [Store.NewID] made before t, and after no later one.
func FirstID(t time.Time) string {
	var id ulid.ULID
	_ = id.SetTime(uint64(max(t.UnixMilli(), 0))) // fails only after the year 10889
	return id.String()
}
