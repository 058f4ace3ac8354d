package store

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.etcd.io/bbolt"
)

// The format rises whenever an older program could misread what this one stores. Opening a
// store for writing raises its format, which keeps older programs out from then on.
//
// Format 2 has the same layout as format 1, and its records are read as they are. It
// records when a write begins and whose no holds a request back, which format 1 ignores,
// and it has jobs in shares, which format 1 would never run.
const (
	oldestFormat  = 1
	formatVersion = 2
)

// A formatError is the version of a format that this program does not know.
type formatError uint64

func (e formatError) Error() string {
	return fmt.Sprintf("its format is version %d and this program reads versions %d to %d; run the Countersign that wrote it, or a newer one", uint64(e), oldestFormat, formatVersion)
}

func checkFormat(found uint64) error {
	if found < oldestFormat || found > formatVersion {
		return formatError(found)
	}
	return nil
}

func (b *boltBackend) raiseFormat() error {
	var current bool
	err := b.db.View(func(tx *bbolt.Tx) error {
		current = binary.BigEndian.Uint64(tx.Bucket(metaBucket).Get(formatKey)) == formatVersion
		return nil
	})
	if err != nil || current {
		return err
	}
	return b.db.Update(func(tx *bbolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, be64(formatVersion)) })
}

// digestPrefix marks the configurations that this format's programs adopt.
var digestPrefix = fmt.Sprintf("format%d:", formatVersion)

// raiseFormat ends the transaction that conn is in. Replicas of an older program looked at the
// format only when they started, so it also makes them outdated, and keeps them from adopting a
// configuration again. They still store what arrives.
func (b *pgBackend) raiseFormat(ctx context.Context, conn *pgxpool.Conn) error {
	var batch pgx.Batch
	batch.Queue(sqlLock, lockKeys(b.schema, configLock, ""))
	batch.Queue(`UPDATE countersign_configs SET superseded = clock_timestamp() WHERE superseded IS NULL`)
	batch.Queue(`ALTER TABLE countersign_configs DROP CONSTRAINT IF EXISTS countersign_upgraded,
		ADD CONSTRAINT countersign_upgraded CHECK (superseded IS NOT NULL OR digest LIKE '` + digestPrefix + `%')`)
	batch.Queue(`UPDATE countersign_meta SET format = $1`, formatVersion)
	batch.Queue(`COMMIT`)
	if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("raise its format to version %d: %w", formatVersion, err)
	}
	return nil
}
