package store

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Check reads the whole store, and returns the first damage that it finds: in the
// file's pages, a record's form, the order of jobs or the log's chain. Records carry
// no checksum, so a change that leaves one well-formed goes unseen.
func (s *Store) Check(ctx context.Context) (Contents, error) {
	var found inspector
	err := s.export(ctx, &found)
	if err == nil {
		err = s.View(ctx, func(tx *Tx) error { return tx.txn.check() })
	}
	return found.Contents, err
}

// An inspector is a sink that counts, and refuses what no store would have written.
type inspector struct{ Contents }

func wellFormed(value []byte) bool {
	return jsontext.Value(value).IsValid(jsontext.AllowInvalidUTF8(true))
}

func (i *inspector) addRecord(w write) error {
	if i.Records++; !wellFormed(w.value) {
		return fmt.Errorf("record %.100q of %.100q is damaged: it is not JSON", w.key, w.table)
	}
	return nil
}

func (i *inspector) addJob(job storedJob) error {
	if i.Jobs++; job.Kind == "" || !wellFormed(job.Payload) {
		return fmt.Errorf("a job of the kind %.100q is damaged", job.Kind)
	}
	return nil
}

func (i *inspector) addLogEntry(LogEntry) error {
	i.LogEntries++
	return nil
}
