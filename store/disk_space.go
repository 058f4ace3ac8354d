package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
)

// ErrUnwritable means that the disk refused a commit, most often for being full. No
// job starts until there is room again, since none could record what it did.
var ErrUnwritable = errors.New("the store cannot be written to; its disk may be full")

const (
	// testWriteSize is more than an ordinary commit holds, so that the room left by one
	// deleted record does not pass for recovery.
	testWriteSize = 256 << 10
	// lowSpace is the free space below which a disk has to prove that it can take more.
	lowSpace = 4 * testWriteSize

	testWriteLock Lock = "store/ballast"
)

// testWrite stores and removes a large record. Nothing less shows that there is room: a small commit may fit
// into free pages, and a quota shows in no count of free space.
func (s *Store) testWrite(ctx context.Context) error {
	noise := make([]byte, testWriteSize/2) // PostgreSQL would compress anything else
	_, _ = rand.Read(noise)                // it cannot fail
	for _, value := range [][]byte{fmt.Appendf(nil, `"%x"`, noise), nil} {
		err := s.Update(ctx, []Lock{testWriteLock}, func(tx *Tx) error {
			tx.changes = changes{writes: []write{{"store.ballast", "ballast", value}}, anyConfig: true}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if s.unwritable.Swap(false) {
		s.log.Info("the store can be written to again")
	}
	return nil
}

// mayBeFull reports whether the next commit is in doubt.
func (s *Store) mayBeFull() bool {
	file, onDisk := s.backend.(*boltBackend)
	return s.unwritable.Load() || onDisk && nearlyFull(file.db.Path())
}
