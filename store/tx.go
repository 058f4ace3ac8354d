package store

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxName bounds keys, lanes and topics to what every backend can index, so that
// whatever is stored in one can move to another.
const maxName = 2048

// A Lock names something that one transaction at a time may change.
type Lock string

// A Tx is an open transaction, valid inside the function it was passed to.
//
// Its operations return no errors. The first failure is remembered, reads then
// find nothing, and the transaction ends with that error and commits nothing.
type Tx struct {
	txn     transaction
	locks   []Lock
	now     time.Time
	changes changes
	err     error
	// index finds a write without a search, once there are more than manyWrites.
	index map[[2]string]int
}

const manyWrites = 64

// Now is the time at which the transaction began.
func (tx *Tx) Now() time.Time { return tx.now }

// ok remembers the first error and reports whether there has been none.
func (tx *Tx) ok(err error) bool {
	if tx.err == nil {
		tx.err = err
	}
	return tx.err == nil
}

func (tx *Tx) holds(lock Lock, what string) bool {
	if !slices.Contains(tx.locks, lock) {
		return tx.ok(fmt.Errorf("store: write to %s without its lock %q", what, lock))
	}
	return tx.err == nil
}

func (tx *Tx) writable(what string) bool {
	if len(tx.locks) == 0 {
		return tx.ok(fmt.Errorf("store: write to %s in a transaction that holds no lock", what))
	}
	return tx.err == nil
}

func (tx *Tx) fits(what, name string) bool {
	if name == "" || len(name) > maxName {
		return tx.ok(fmt.Errorf("store: a %s must be 1 to %d bytes long, not %d", what, maxName, len(name)))
	}
	return tx.err == nil
}

func encode[T any](tx *Tx, v T) []byte {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	tx.ok(err)
	return data
}

func (tx *Tx) get(table, key string) []byte {
	if tx.err != nil {
		return nil
	}
	if i := tx.written(table, key); i >= 0 {
		return tx.changes.writes[i].value
	}
	value, err := tx.txn.get(table, key)
	tx.ok(err)
	return value
}

func (tx *Tx) put(w write) {
	if i := tx.written(w.table, w.key); i >= 0 {
		tx.changes.writes[i] = w
	} else {
		tx.changes.writes = append(tx.changes.writes, w)
	}
}

func (tx *Tx) written(table, key string) int {
	writes := tx.changes.writes
	if len(writes) <= manyWrites {
		return slices.IndexFunc(writes, func(w write) bool { return w.key == key && w.table == table })
	}
	if tx.index == nil {
		tx.index = map[[2]string]int{}
	}
	for i := len(tx.index); i < len(writes); i++ {
		tx.index[[2]string{writes[i].table, writes[i].key}] = i
	}
	if i, found := tx.index[[2]string{table, key}]; found {
		return i
	}
	return -1
}

// scan lays the transaction's own writes over what is stored.
func (tx *Tx) scan(table string, r Range) []write {
	if tx.err != nil {
		return nil
	}
	var own []write
	for _, w := range tx.changes.writes {
		if w.table == table && r.contains(w.key) {
			own = append(own, w)
		}
	}
	wider := r
	if r.Limit > 0 {
		wider.Limit += len(own) // each of our own may hide a stored one
	}
	found, err := tx.txn.scan(table, wider)
	if !tx.ok(err) || len(own) == 0 {
		return found
	}
	found = slices.DeleteFunc(found, func(w write) bool { return tx.written(table, w.key) >= 0 })
	found = append(found, slices.DeleteFunc(own, func(w write) bool { return w.value == nil })...)
	slices.SortFunc(found, func(a, b write) int { return r.compare(a.key, b.key) })
	if r.Limit > 0 && len(found) > r.Limit {
		found = found[:r.Limit]
	}
	return found
}
