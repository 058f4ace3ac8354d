package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

const storeSubject = "store"

func (e *exam) store(ctx context.Context, cfg config.Store) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch {
	case cfg.Postgres != "":
		e.postgresStore(ctx, cfg.Postgres)
	case cfg.Path != "":
		e.fileStore(ctx, cfg.Path)
	}
}

// An explained error knows its own fix.
type explained interface {
	error
	Cause() string
	Fix() string
}

func (e *exam) postgresStore(ctx context.Context, url config.Secret) {
	err := look(ctx, store.Options{Postgres: url.Reveal()})
	switch known, isKnown := errors.AsType[explained](err); {
	case isKnown:
		e.fail(storeSubject, known.Cause(), known.Fix())
	case err == nil:
		e.pass(storeSubject, "PostgreSQL holds a store that this version can read")
	case errors.Is(err, store.ErrNoStore):
		e.pass(storeSubject, "PostgreSQL can be reached; the first start creates the tables")
	default:
		e.fail(storeSubject, err.Error(), "Check that the server runs, the user's rights, and the host, database, user, password and sslmode in store.postgres.")
	}
}

func (e *exam) fileStore(ctx context.Context, path string) {
	const fix = "Correct store.path, or let this user read and write the file and its folder."
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if err := canCreateIn(filepath.Dir(path)); err != nil {
			e.fail(storeSubject, path+" cannot be created: "+err.Error(), fix)
		} else {
			e.pass(storeSubject, "the first start creates "+path)
		}
		return
	}
	if err == nil {
		err = errors.Join(file.Close(), look(ctx, store.Options{Path: path}))
	}
	switch {
	case err == nil:
		e.pass(storeSubject, path+" can be opened")
	case errors.Is(err, store.ErrInUse):
		e.pass(storeSubject, "a running server holds "+path)
	case errors.Is(err, store.ErrMoved):
		e.fail(storeSubject, path+": "+err.Error(), "Put store.postgres in place of store.path.")
	default:
		e.fail(storeSubject, err.Error(), fix)
	}
}

func look(ctx context.Context, opts store.Options) error {
	opts.ReadOnly = true
	s, err := store.Open(ctx, opts)
	if err != nil {
		return err
	}
	return errors.Join(s.Moved(), s.Close())
}

// canCreateIn makes and removes a file in the nearest folder that exists. Permission
// bits would not show a read-only mount.
func canCreateIn(dir string) error {
	file, err := os.CreateTemp(dir, ".countersign-")
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return canCreateIn(parent)
	} else if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
