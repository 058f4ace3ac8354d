package store

import (
	"fmt"

	"github.com/jackc/pgx/v5"
)

// sqlUnhurried suits a transaction that reads or writes a file as it goes.
const sqlUnhurried = `
	SELECT set_config('idle_in_transaction_session_timeout', '10min', true), set_config('statement_timeout', '0', true)`

// export reads in pages, so that a slow sink never leaves the database waiting to send.
func (t *pgTxn) export(to sink) error {
	var batch pgx.Batch
	batch.Queue(sqlUnhurried)
	if err := t.send(&batch); err != nil {
		return err
	}
	if err := t.exportRecords(to); err != nil {
		return err
	}
	return t.exportJobs(to)
}

func (t *pgTxn) exportRecords(to sink) error {
	for last := (write{}); ; {
		var page []write
		var batch pgx.Batch
		batch.Queue(`SELECT tbl, key, value FROM countersign_records WHERE (tbl, key) > ($1, $2) ORDER BY tbl, key LIMIT $3`,
			last.table, []byte(last.key), importItems).
			Query(collect(&page, func(row pgx.CollectableRow) (w write, err error) {
				var key []byte
				err = row.Scan(&w.table, &key, &w.value)
				w.key = string(key)
				return w, err
			}))
		if err := t.send(&batch); err != nil || len(page) == 0 {
			return err
		}
		for _, last = range page {
			if err := to.addRecord(last); err != nil {
				return err
			}
		}
	}
}

func (t *pgTxn) exportJobs(to sink) error {
	for last := new(Job); ; {
		var page []*Job
		var batch pgx.Batch
		batch.Queue(`SELECT id, claims, kind, lane, due, failures, payload FROM countersign_jobs WHERE id > $1 ORDER BY id LIMIT $2`,
			last.id, importItems).Query(collect(&page, scanJob))
		if err := t.send(&batch); err != nil || len(page) == 0 {
			return err
		}
		for _, last = range page {
			if err := to.addJob(last.stored); err != nil {
				return err
			}
		}
	}
}

// check leaves pages and indexes to PostgreSQL.
func (t *pgTxn) check() error {
	var misplaced *int64
	var batch pgx.Batch
	batch.Queue(`
		SELECT min(id) FROM (
			SELECT id, head, lane IS NULL OR id = min(id) OVER (PARTITION BY lane) AS first FROM countersign_jobs
		) AS job WHERE head <> first`).QueryRow(func(row pgx.Row) error { return row.Scan(&misplaced) })
	if err := t.send(&batch); err != nil || misplaced == nil {
		return err
	}
	return fmt.Errorf("the store is damaged: job %d is out of its place in its queue", *misplaced)
}
