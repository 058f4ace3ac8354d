package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// ErrDamaged means that the store's file is not as it was written. From then on the
// process refuses every write, since one could spread the damage.
var ErrDamaged = errors.New("the store's file is damaged")

func damaged(cause string) error {
	return fmt.Errorf("%w (%s); keep a copy of it, and restore the latest backup with `countersign store restore`", ErrDamaged, cause)
}

// A damageGuard turns bbolt's ways of meeting a bad page, a panic or a memory fault, into
// an error, and remembers it.
type damageGuard struct{ damage atomic.Pointer[error] }

// run calls fn, which must hold no code of the store's callers.
func (f *damageGuard) run(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			blown := damaged(fmt.Sprintf("a page cannot be read: %.200v", r))
			f.damage.CompareAndSwap(nil, &blown)
			err = blown
		}
	}()
	return fn()
}

func (f *damageGuard) err() error {
	if blown := f.damage.Load(); blown != nil {
		return *blown
	}
	return nil
}

func (f *damageGuard) view(db *bbolt.DB, fn func(*bbolt.Tx) error) error {
	return f.run(func() error { return db.View(fn) })
}

// update is DB.Update, whose own rollback after a panic would read the file again,
// and might leave it locked.
func (f *damageGuard) update(db *bbolt.DB, fn func(*bbolt.Tx) error) error {
	if err := f.err(); err != nil {
		return err
	}
	return f.run(func() error {
		tx, err := db.Begin(true)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // fails only if it is closed already
		if err := fn(tx); err != nil {
			return err
		}
		if err := tx.Commit(); err != nil {
			return fmt.Errorf("%w: %w", ErrUnwritable, err)
		}
		return nil
	})
}

// openChecked opens a file that is whole, as far as its length and its first pages tell.
func openChecked(path string, readOnly bool) (*bbolt.DB, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if info.Size() == 0 { // bbolt would begin anew, as if nothing had ever been decided
			return nil, damaged("it is empty; remove it if it never held anything")
		}
		// For reading, bbolt looks at no more than the first pages.
		db, err := openGuarded(path, true)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(db.View(checkLength), db.Close()); err != nil {
			return nil, err
		}
	}
	return openGuarded(path, readOnly)
}

func checkLength(tx *bbolt.Tx) error {
	info, err := os.Stat(tx.DB().Path())
	if err == nil && info.Size() < tx.Size() {
		return damaged(fmt.Sprintf("it is cut short, at %d of %d bytes", info.Size(), tx.Size()))
	}
	return err
}

func openGuarded(path string, readOnly bool) (db *bbolt.DB, err error) {
	err = new(damageGuard).run(func() (err error) {
		db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second, ReadOnly: readOnly, FreelistType: bbolt.FreelistMapType})
		return err
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrInUse
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum), errors.Is(err, bolterrors.ErrVersionMismatch):
		return nil, damaged("it does not begin as a store does, and may be some other file")
	case err != nil && strings.Contains(err.Error(), "file size too small"):
		return nil, damaged("it is cut short")
	}
	return db, err
}

// A guardedTxn reads under the guard. It copies each value, since a bad page can point
// anywhere.
type guardedTxn struct {
	*boltTxn
	guard *damageGuard
}

func (t guardedTxn) get(table, key string) (value []byte, err error) {
	err = t.guard.run(func() error {
		value, err = t.boltTxn.get(table, key)
		value = bytes.Clone(value)
		return err
	})
	return value, err
}

func (t guardedTxn) scan(table string, r Range) (found []write, err error) {
	err = t.guard.run(func() error {
		found, err = t.boltTxn.scan(table, r)
		for i := range found {
			found[i].value = bytes.Clone(found[i].value)
		}
		return err
	})
	return found, err
}

func (t guardedTxn) logHead() (head LogEntry, err error) {
	err = t.guard.run(func() error { head, err = t.boltTxn.logHead(); return err })
	return head, err
}

func (t guardedTxn) logAfter(seq uint64, limit int) (entries []LogEntry, err error) {
	err = t.guard.run(func() error { entries, err = t.boltTxn.logAfter(seq, limit); return err })
	return entries, err
}

func (t guardedTxn) export(to sink) error {
	return t.guard.run(func() error { return t.boltTxn.export(to) })
}

func (t guardedTxn) check() error { return t.guard.run(t.boltTxn.check) }
