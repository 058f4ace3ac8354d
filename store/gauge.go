package store

import (
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// A gauge answers questions about a store without decoding its records.
type gauge interface {
	count(table string) (int, error)
	// firstDue is when the earliest job of queue that heads its lane is due, or zero.
	firstDue(queue string) (time.Time, error)
	busy(lane string) (bool, error)
}

// Count returns how many records are stored, without the transaction's own writes.
func (t Table[T]) Count(tx *Tx) int {
	n, err := tx.txn.count(string(t))
	tx.ok(err)
	return n
}

// Idle reports whether no job is stored in the lane, waiting or running.
func (l Lane) Idle(tx *Tx) bool {
	busy, err := tx.txn.busy(l.key())
	return tx.ok(err) && !busy
}

func (l Lane) key() string { return string(l.Lock) + "/" + l.Name }

// Queues names those that have a handler.
func (s *Store) Queues() []string { return slices.Sorted(maps.Keys(s.workers)) }

// Overdue returns how long the queue's oldest job has been due without finishing, on any
// replica. A job that is backing off is not due.
func (tx *Tx) Overdue(queue string) time.Duration {
	due, err := tx.txn.firstDue(queue)
	if !tx.ok(err) || due.IsZero() {
		return 0
	}
	return max(tx.now.Sub(due), 0)
}

func (t guardedTxn) count(table string) (n int, err error) {
	err = t.guard.run(func() error {
		if bucket := t.table(table); bucket != nil {
			n = bucket.Stats().KeyN // from the pages' headers
		}
		return nil
	})
	return n, err
}

func (t guardedTxn) firstDue(queue string) (due time.Time, err error) {
	err = t.guard.run(func() error {
		for name, first := range jobsIn(t.snapshot).backlogs(queue, nil) {
			if name.queue() != queue {
				break
			}
			due = earlier(due, first)
		}
		return nil
	})
	return due, err
}

func dueOf(key []byte) time.Time {
	return time.UnixMicro(int64(binary.BigEndian.Uint64(key))) //nolint:gosec // it was stored from an int64
}

func (t guardedTxn) busy(lane string) (busy bool, err error) {
	err = t.guard.run(func() error { _, busy = jobsIn(t.snapshot).head(lane); return nil })
	return busy, err
}

func (t *pgTxn) count(table string) (int, error) {
	return queryValue[int](t, `SELECT count(*) FROM countersign_records WHERE tbl = $1`, table)
}

func (t *pgTxn) firstDue(queue string) (time.Time, error) {
	due, err := queryValue[*time.Time](t, `
		SELECT least(
			(SELECT min(due) FROM countersign_jobs WHERE head AND kind = $1),
			(SELECT min(due) FROM countersign_jobs WHERE head AND kind > $1 AND kind < $1 || ' '))`, queue) // separator sorts before a space
	if due == nil {
		return time.Time{}, err
	}
	return *due, err
}

func (t *pgTxn) busy(lane string) (bool, error) {
	return queryValue[bool](t, `SELECT EXISTS (SELECT FROM countersign_jobs WHERE lane = $1)`, []byte(lane))
}

func queryValue[V any, A string | []byte](t *pgTxn, sql string, argument A) (value V, err error) {
	var batch pgx.Batch
	batch.Queue(sql, argument).QueryRow(func(row pgx.Row) error { return row.Scan(&value) })
	err = t.send(&batch)
	return value, err
}
