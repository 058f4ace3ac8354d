package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrNoStore means that a PostgreSQL database, opened for reading, has no store yet.
var ErrNoStore = errors.New("it holds no Countersign store")

// Whatever callers name or write is bytea: it sorts by its bytes and comes back
// unchanged, whatever the database's encoding and collation.
const sqlSchema = `
	CREATE TABLE countersign_meta (
		single   boolean PRIMARY KEY DEFAULT true CHECK (single),
		format   bigint NOT NULL,
		id       text NOT NULL DEFAULT gen_random_uuid(),
		origin   text, -- the move that filled this store
		log_seq  bigint NOT NULL DEFAULT 0,
		log_hash bytea NOT NULL DEFAULT ''
	);

	CREATE TABLE countersign_records (
		tbl   text COLLATE "C",
		key   bytea,
		value bytea NOT NULL,
		PRIMARY KEY (tbl, key)
	);

	CREATE TABLE countersign_log (
		seq  bigint PRIMARY KEY,
		hash bytea NOT NULL,
		data bytea NOT NULL
	);

	CREATE TABLE countersign_jobs (
		id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
		kind     text COLLATE "C" NOT NULL,
		lane     bytea,            -- null for a job that waits for no other
		head     boolean NOT NULL, -- nothing is ahead of it
		due      timestamptz NOT NULL,
		failures integer NOT NULL,
		claims   bigint NOT NULL,  -- counts attempts; the latest holds the job
		lease    timestamptz,      -- null unless an attempt holds the job
		payload  bytea NOT NULL
	) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
	CREATE INDEX countersign_jobs_due ON countersign_jobs (kind, due, id) WHERE head;
	CREATE INDEX countersign_jobs_lane ON countersign_jobs (lane, id) WHERE lane IS NOT NULL;

	CREATE TABLE countersign_configs (
		digest     text PRIMARY KEY,
		ticket     text NOT NULL,
		superseded timestamptz -- null for the current one
	);
	CREATE UNIQUE INDEX countersign_configs_current ON countersign_configs ((true)) WHERE superseded IS NULL;

	-- Lets a batch refuse itself without waiting for its client.
	CREATE FUNCTION countersign_require(ok boolean, code text) RETURNS void LANGUAGE plpgsql AS $$
	BEGIN
		IF ok IS NOT TRUE THEN
			RAISE 'countersign refused a commit' USING ERRCODE = code;
		END IF;
	END $$;`

// prepare checks existing tables, or creates them. Replicas may start together.
func (b *pgBackend) prepare(ctx context.Context, readOnly bool) error {
	return call(ctx, b.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		if err := conn.QueryRow(ctx, `SELECT coalesce(current_schema(), '')`).Scan(&b.schema); err != nil {
			return err
		}
		if b.schema == "" {
			return errors.New("no schema on its search_path exists and may be used")
		}

		var exists, mayCreate bool
		var batch pgx.Batch
		batch.Queue(sqlBegin)
		batch.Queue(sqlLock, lockKeys(b.schema, schemaLock, ""))
		batch.Queue(`
			SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'countersign_meta'),
				has_schema_privilege(current_schema(), 'CREATE')`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&exists, &mayCreate) })
		if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}

		switch {
		case exists:
			var format uint64
			if err := conn.QueryRow(ctx, `SELECT format FROM countersign_meta`).Scan(&format); err != nil {
				return err
			}
			if err := checkFormat(format); err != nil || readOnly || format == formatVersion {
				return err
			}
			return b.raiseFormat(ctx, conn)
		case !mayCreate: // the default since PostgreSQL 15, for all but the database's owner
			return fmt.Errorf("it holds no Countersign store, and this user may not create one; grant it CREATE on the schema %q", b.schema)
		case readOnly:
			return ErrNoStore
		}
		return createTables(ctx, conn)
	})
}

func createTables(ctx context.Context, conn *pgxpool.Conn) error {
	if _, err := conn.Exec(ctx, sqlSchema); err != nil {
		return err
	}
	var batch pgx.Batch
	batch.Queue(`INSERT INTO countersign_meta (format) VALUES ($1)`, formatVersion)
	batch.Queue(`COMMIT`)
	return conn.SendBatch(ctx, &batch).Close()
}
