package store

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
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
