package store

import (
	"context"
	"errors"
)

// Contents counts what a store or a backup holds.
type Contents struct {
	Records, Jobs, LogEntries int
}

// A sink takes a store's contents: the records, then the jobs in the order that they
// were added, then the log. What it is given may not outlive the export.
type sink interface {
	addRecord(write) error
	addJob(storedJob) error
	addLogEntry(LogEntry) error
}

var errStopExport = errors.New("enough")

// export hands to the store as it stood at one moment. Only records and jobs need
// the snapshot: the log up to that moment never changes.
func (s *Store) export(ctx context.Context, to sink) error {
	var head LogEntry
	err := s.View(ctx, func(tx *Tx) (err error) {
		if head, err = tx.txn.logHead(); err != nil {
			return err
		}
		return tx.txn.export(to)
	})
	if err != nil {
		return err
	}
	err = s.ReadLog(ctx, func(entry LogEntry) error {
		if entry.Seq > head.Seq {
			return errStopExport
		}
		return to.addLogEntry(entry)
	})
	if errors.Is(err, errStopExport) {
		return nil
	}
	return err
}
