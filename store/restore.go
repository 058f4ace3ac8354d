package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
)

// ErrNotEmpty means that a restore would replace a store that holds data.
var ErrNotEmpty = errors.New("the store holds data")

// RestoreOptions say where a backup goes, and what is done to it on the way.
type RestoreOptions struct {
	Target Options

	// KeepAs allows a store that holds data to be replaced, and names a new file that
	// keeps it: the bbolt file itself, or a backup of what PostgreSQL held.
	KeepAs string

	// Prepare changes a private copy of the backup, before anything can act on it.
	Prepare func(context.Context, *Store, BackupInfo) error
}

// A destination is a store's place, held so that no server can use it.
type destination interface {
	occupied() bool
	keep(ctx context.Context, path string) error
	// install takes the closed bbolt file at path, all at once or not at all.
	install(ctx context.Context, path string) error
	release()
}

// Restore makes a store of a backup. The target changes in one last step, so an
// interrupted restore has either happened whole or not at all. It returns [ErrInUse]
// or [ErrNotEmpty] before it reads anything.
func Restore(ctx context.Context, backup io.Reader, opts RestoreOptions) (replaced bool, err error) {
	var target destination
	var workDir string
	if opts.Target.Postgres != "" {
		if target, err = holdPostgres(ctx, opts.Target); err == nil {
			defer target.release()
			workDir, err = os.MkdirTemp("", "countersign-restore-")
		}
	} else {
		var file *boltDestination
		if file, err = holdBolt(ctx, opts.Target.Path); err == nil {
			defer file.release()
			// Beside the file, so that a rename can put the copy in its place.
			target = file
			workDir, err = os.MkdirTemp(filepath.Dir(file.path), ".restore-")
		}
	}
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(workDir)) }()
	if target.occupied() && opts.KeepAs == "" {
		return false, ErrNotEmpty
	}
	staged := filepath.Join(workDir, "store.db")
	if err := stage(ctx, backup, staged, opts); err != nil {
		return false, err
	}
	if target.occupied() {
		if err := target.keep(ctx, opts.KeepAs); err != nil {
			return false, fmt.Errorf("the present store cannot be kept, so it was not replaced: %w", err)
		}
	}
	return target.occupied(), target.install(ctx, staged)
}

func stage(ctx context.Context, backup io.Reader, path string, opts RestoreOptions) (err error) {
	s, err := Open(ctx, Options{Path: path, Clock: opts.Target.Clock, Logger: opts.Target.Logger})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	db := s.backend.(*boltBackend).db
	db.NoSync = true // a crash discards the copy anyway

	arrival := &boltImport{db: db}
	info, err := readBackup(ctx, backup, arrival)
	if err != nil {
		return err
	}
	if err := arrival.flush(); err != nil {
		return err
	}
	err = s.Update(ctx, []Lock{restoreRecord{}.Lock()}, func(tx *Tx) error {
		restoreRecords.Put(tx, restoreRecord{tx.Now()})
		Log(tx, restoredEntry{tx.Now(), event.Restored, info.Taken, info.LogEntries})
		return nil
	})
	if err == nil && opts.Prepare != nil {
		err = opts.Prepare(ctx, s, info)
	}
	return errors.Join(err, db.Sync())
}

// A restoredEntry marks in the log where it parts from the one that was lost.
type restoredEntry struct {
	Time    time.Time  `json:"time"`
	Event   event.Name `json:"event"`
	Taken   time.Time  `json:"backup_taken"`
	Entries int        `json:"backup_records"`
}

var restoreRecords = Table[restoreRecord]("store.restored")

type restoreRecord struct {
	Time time.Time `json:"time"`
}

func (restoreRecord) Key() string { return "last" }
func (restoreRecord) Lock() Lock  { return "store/restored" }

// Restored returns when the store was last restored from a backup, or the zero time.
// A credential, link or sign-in made before then may have been revoked or used since
// the backup, and must not be honoured.
func Restored(tx *Tx) time.Time {
	last, _ := restoreRecords.Get(tx, restoreRecord{}.Key())
	return last.Time
}
