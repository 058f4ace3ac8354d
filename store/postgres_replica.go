package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// An adoption is the configuration that this process has declared.
type adoption struct {
	digest *string // nil until it declares one

	// ticket will be stored with the next one it declares. Commits that are in
	// flight at that moment show it, so that a reload does not refuse them.
	ticket string
}

// sqlIsCurrent takes an adoption as the statement's first two parameters.
const sqlIsCurrent = `($1::text IS NULL OR EXISTS (
	SELECT FROM countersign_configs WHERE superseded IS NULL AND (digest = $1 OR ticket = $2)))`

// queueConfigCheck fails the batch if this process is outdated. The lock makes
// adopt wait, so that no outdated commit lands after it returns.
func (b *pgBackend) queueConfigCheck(batch *pgx.Batch, adopted *adoption) {
	if adopted.digest != nil {
		batch.Queue(sqlLockShared, lockKeys(b.schema, configLock, ""))
		batch.Queue(`SELECT countersign_require(`+sqlIsCurrent+`, $3)`, adopted.digest, adopted.ticket, codeOutdated)
	}
}

func (b *pgBackend) adopt(ctx context.Context, digest string, written time.Time) error {
	b.adopting.Lock()
	defer b.adopting.Unlock()
	before := b.adopted.Load()
	err := call(ctx, b.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		var batch pgx.Batch
		batch.Queue(sqlBegin)
		batch.Queue(sqlLock, lockKeys(b.schema, configLock, ""))
		// The current one steps down, unless the newcomer is a leftover...
		batch.Queue(`
			UPDATE countersign_configs SET superseded = clock_timestamp()
			WHERE superseded IS NULL AND digest <> $1
				AND NOT EXISTS (SELECT FROM countersign_configs WHERE digest = $1 AND superseded > $2)`, digest, written)
		// ...and the newcomer takes its place, if that is now free.
		batch.Queue(`
			INSERT INTO countersign_configs (digest, ticket)
			SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM countersign_configs WHERE superseded IS NULL)
			ON CONFLICT (digest) DO UPDATE SET ticket = $2, superseded = NULL`, digest, before.ticket)
		b.queueNotify(&batch, jobsTopic)
		batch.Queue(`COMMIT`)
		return conn.SendBatch(ctx, &batch).Close()
	})
	// The ticket is spent either way: a failed commit may have landed.
	after := adoption{digest: before.digest, ticket: rand.Text()}
	if err == nil {
		after.digest = &digest
	}
	b.adopted.Store(&after)
	return err
}

func (b *pgBackend) ready(ctx context.Context) error {
	var current, readOnly bool
	err := call(ctx, b.upkeep, func(ctx context.Context, conn *pgxpool.Conn) error {
		adopted := b.adopted.Load()
		return conn.QueryRow(ctx, `SELECT `+sqlIsCurrent+`, current_setting('transaction_read_only')::boolean`,
			adopted.digest, adopted.ticket).Scan(&current, &readOnly)
	})
	switch {
	case err != nil:
		return err
	case readOnly:
		return errors.New("the database accepts no writes")
	case !current:
		return ErrOutdated
	}
	return nil
}
