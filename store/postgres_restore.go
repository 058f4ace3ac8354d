package store

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.etcd.io/bbolt"
)

// Every session that may write shares a lock on its schema, which a restore takes for
// itself. So a restore sees any server that is connected, and keeps new ones out.
const (
	sqlSchemaKey   = `1129539439, (SELECT oid::int FROM pg_namespace WHERE nspname = current_schema())`
	sqlShareSchema = `SELECT pg_advisory_lock_shared(` + sqlSchemaKey + `);`

	codeLockTimeout = "55P03"
)

type pgDestination struct {
	opts    Options
	backend *pgBackend // with one session, and nothing in the background
	used    bool
}

func holdPostgres(ctx context.Context, opts Options) (_ destination, err error) {
	config, err := poolConfig(opts.Postgres, false)
	if err != nil {
		return nil, err
	}
	if err := requireSessions(ctx, config.ConnConfig); err != nil {
		return nil, fmt.Errorf("open store in PostgreSQL: %w", err)
	}
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	config.ConnConfig.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		// The wait lets the sessions of a server that has just stopped go.
		err := conn.Exec(ctx, sqlSession+`SET lock_timeout = '2s'; SELECT pg_advisory_lock(`+sqlSchemaKey+`); RESET lock_timeout`).Close()
		if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == codeLockTimeout {
			return ErrInUse
		}
		return err
	}
	d := &pgDestination{opts: opts, backend: &pgBackend{}}
	if d.backend.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	var arrival *pgImport
	if err = d.backend.prepare(ctx, false); err == nil {
		arrival, err = d.backend.beginImport(ctx)
	}
	if err != nil {
		d.release()
		if errors.Is(err, ErrInUse) {
			return nil, ErrInUse
		}
		return nil, fmt.Errorf("open store in PostgreSQL: %w", err)
	}
	defer arrival.release()
	d.used = arrival.used
	return d, nil
}

func (d *pgDestination) occupied() bool { return d.used }
func (d *pgDestination) release()       { d.backend.pool.Close() }

func (d *pgDestination) keep(ctx context.Context, path string) error {
	s, err := Open(ctx, Options{Postgres: d.opts.Postgres, ReadOnly: true, Clock: d.opts.Clock})
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return errors.Join(err, s.Close())
	}
	if err := errors.Join(s.Backup(ctx, file), file.Sync(), file.Close(), syncFolder(path), s.Close()); err != nil {
		return errors.Join(fmt.Errorf("%w; if it is damaged, restore into an empty database instead", err), os.Remove(path))
	}
	return nil
}

func (d *pgDestination) install(ctx context.Context, staged string) (err error) {
	source, err := openBoltFile(staged, true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.close()) }()
	arrival, err := d.backend.beginImport(ctx)
	if err != nil {
		return err
	}
	defer arrival.release()
	if arrival.used && !d.used {
		return ErrNotEmpty
	}
	// Job IDs count on, so no attempt from before can take a restored job for its own.
	var batch pgx.Batch
	batch.Queue(`TRUNCATE countersign_records, countersign_jobs, countersign_log`)
	batch.Queue(`UPDATE countersign_meta SET log_seq = 0, log_hash = '', id = DEFAULT`)
	if err := arrival.send(&batch); err != nil {
		return err
	}
	err = source.db.View(func(tx *bbolt.Tx) error {
		if err := exportBolt(tx, arrival); err != nil {
			return err
		}
		return arrival.verify(boltContents(tx), boltLogHead(tx))
	})
	if err != nil {
		return err
	}
	if err := arrival.finish("restore"); err != nil {
		return fmt.Errorf("the restore may or may not have been committed; `countersign audit export --event restored` tells: %w", err)
	}
	return nil
}
