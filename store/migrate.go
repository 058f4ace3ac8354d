package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"go.etcd.io/bbolt"
)

// Migrate moves a bbolt store whole into an empty PostgreSQL store, in one
// transaction, after checking the log's chain on both sides. Every job that it
// moves counts as a [Job.Rerun]. Neither store may be in other use.
//
// Two live copies could act twice, so the file is marked as moved just before
// the copy commits, and from then on opens only with [Options.ReadOnly]. If
// Migrate is interrupted, run it again with the same target: it finishes the
// move, or finds it finished. Open from with ReadOnly so that this works too;
// Migrate takes the access that it needs.
func Migrate(ctx context.Context, from, to *Store) (Contents, error) {
	moved, err := migrate(ctx, from, to)
	if err != nil {
		return Contents{}, fmt.Errorf("migrate: %w", err)
	}
	return moved, nil
}

func migrate(ctx context.Context, from, to *Store) (moved Contents, err error) {
	source, fromBolt := from.backend.(*boltBackend)
	target, toPostgres := to.backend.(*pgBackend)
	switch {
	case !fromBolt || !toPostgres:
		return moved, errors.New("the source must be a bbolt store and the target a PostgreSQL store")
	case to.readOnly:
		return moved, errReadOnly
	}
	if source, err = source.exclusive(); err != nil {
		return moved, err
	}
	from.backend = source

	arrival, err := target.beginImport(ctx)
	if err != nil {
		return moved, err
	}
	defer arrival.release()

	// The write transaction keeps the file still from the first read to the mark.
	var mark string
	err = source.guard.update(source.db, func(tx *bbolt.Tx) error {
		// The mark names the target, so that a move is never finished in a second
		// database, and this move, so that the target can tell that it has had it.
		switch mark = string(tx.Bucket(metaBucket).Get(movedKey)); {
		case mark == "":
			mark = arrival.id + "/" + rand.Text()
		case !strings.HasPrefix(mark, arrival.id+"/"):
			return errors.New("the file was already moved to another database")
		case mark == arrival.origin:
			moved = boltContents(tx)
			return nil
		}
		if arrival.used {
			return errors.New("the target is not empty")
		}
		moved = boltContents(tx)
		if err := exportBolt(tx, arrival); err != nil {
			return err
		}
		if err := arrival.verify(moved, boltLogHead(tx)); err != nil {
			return err
		}
		return tx.Bucket(metaBucket).Put(movedKey, []byte(mark))
	})
	if err != nil || mark == arrival.origin {
		return moved, err
	}
	if err := to.aroundCommit(func() error { return arrival.finish(mark) }); err != nil {
		return moved, fmt.Errorf("the file is marked as moved, but the copy may not have been committed; run this again: %w", err)
	}
	return moved, nil
}
