package sqlaction

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
)

// These statements are valid in both databases.
const (
	createLedger = `CREATE TABLE IF NOT EXISTS countersign_applied (
  request        TEXT NOT NULL PRIMARY KEY,
  action         TEXT NOT NULL,
  once_key       TEXT,
  arguments      TEXT NOT NULL,
  facts          TEXT NOT NULL,
  requesters     TEXT NOT NULL,
  approvers      TEXT NOT NULL,
  policy_version TEXT NOT NULL,
  applied_at     TIMESTAMPTZ NOT NULL,
  UNIQUE (action, once_key)
)`
	insertClaim = `INSERT INTO countersign_applied
  (request, action, once_key, arguments, facts, requesters, approvers, policy_version, applied_at)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`
	countClaims = `SELECT count(*) FROM countersign_applied WHERE request = $1`
	updateFacts = `UPDATE countersign_applied SET facts = $1 WHERE request = $2`

	// requireKey inserts nothing, and fails unless the columns given are a unique key.
	requireKey = `INSERT INTO countersign_applied (request) SELECT '' WHERE false ON CONFLICT (%s) DO NOTHING`
)

// Applied waits out any attempt in flight and reports whether request was applied.
// A plain read would miss an attempt that is about to commit, so it claims the
// request itself and rolls back.
func (d *Database) Applied(ctx context.Context, request string) (bool, error) {
	err := d.withClaim(ctx, approvals.Effect{Request: request}, func(*sql.Tx) error { return nil })
	if errors.Is(err, approvals.ErrAlreadyApplied) {
		return true, nil
	}
	return false, err
}

// withClaim runs fn in a writing transaction that holds e's row in the ledger. None
// of its own errors is a Failure: without the row, nothing is known of earlier attempts.
func (d *Database) withClaim(ctx context.Context, e approvals.Effect, fn func(*sql.Tx) error) error {
	var vanished bool
	attempt := func() error {
		if err := d.ensureLedger(ctx); err != nil {
			return err
		}
		return d.transact(ctx, false, func(tx *sql.Tx) error {
			if err := claim(ctx, tx, e); err != nil {
				vanished = d.engine.missingTable(err)
				return err
			}
			return fn(tx)
		})
	}
	return d.use(func() error {
		if err := attempt(); !vanished {
			return err
		}
		d.ledgerReady.Store(false)
		return attempt()
	})
}

func claim(ctx context.Context, tx *sql.Tx, e approvals.Effect) error {
	inserted, err := affected(tx.ExecContext(ctx, insertClaim,
		e.Request, e.Action, onceKey(e.OnceKey), string(e.Inputs.Arguments()), string(e.Facts),
		string(encode(e.Requesters)), string(encode(e.Approvers)), e.PolicyVersion,
		time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")))
	if err != nil {
		return fmt.Errorf("writing to countersign_applied: %w", err)
	}
	if inserted == 1 {
		return nil
	}
	var own int
	switch err := tx.QueryRowContext(ctx, countClaims, e.Request).Scan(&own); {
	case err != nil:
		return fmt.Errorf("reading countersign_applied: %w", err)
	case own > 0:
		return approvals.ErrAlreadyApplied
	case e.OnceKey != "":
		return approvals.ErrOnceKeyUsed
	}
	return errors.New("countersign_applied dropped the request's row; remove any key, trigger or policy that was added to the table")
}

// onceKey stores a digest in place of a key that PostgreSQL could not index.
func onceKey(key string) sql.NullString {
	const longest, digest = 512, "sha256:"
	if len(key) > longest || strings.ContainsRune(key, 0) || strings.HasPrefix(key, digest) {
		key = fmt.Sprintf("%s%x", digest, sha256.Sum256([]byte(key)))
	}
	return sql.NullString{String: key, Valid: key != ""}
}

// ensureLedger looks before it creates, as an admin may have made the table for a
// user who cannot.
func (d *Database) ensureLedger(ctx context.Context) error {
	if d.ledgerReady.Load() {
		return nil
	}
	err := d.checkLedger(ctx)
	if d.engine.missingTable(err) {
		// Losing a race to create it is an error too, so only a second look can tell.
		creation := d.transact(ctx, false, func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, createLedger); err != nil {
				return err
			}
			return tx.Commit()
		})
		if err = d.checkLedger(ctx); err != nil && creation != nil {
			return fmt.Errorf("cannot create countersign_applied; grant the right to, or create it by hand: %w", creation)
		}
	}
	d.ledgerReady.Store(err == nil)
	return err
}

// checkLedger refuses a table without both keys, which would let a request apply twice.
func (d *Database) checkLedger(ctx context.Context) error {
	return d.transact(ctx, false, func(tx *sql.Tx) error {
		for _, key := range []string{"request", "action, once_key"} {
			if _, err := tx.ExecContext(ctx, fmt.Sprintf(requireKey, key)); err != nil {
				return fmt.Errorf("countersign_applied must be writable and have a unique key on (%s): %w", key, err)
			}
		}
		return nil
	})
}
