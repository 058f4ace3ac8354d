package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// An import is sent in parts of at most this many items, or about this many bytes.
const (
	importItems = 500
	importBytes = 1 << 20
)

// A pgImport fills an empty store in one transaction.
type pgImport struct {
	*pgTxn
	id     string // the store's own
	origin string // the move that filled it, if one did
	used   bool

	part        changes
	items, size int
}

func (b *pgBackend) beginImport(ctx context.Context) (*pgImport, error) {
	txn, err := b.begin(ctx, []Lock{"store/import"})
	if err != nil {
		return nil, err
	}
	m := &pgImport{pgTxn: txn.(*pgTxn)}
	var batch pgx.Batch
	batch.Queue(sqlUnhurried)
	batch.Queue(`LOCK TABLE countersign_jobs, countersign_records, countersign_meta, countersign_log IN EXCLUSIVE MODE`)
	batch.Queue(`
		SELECT id, coalesce(origin, ''), origin IS NOT NULL OR log_seq > 0 OR EXISTS (SELECT FROM countersign_log)
			OR EXISTS (SELECT FROM countersign_records) OR EXISTS (SELECT FROM countersign_jobs)
		FROM countersign_meta`).
		QueryRow(func(row pgx.Row) error { return row.Scan(&m.id, &m.origin, &m.used) })
	if err := m.send(&batch); err != nil {
		m.release()
		return nil, err
	}
	return m, nil
}

func (m *pgImport) addRecord(w write) error {
	m.part.writes = append(m.part.writes, w)
	return m.added(len(w.value))
}

func (m *pgImport) addJob(job storedJob) error {
	m.part.jobs = append(m.part.jobs, job)
	return m.added(len(job.Payload))
}

// addLogEntry leaves the database to work out the hash anew; verify compares.
func (m *pgImport) addLogEntry(entry LogEntry) error {
	m.part.log = append(m.part.log, entry.Data)
	return m.added(len(entry.Data))
}

func (m *pgImport) added(size int) error {
	m.items, m.size = m.items+1, m.size+size
	if m.items < importItems && m.size < importBytes {
		return nil
	}
	return m.flush()
}

func (m *pgImport) flush() error {
	var batch pgx.Batch
	queueWrites(&batch, m.part.writes)
	queueJobs(&batch, m.part.jobs, 1) // any of them may have started
	queuePromotion(&batch, m.part.lanes())
	queueLog(&batch, m.part.log)
	m.part, m.items, m.size = changes{}, 0, 0
	return m.send(&batch)
}

// verify sends the last part, and reads the copy back.
func (m *pgImport) verify(want Contents, head LogEntry) error {
	if err := m.flush(); err != nil {
		return err
	}
	var got Contents
	var last LogEntry
	err := walkLog(within(m), LogEntry{}, func(entry LogEntry) error {
		got.LogEntries, last = got.LogEntries+1, entry
		return nil
	})
	if err != nil {
		return err
	}
	if !bytes.Equal(last.Hash, head.Hash) {
		return errors.New("the copy of the log ends in another hash than the original")
	}
	// Counting takes as long as the store is large, so it has no deadline of its own.
	err = m.conn.QueryRow(m.ctx, `SELECT (SELECT count(*) FROM countersign_records), (SELECT count(*) FROM countersign_jobs)`).
		Scan(&got.Records, &got.Jobs)
	if err == nil && got != want {
		return fmt.Errorf("the copy holds %+v, but the original %+v", got, want)
	}
	return err
}

func (m *pgImport) finish(origin string) error {
	var batch pgx.Batch
	batch.Queue(`UPDATE countersign_meta SET origin = $1`, origin)
	batch.Queue(`COMMIT`)
	return m.send(&batch)
}
