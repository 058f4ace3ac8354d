package store

import (
	"encoding/binary"
	"errors"

	"go.etcd.io/bbolt"
)

var errMoved = errors.New("it was moved to PostgreSQL and is kept for reading only: serve that database instead, " +
	"or, if the move was interrupted, run `countersign store migrate` again")

func checkNotMoved(tx *bbolt.Tx) error {
	if tx.Bucket(metaBucket).Get(movedKey) != nil {
		return errMoved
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
func boltContents(tx *bbolt.Tx) Migrated {
	records := tx.Bucket(recordsBucket).Stats()
	tables := records.BucketN - 1
	return Migrated{
		Records:    records.KeyN - tables,
		Jobs:       tx.Bucket(jobsBucket).Stats().KeyN,
		LogEntries: tx.Bucket(logBucket).Stats().KeyN,
	}
}

// exportBolt hands everything in the file to arrival.
func exportBolt(tx *bbolt.Tx, arrival *pgImport) error {
	records := tx.Bucket(recordsBucket)
	err := records.ForEachBucket(func(table []byte) error {
		return records.Bucket(table).ForEach(func(key, value []byte) error {
			return arrival.addRecord(write{string(table), string(key), value})
		})
	})
	if err != nil {
		return err
	}

	// The order of IDs is the order within every lane.
	jobs := jobsIn(tx)
	err = jobs.jobs.ForEach(func(id, _ []byte) error {
		job, _, err := jobs.get(binary.BigEndian.Uint64(id))
		if err != nil {
			return err
		}
		return arrival.addJob(job)
	})
	if err != nil {
		return err
	}
	return walkLog(within(guardedTxn{&boltTxn{snapshot: tx}, new(fuse)}), arrival.addLogEntry)
}
