package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

var (
	leaves   = store.Table[leaf]("leaves")
	leafJobs = store.Queue[int]("leaves")
	leafLane = store.Lane{Lock: leaf{}.Lock(), Name: "leaves"}
)

type leaf struct{ Name, Text string }

func (l leaf) Key() string    { return l.Name }
func (leaf) Lock() store.Lock { return "leaves" }

// addLeaves adds a record, a log entry and a job for each.
func addLeaves(ctx context.Context, s *store.Store, n int) error {
	return s.Update(ctx, []store.Lock{leaf{}.Lock()}, func(tx *store.Tx) error {
		for i := range n {
			l := leaf{fmt.Sprintf("%03d", i), strings.Repeat("x", 100)}
			leaves.Put(tx, l)
			store.Log(tx, l)
			leafJobs.Add(tx, leafLane, i)
		}
		return nil
	})
}

func soundFile(t *testing.T) (store.Options, []byte) {
	f := open(t, boltPlace(t))
	require.NoError(t, addLeaves(t.Context(), f.Store, 100))
	require.NoError(t, f.Close())
	return f.opts, dumpBolt(t, f.opts)
}

func TestDamagedFileIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	_, sound := soundFile(t)
	page := os.Getpagesize()
	for name, data := range map[string][]byte{
		"empty":            {},
		"a few bytes":      sound[:100],
		"one page":         sound[:page],
		"cut short":        sound[:3*page],
		"text":             bytes.Repeat([]byte("no store\n"), page),
		"only a beginning": append(bytes.Clone(sound[:2*page]), make([]byte, len(sound))...),
	} {
		for _, readOnly := range []bool{false, true} {
			opts := store.Options{Path: t.TempDir() + "/store.db", ReadOnly: readOnly}
			require.NoError(t, os.WriteFile(opts.Path, data, 0o600))
			_, err := store.Open(t.Context(), opts)
			require.ErrorIs(t, err, store.ErrDamaged, name)
			assert.ErrorContains(t, err, "restore the latest backup")
			assert.True(t, bytes.Equal(data, dumpBolt(t, opts)), name)
		}
	}
}

// Each page in turn is overwritten. One that is free does no harm.
func TestBadPageIsAnErrorWhereverItIsMet(t *testing.T) {
	t.Parallel()
	_, sound := soundFile(t)
	page, atOpen, later := os.Getpagesize(), 0, 0
	for at := 2 * page; at < len(bytes.TrimRight(sound, "\x00")); at += page {
		data := bytes.Clone(sound)
		copy(data[at:], bytes.Repeat([]byte{0xa5}, page))
		opts := store.Options{Path: t.TempDir() + "/store.db", Logger: slog.New(slog.DiscardHandler)}
		require.NoError(t, os.WriteFile(opts.Path, data, 0o600))
		s, err := store.Open(t.Context(), opts)
		if err != nil {
			require.ErrorIs(t, err, store.ErrDamaged)
			atOpen++
			continue
		}
		err = errors.Join(
			s.View(t.Context(), func(tx *store.Tx) error { leaves.Scan(tx, store.Range{}); return nil }),
			s.ReadLog(t.Context(), func(store.LogEntry) error { return nil }),
			addLeaves(t.Context(), s, 1))
		if errors.Is(err, store.ErrDamaged) {
			later++
			assert.ErrorIs(t, s.Ready(t.Context()), store.ErrDamaged)
			assert.ErrorIs(t, leafJobs.Submit(t.Context(), s, leafLane, 0), store.ErrDamaged)
		} else if err != nil {
			assert.Regexp(t, "is damaged|is broken", err) // it lay within one long value
		}
		require.NoError(t, s.Close())
	}
	assert.Positive(t, atOpen)
	assert.Positive(t, later)
}

func TestFileThatIsCutShortWhileOpenIsAnError(t *testing.T) {
	t.Parallel()
	opts, _ := soundFile(t)
	f := open(t, opts)
	require.NoError(t, os.Truncate(opts.Path, int64(2*os.Getpagesize())))
	assert.ErrorIs(t, leafJobs.Submit(t.Context(), f.Store, leafLane, 0), store.ErrDamaged)
	assert.ErrorIs(t, f.ReadLog(t.Context(), func(store.LogEntry) error { return nil }), store.ErrDamaged)
}

func TestFileThatOthersCouldReadIsMadePrivate(t *testing.T) {
	t.Parallel()
	opts, _ := soundFile(t)
	require.NoError(t, os.Chmod(opts.Path, 0o664))
	open(t, opts)
	info, err := os.Stat(opts.Path)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode().Perm())
}
