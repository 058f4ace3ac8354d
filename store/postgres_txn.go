package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

func (b *pgBackend) begin(ctx context.Context, locks []Lock) (transaction, error) {
	adopted := b.adopted.Load()
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	unlock, err := b.locks.acquire(bounded, locks)
	if err != nil {
		return nil, fmt.Errorf("wait for a lock: %w", err)
	}
	conn, err := acquire(bounded, b.pool, func(conn *pgxpool.Conn) error {
		var batch pgx.Batch
		if len(locks) == 0 {
			batch.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
		} else {
			// A snapshot for the whole transaction would date from before the wait.
			batch.Queue(sqlBegin)
			batch.Queue(sqlLock, lockKeys(b.schema, callerLock, locks...))
		}
		return conn.SendBatch(bounded, &batch).Close()
	})
	if err != nil {
		unlock()
		return nil, fmt.Errorf("begin: %w", err)
	}
	return &pgTxn{backend: b, ctx: ctx, conn: conn, unlock: unlock, adopted: adopted}, nil
}

type pgTxn struct {
	backend *pgBackend
	ctx     context.Context
	conn    *pgxpool.Conn
	unlock  func()
	// adopted dates from the start, so that a reload cannot make good what was
	// decided under an outdated configuration.
	adopted *adoption
}

func (t *pgTxn) release() {
	release(t.conn)
	t.unlock()
}

// send is one exchange with the database.
func (t *pgTxn) send(batch *pgx.Batch) error {
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	return t.conn.SendBatch(ctx, batch).Close()
}

func (t *pgTxn) get(table, key string) (value []byte, err error) {
	var batch pgx.Batch
	batch.Queue(`SELECT (SELECT value FROM countersign_records WHERE tbl = $1 AND key = $2)`, table, []byte(key)).
		QueryRow(func(row pgx.Row) error { return row.Scan(&value) })
	err = t.send(&batch)
	return value, err
}

func (t *pgTxn) scan(table string, r Range) (found []write, err error) {
	const inRange = `SELECT key, value FROM countersign_records WHERE tbl = $1 AND key >= $2 AND key < $3`
	sql := inRange + ` ORDER BY key LIMIT nullif($4::bigint, 0)`
	if r.Reverse {
		sql = inRange + ` ORDER BY key DESC LIMIT nullif($4::bigint, 0)`
	}
	var batch pgx.Batch
	batch.Queue(sql, table, []byte(r.Prefix), []byte(r.end()), max(r.Limit, 0)).
		Query(collect(&found, func(row pgx.CollectableRow) (write, error) {
			var key, value []byte
			err := row.Scan(&key, &value)
			return write{table, string(key), value}, err
		}))
	err = t.send(&batch)
	return found, err
}

func (t *pgTxn) logHead() (head LogEntry, err error) {
	var batch pgx.Batch
	batch.Queue(`SELECT log_seq, log_hash FROM countersign_meta`).
		QueryRow(func(row pgx.Row) error { return row.Scan(&head.Seq, &head.Hash) })
	if err = t.send(&batch); errors.Is(err, pgx.ErrNoRows) {
		err = errors.New("the log is broken: its head is missing")
	}
	return head, err
}

func (t *pgTxn) logAfter(seq uint64, limit int) (entries []LogEntry, err error) {
	var batch pgx.Batch
	batch.Queue(`SELECT seq, hash, data FROM countersign_log WHERE seq > $1 ORDER BY seq LIMIT $2`, seq, limit).
		Query(collect(&entries, pgx.RowToStructByPos[LogEntry]))
	err = t.send(&batch)
	return entries, err
}

// collect gathers the rows of a queued query.
func collect[T any](into *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, scan)
		return err
	}
}
