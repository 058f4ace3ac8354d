package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/countersign-dev/countersign/store"
)

func boltPlace(t *testing.T) store.Options {
	return store.Options{Path: filepath.Join(t.TempDir(), "data", "store.db")}
}

func dumpBolt(t *testing.T, opts store.Options) []byte {
	data, err := os.ReadFile(opts.Path)
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	return data
}

func editBolt(t *testing.T, path string, edit func(*bbolt.Tx) error) {
	db, err := bbolt.Open(path, 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, errors.Join(db.Update(edit), db.Close()))
}

func damageBolt(t *testing.T, opts store.Options, d damage) {
	editBolt(t, opts.Path, func(tx *bbolt.Tx) error {
		meta, log := tx.Bucket([]byte("meta")), tx.Bucket([]byte("log"))
		number := func(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
		second, third := bytes.Clone(log.Get(number(2))), bytes.Clone(log.Get(number(3)))
		switch d {
		case editEntry:
			return log.Put(number(3), append(third, '0'))
		case removeEntry:
			return log.Delete(number(3))
		case swapEntries:
			return errors.Join(log.Put(number(2), third), log.Put(number(3), second))
		case truncateLog:
			return log.Delete(number(5))
		case forgetLogHead:
			return meta.Delete([]byte("log_head"))
		case newerFormat:
			return meta.Put([]byte("format"), number(99))
		}
		return errors.ErrUnsupported
	})
}

func TestOnlyOpeningAFileForWritingRaisesItsFormat(t *testing.T) {
	t.Parallel()
	opts := boltPlace(t)
	reopen := func(readOnly bool) (format uint64) {
		opts.ReadOnly = readOnly
		s, err := store.Open(t.Context(), opts)
		require.NoError(t, err)
		require.NoError(t, s.Close())
		editBolt(t, opts.Path, func(tx *bbolt.Tx) error {
			format = binary.BigEndian.Uint64(tx.Bucket([]byte("meta")).Get([]byte("format")))
			return nil
		})
		return format
	}
	require.EqualValues(t, 2, reopen(false))
	editBolt(t, opts.Path, func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte("meta")).Put([]byte("format"), binary.BigEndian.AppendUint64(nil, 1))
	})
	assert.EqualValues(t, 1, reopen(true))
	assert.EqualValues(t, 2, reopen(false))
}

func TestFileServesOneProcess(t *testing.T) {
	t.Parallel()
	f := open(t, boltPlace(t))
	_, err := store.Open(t.Context(), f.opts)
	require.ErrorIs(t, err, store.ErrInUse)
}

func TestFileIsItsOwnersAlone(t *testing.T) {
	t.Parallel()
	file := open(t, boltPlace(t)).opts.Path
	for path, want := range map[string]fs.FileMode{file: 0o600, filepath.Dir(file): 0o700} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), path)
	}
}

func TestForeignFileIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	opts := store.Options{Path: filepath.Join(t.TempDir(), "other.db")}
	editBolt(t, opts.Path, func(tx *bbolt.Tx) error { _, err := tx.CreateBucket([]byte("theirs")); return err })
	before := dumpBolt(t, opts)
	_, err := store.Open(t.Context(), opts)
	require.ErrorContains(t, err, "not a Countersign store")
	assert.Equal(t, before, dumpBolt(t, opts))
}
