package store

import (
	"errors"

	"github.com/go-json-experiment/json"
	"go.etcd.io/bbolt"
)

// A boltImport fills a new file.
type boltImport struct {
	db    *bbolt.DB
	part  changes
	items int
}

func (m *boltImport) addRecord(w write) error {
	m.part.writes = append(m.part.writes, w)
	return m.added()
}

func (m *boltImport) addJob(job storedJob) error {
	m.part.jobs = append(m.part.jobs, job)
	return m.added()
}

func (m *boltImport) addLogEntry(entry LogEntry) error {
	m.part.log = append(m.part.log, entry.Data)
	return m.added()
}

func (m *boltImport) added() error {
	if m.items++; m.items < importItems {
		return nil
	}
	return m.flush()
}

func (m *boltImport) flush() error {
	part := m.part
	m.part, m.items = changes{}, 0
	return m.db.Update(func(tx *bbolt.Tx) error { return applyChanges(tx, &part) })
}

// Discard removes all of this queue's jobs, and returns their payloads in order. It
// works only on the store that [RestoreOptions.Prepare] is given.
func (q Queue[T]) Discard(s *Store) (payloads []T, err error) {
	b, isBolt := s.backend.(*boltBackend)
	if !isBolt || !b.db.NoSync {
		return nil, errors.New("store: jobs can be discarded only during a restore")
	}
	err = b.db.Update(func(tx *bbolt.Tx) error {
		jobs := jobsIn(tx)
		var ids []uint64
		err := jobs.each(func(id uint64, job storedJob) error {
			if job.Kind.queue() != string(q) {
				return nil
			}
			ids, payloads = append(ids, id), append(payloads, *new(T))
			return json.Unmarshal(job.Payload, &payloads[len(payloads)-1])
		})
		for _, id := range ids {
			err = errors.Join(err, jobs.finish(id))
		}
		return err
	})
	return payloads, err
}
