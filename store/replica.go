package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// readyTimeout keeps a readiness probe from hanging with the database.
const readyTimeout = 2 * time.Second

// ErrOutdated means that another replica has adopted a newer configuration, so
// this process may not commit. A job that meets it is left for a current replica
// and does not count as failed.
var ErrOutdated = errors.New("this replica's configuration is outdated")

// Adopt declares which configuration this process runs, at start and on each
// reload. written is the modification time of its file.
//
// The configuration becomes the store's current one, unless it was current
// before and was replaced after written: an old replica that restarts does not
// roll the others back, while a revert that rewrites the file does. Adopt returns
// nil either way, and [Store.Ready] tells which it was. After an error the
// process still counts as running what it adopted before, and should call again.
//
// A process whose configuration is not current claims no jobs and commits
// nothing but [Queue.Submit]. One that never calls Adopt is not checked.
func (s *Store) Adopt(ctx context.Context, digest string, written time.Time) error {
	if s.readOnly {
		return errReadOnly
	}
	if err := s.backend.adopt(ctx, digestPrefix+digest, written); err != nil {
		return fmt.Errorf("adopt the configuration: %w", err)
	}
	s.signals.raise(jobsTopic)
	return nil
}

// Ready returns nil if the store can take writes now, and [ErrOutdated] if this
// process may not make them. It answers within two seconds.
func (s *Store) Ready(ctx context.Context) error {
	if s.readOnly {
		return errReadOnly
	}
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if s.mayBeFull() {
		if err := s.testWrite(ctx); err != nil {
			return err
		}
	}
	return s.backend.ready(ctx)
}
