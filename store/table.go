package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/oklog/ulid/v2"
)

// A Record knows where it is kept and which lock guards it. A key must always be
// guarded by the same lock. Records are stored as JSON, under keys of 1 to 2048
// bytes.
type Record interface {
	Key() string
	Lock() Lock
}

// A Table is a named set of records, ordered by the bytes of their keys.
type Table[T Record] string

// Get returns the record under key, if there is one.
func (t Table[T]) Get(tx *Tx, key string) (T, bool) {
	return t.decode(tx, key, tx.get(string(t), key))
}

// Put stores record. The transaction must hold its lock.
func (t Table[T]) Put(tx *Tx, record T) {
	if tx.holds(record.Lock(), string(t)) && tx.fits("key", record.Key()) {
		tx.put(write{string(t), record.Key(), encode(tx, record)})
	}
}

// Delete removes record. The transaction must hold its lock.
func (t Table[T]) Delete(tx *Tx, record T) {
	if tx.holds(record.Lock(), string(t)) {
		tx.put(write{string(t), record.Key(), nil})
	}
}

// Scan returns the records in r.
func (t Table[T]) Scan(tx *Tx, r Range) []T {
	var records []T
	for _, w := range tx.scan(string(t), r) {
		record, ok := t.decode(tx, w.key, w.value)
		if !ok {
			return nil
		}
		records = append(records, record)
	}
	return records
}

func (t Table[T]) decode(tx *Tx, key string, data []byte) (record T, ok bool) {
	if data == nil {
		return record, false
	}
	if err := json.Unmarshal(data, &record); err != nil {
		var none T
		return none, tx.ok(fmt.Errorf("store: record %q of %s is damaged: %w", key, string(t), err))
	}
	return record, true
}

// A Range selects keys. The zero Range selects all, in ascending order.
type Range struct {
	Prefix  string
	Before  string // if set, only keys that sort before it
	Reverse bool
	Limit   int // zero for no limit
}

// end is the first key past the range. Keys are UTF-8, which never holds 0xff.
func (r Range) end() string {
	if end := r.Prefix + "\xff"; r.Before == "" || end < r.Before {
		return end
	}
	return r.Before
}

func (r Range) contains(key string) bool { return key >= r.Prefix && key < r.end() }

func (r Range) compare(a, b string) int {
	if r.Reverse {
		a, b = b, a
	}
	return strings.Compare(a, b)
}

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
