package store

import (
	"context"
	"errors"
)

// Migrated counts what [Migrate] moved.
type Migrated struct {
	Records, Jobs, LogEntries int
}

// Migrate moves a bbolt store whole into an empty PostgreSQL store. Open from
// with [Options.ReadOnly], which works before and after the move.
func Migrate(ctx context.Context, from, to *Store) (Migrated, error) {
	return Migrated{}, errors.New("migrate: the target must be a PostgreSQL store")
}
