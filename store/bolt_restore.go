package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"go.etcd.io/bbolt"
)

type boltDestination struct {
	path string
	held *os.File // nil if there is no file yet
	used bool
}

func holdBolt(ctx context.Context, path string) (*boltDestination, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(path); err == nil {
			return nil, errors.New(path + " is a link to a file that does not exist; remove it, or name that file")
		}
		return &boltDestination{path: path}, nil
	} else if err != nil {
		return nil, err
	}
	d := &boltDestination{path: resolved, used: true}
	// A file that cannot be read counts as holding data: it is the usual one to replace.
	s, err := Open(ctx, Options{Path: resolved, ReadOnly: true})
	if err == nil {
		b := s.backend.(*boltBackend)
		err = errors.Join(b.guard.view(b.db, func(tx *bbolt.Tx) error { d.used = boltHoldsData(tx); return nil }), s.Close())
	}
	if _, newer := errors.AsType[formatError](err); newer || errors.Is(err, ErrInUse) {
		return nil, err
	}
	if d.held, err = os.Open(resolved); err != nil {
		return nil, err
	}
	// This is the lock that bbolt takes.
	if err = syscall.Flock(int(d.held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		d.release()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = ErrInUse
		}
		return nil, err
	}
	return d, nil
}

func boltHoldsData(tx *bbolt.Tx) bool {
	for _, name := range [][]byte{recordsBucket, jobsBucket, logBucket} {
		if first, _ := tx.Bucket(name).Cursor().First(); first != nil {
			return true
		}
	}
	return false
}

func (d *boltDestination) occupied() bool { return d.used }

// keep gives the file a second name, so that the first is never without a store.
func (d *boltDestination) keep(_ context.Context, path string) error { return os.Link(d.path, path) }

func (d *boltDestination) install(ctx context.Context, staged string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, err := os.Lstat(d.path); d.held == nil && err == nil {
		return ErrInUse // a server has started meanwhile
	}
	if err := d.copyOwner(staged); err != nil {
		return err
	}
	if err := os.Rename(staged, d.path); err != nil {
		return err
	}
	return syncFolder(d.path)
}

// copyOwner keeps a restore by root from making a file that the server cannot open.
func (d *boltDestination) copyOwner(staged string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	info, err := os.Stat(d.path)
	if err != nil {
		if info, err = os.Stat(filepath.Dir(d.path)); err != nil {
			return err
		}
	}
	owner := info.Sys().(*syscall.Stat_t)
	return os.Chown(staged, int(owner.Uid), int(owner.Gid))
}

func (d *boltDestination) release() {
	if d.held != nil {
		_ = d.held.Close() // nothing was written to it
	}
}

// syncFolder makes the name of the file at path last.
func syncFolder(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
