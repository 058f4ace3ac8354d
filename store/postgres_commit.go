package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATE codes with which a batch refuses itself.
const (
	codeSuperseded = "CS001"
	codeOutdated   = "CS002"
)

const codeDiskFull = "53100"

// commit sends everything, COMMIT included, as one batch, so that the server need
// not wait for this process while it holds the log's head, which all replicas need.
func (t *pgTxn) commit(c *changes) error {
	b := t.backend
	var batch pgx.Batch
	if !c.anyConfig {
		b.queueConfigCheck(&batch, t.adopted)
	}
	lanes := c.lanes()
	if len(lanes) > 0 {
		// Without this, a job added while the one ahead of it finishes could be
		// seen as next by neither transaction.
		batch.Queue(sqlLock, lockKeys(b.schema, laneLock, lanes...))
	}
	for _, job := range c.fences {
		queueFence(&batch, job)
	}
	queueWrites(&batch, c.writes)
	queueJobs(&batch, c.jobs, 0)
	queueResult(&batch, c)
	queuePromotion(&batch, lanes)
	b.queueNotify(&batch, c.topics()...)
	queueLog(&batch, c.log)
	batch.Queue(`COMMIT`)

	// A caller that gives up now would only lose sight of the result.
	t.ctx = context.WithoutCancel(t.ctx)
	return refusal(t.send(&batch))
}

func refusal(err error) error {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch pgErr.Code {
		case codeSuperseded:
			return ErrSuperseded
		case codeOutdated:
			return ErrOutdated
		case codeDiskFull:
			return fmt.Errorf("%w: %w", ErrUnwritable, err)
		}
	}
	return err
}

// lanes lists those whose head the commit may change.
func (c *changes) lanes() (lanes []string) {
	for _, job := range c.jobs {
		if job.Lane != "" {
			lanes = append(lanes, job.Lane)
		}
	}
	if c.finished != nil && c.finished.stored.Lane != "" {
		lanes = append(lanes, c.finished.stored.Lane)
	}
	return lanes
}

func queueWrites(batch *pgx.Batch, writes []write) {
	var tables []string
	var keys, values [][]byte
	for _, w := range writes {
		if w.value == nil {
			batch.Queue(`DELETE FROM countersign_records WHERE tbl = $1 AND key = $2`, w.table, []byte(w.key))
		} else {
			tables, keys, values = append(tables, w.table), append(keys, []byte(w.key)), append(values, w.value)
		}
	}
	if len(keys) > 0 {
		batch.Queue(`
			INSERT INTO countersign_records (tbl, key, value)
			SELECT * FROM unnest($1::text[], $2::bytea[], $3::bytea[])
			ON CONFLICT (tbl, key) DO UPDATE SET value = excluded.value`, tables, keys, values)
	}
}

// queueLog chains entries as LogEntry.Next does. If the head is missing, a null
// fails the insert.
func queueLog(batch *pgx.Batch, entries [][]byte) {
	if len(entries) == 0 {
		return
	}
	batch.Queue(`
		WITH RECURSIVE head AS (
			SELECT log_seq, log_hash FROM countersign_meta FOR UPDATE
		), chain (n, seq, hash) AS (
			SELECT 0, (SELECT log_seq FROM head), (SELECT log_hash FROM head)
			UNION ALL
			SELECT n + 1, seq + 1, sha256(hash || int8send(seq + 1) || ($1::bytea[])[n + 1])
			FROM chain WHERE n < cardinality($1)
		), appended AS (
			INSERT INTO countersign_log (seq, hash, data) SELECT seq, hash, ($1)[n] FROM chain WHERE n > 0
		)
		UPDATE countersign_meta SET log_seq = seq, log_hash = hash FROM chain WHERE n = cardinality($1)`, entries)
}
