package store

import (
	"errors"

	"go.etcd.io/bbolt"
)

// ErrMoved means that [Migrate] has moved a file to PostgreSQL.
var ErrMoved = errors.New("it was moved to PostgreSQL and is kept for reading only: serve that database instead, " +
	"or, if the move was interrupted, run `countersign store migrate` again")

// Moved returns [ErrMoved] for such a file, whose contents are out of date.
func (s *Store) Moved() error {
	b, isFile := s.backend.(*boltBackend)
	if !isFile {
		return nil
	}
	return b.guard.view(b.db, checkNotMoved)
}

func checkNotMoved(tx *bbolt.Tx) error {
	if tx.Bucket(metaBucket).Get(movedKey) != nil {
		return ErrMoved
	}
	return nil
}

// exclusive returns a backend that can write to b's file, even if it is marked
// as moved. If that is not b, b is closed.
func (b *boltBackend) exclusive() (*boltBackend, error) {
	if !b.db.IsReadOnly() {
		return b, nil
	}
	path := b.db.Path()
	if err := b.close(); err != nil {
		return nil, err
	}
	return openBoltFile(path, false)
}

// boltContents counts by other means than exportBolt walks, so that each checks
// the other.
func boltContents(tx *bbolt.Tx) Contents {
	records := tx.Bucket(recordsBucket).Stats()
	tables := records.BucketN - 1
	return Contents{
		Records:    records.KeyN - tables,
		Jobs:       tx.Bucket(jobsBucket).Stats().KeyN,
		LogEntries: tx.Bucket(logBucket).Stats().KeyN,
	}
}

// exportBolt hands everything in the file to arrival.
func exportBolt(tx *bbolt.Tx, arrival sink) error {
	txn := guardedTxn{&boltTxn{snapshot: tx}, new(damageGuard)}
	if err := txn.export(arrival); err != nil {
		return err
	}
	return walkLog(within(txn), LogEntry{}, arrival.addLogEntry)
}

func (t *boltTxn) export(to sink) error {
	records := t.snapshot.Bucket(recordsBucket)
	err := records.ForEachBucket(func(table []byte) error {
		return records.Bucket(table).ForEach(func(key, value []byte) error {
			return to.addRecord(write{string(table), string(key), value})
		})
	})
	if err != nil {
		return err
	}
	return jobsIn(t.snapshot).each(func(_ uint64, job storedJob) error { return to.addJob(job) })
}
