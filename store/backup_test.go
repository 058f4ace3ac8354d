package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

// A step is stored three ways in one commit, so a torn backup has unequal counts.
type step struct{ Name string }

func (s step) Key() string      { return s.Name }
func (s step) Lock() store.Lock { return "steps" }

var (
	steps     = store.Table[step]("steps")
	stepJobs  = store.Queue[string]("step")
	otherJobs = store.Queue[string]("other")
	stepLane  = store.Lane{Lock: "steps", Name: "all"}
)

func takeSteps(ctx context.Context, s *store.Store, prefix string, n int) error {
	return s.Update(ctx, []store.Lock{"steps"}, func(tx *store.Tx) error {
		for i := range n {
			name := fmt.Sprintf("%s\x00é%d", prefix, i)
			steps.Put(tx, step{name})
			stepJobs.Add(tx, stepLane, name)
			store.Log(tx, name)
		}
		return nil
	})
}

func backUp(f *fixture, n int) []byte {
	f.t.Helper()
	require.NoError(f.t, takeSteps(f.t.Context(), f.Store, "first", n))
	var backup bytes.Buffer
	require.NoError(f.t, f.Backup(f.t.Context(), &backup))
	return backup.Bytes()
}

func restore(t *testing.T, backup []byte, opts store.RestoreOptions) error {
	_, err := store.Restore(t.Context(), bytes.NewReader(backup), opts)
	return err
}

func contents(f *fixture) store.Contents {
	f.t.Helper()
	found, err := f.Check(f.t.Context())
	require.NoError(f.t, err)
	return found
}

func TestBackupUnderLoadIsOneMoment(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		require.NoError(t, takeSteps(t.Context(), f.Store, "early", 1100)) // several pages
		stop := make(chan struct{})
		var load sync.WaitGroup
		load.Go(func() {
			for i := 0; assert.NoError(t, takeSteps(t.Context(), f.Store, fmt.Sprint(i), 1)); i++ {
				select {
				case <-stop:
					return
				default:
				}
			}
		})
		defer func() { close(stop); load.Wait() }()

		for _, target := range backends {
			backup := backUp(f, 0)
			info, err := store.CheckBackup(t.Context(), bytes.NewReader(backup))
			require.NoError(t, err)
			n := info.Records
			require.GreaterOrEqual(t, n, 1100)
			require.Equal(t, store.Contents{Records: n, Jobs: n, LogEntries: n}, info.Contents)

			place := target.place(t)
			require.NoError(t, restore(t, backup, store.RestoreOptions{Target: place}))
			restored := open(t, place)
			assert.Equal(t, store.Contents{Records: n + 1, Jobs: n, LogEntries: n + 1}, contents(restored), target.name)
			original, err := f.LogBefore(t.Context(), uint64(n+1), 1)
			require.NoError(t, err)
			copied, err := restored.LogBefore(t.Context(), 0, 2)
			require.NoError(t, err)
			assert.Equal(t, original[0], copied[1])
			assert.Contains(t, string(copied[0].Data), `"event":"restored"`)
			contents(f)
		}
	})
}

func TestPrepareActsBeforeAnyJobCan(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		require.NoError(t, takeSteps(t.Context(), f.Store, "early", 1))
		require.NoError(t, otherJobs.Submit(t.Context(), f.Store, stepLane, "kept"))
		_, err := stepJobs.Discard(f.Store)
		require.ErrorContains(t, err, "only during a restore")

		place := f.backend.place(t)
		require.NoError(t, restore(t, backUp(f, 1), store.RestoreOptions{Target: place, Prepare: func(_ context.Context, s *store.Store, _ store.BackupInfo) error {
			dropped, err := stepJobs.Discard(s)
			assert.Equal(t, []string{"early\x00é0", "first\x00é0"}, dropped)
			return err
		}}))
		restored := open(t, place)
		assert.Equal(t, 1, contents(restored).Jobs)
		for s, want := range map[*fixture]bool{f: false, restored: true} {
			require.NoError(t, s.View(t.Context(), func(tx *store.Tx) error {
				assert.Equal(t, want, !store.Restored(tx).IsZero())
				return nil
			}))
		}
	})
}

func TestRestoreReplacesOnlyWhenToldAndKeepsTheOldStore(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		backup := backUp(f, 2)
		require.NoError(t, takeSteps(t.Context(), f.Store, "later", 5))
		opts := store.RestoreOptions{Target: f.opts, KeepAs: filepath.Join(t.TempDir(), "kept")}
		require.ErrorIs(t, restore(t, backup, opts), store.ErrInUse)
		require.NoError(t, f.Close())
		before := f.backend.dump(t, f.opts)

		require.ErrorIs(t, restore(t, backup, store.RestoreOptions{Target: f.opts}), store.ErrNotEmpty)
		require.ErrorContains(t, restore(t, backup[:len(backup)-9], opts), "cut off")
		interrupted := opts
		interrupted.Prepare = func(context.Context, *store.Store, store.BackupInfo) error { return errBoom }
		require.ErrorIs(t, restore(t, backup, interrupted), errBoom)
		require.Equal(t, before, f.backend.dump(t, f.opts))

		require.NoError(t, restore(t, backup, opts))
		assert.Equal(t, 2, contents(open(t, f.opts)).Jobs)
		if f.opts.Postgres == "" {
			assert.Equal(t, 7, contents(open(t, store.Options{Path: opts.KeepAs})).Jobs)
			return
		}
		kept, err := os.ReadFile(opts.KeepAs)
		require.NoError(t, err)
		info, err := store.CheckBackup(t.Context(), bytes.NewReader(kept))
		require.NoError(t, err)
		assert.Equal(t, 7, info.Jobs)
	})
}

func TestRestoreLeavesANewerStoreAlone(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		backup := backUp(f, 1)
		require.NoError(t, f.Close())
		f.backend.damage(t, f.opts, newerFormat)
		before := f.backend.dump(t, f.opts)
		err := restore(t, backup, store.RestoreOptions{Target: f.opts, KeepAs: filepath.Join(t.TempDir(), "kept")})
		require.ErrorContains(t, err, "run the Countersign that wrote it")
		assert.Equal(t, before, f.backend.dump(t, f.opts))
	})
}

func TestEveryDamageToABackupIsFound(t *testing.T) {
	t.Parallel()
	backup := backUp(open(t, boltPlace(t)), 2)
	check := func(data []byte) error {
		_, err := store.CheckBackup(t.Context(), bytes.NewReader(data))
		return err
	}
	require.NoError(t, check(backup))
	for i := 1; i < len(backup); i++ {
		require.ErrorContains(t, check(backup[:i]), "cut off", i)
		flipped := slices.Clone(backup)
		flipped[i] ^= 1
		require.Error(t, check(flipped), i)
	}
	text := string(backup)
	for damaged, want := range map[string]string{
		"":                                     "empty",
		"SQLite format 3":                      "not a backup",
		"\x1f\x8b\x08":                         "gzip",
		"\ufeff" + text:                        "encoding",
		strings.ReplaceAll(text, "\n", "\r\n"): "line ends",
		text + text:                            "follows its checksum",
		strings.Replace(text, "backup 1", "backup 2", 1):     "or a newer one",
		strings.Replace(text, `"format":`, `"format":99`, 1): "or a newer one",
		strings.Replace(text, `"table":"s`, `"table":"S`, 1): "does not match its checksum",
	} {
		assert.ErrorContains(t, check([]byte(damaged)), want)
	}
}

func TestABrokenLogFailsCheckAndBackup(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		require.NoError(t, takeSteps(t.Context(), f.Store, "first", 5))
		require.NoError(t, f.Close())
		f.backend.damage(t, f.opts, removeEntry)
		f = open(t, f.opts)
		_, err := f.Check(t.Context())
		require.ErrorContains(t, err, "the log is broken")
		require.ErrorContains(t, f.Backup(t.Context(), &bytes.Buffer{}), "the log is broken")
		_, err = f.LogBefore(t.Context(), 0, 4)
		require.ErrorContains(t, err, "the log is broken")
	})
}

func TestCheckSurvivesAnyRuinedPageAndRestoreReplacesIt(t *testing.T) {
	t.Parallel()
	f := open(t, boltPlace(t))
	backup := backUp(f, 100)
	require.NoError(t, f.Close())
	whole := dumpBolt(t, f.opts)
	random := rand.NewChaCha8([32]byte{})
	var found int
	var ruined store.Options
	for page := 2 * os.Getpagesize(); page < len(whole); page += os.Getpagesize() {
		for _, spared := range []int{0, 16} { // the page's header
			data, place := slices.Clone(whole), store.Options{Path: filepath.Join(t.TempDir(), "s.db"), ReadOnly: true}
			_, _ = random.Read(data[page+spared : page+os.Getpagesize()])
			require.NoError(t, os.WriteFile(place.Path, data, 0o600))
			s, err := store.Open(t.Context(), place)
			var left store.Contents
			if err == nil {
				left, err = s.Check(t.Context())
				err = errors.Join(err, s.Close())
			}
			if err != nil {
				found, ruined = found+1, store.Options{Path: place.Path}
			} else {
				require.Equal(t, store.Contents{Records: 100, Jobs: 100, LogEntries: 100}, left, "only an unused page may pass")
			}
		}
	}
	require.Greater(t, found, 10)
	require.NoError(t, restore(t, backup, store.RestoreOptions{Target: ruined, KeepAs: ruined.Path + ".kept"}))
	assert.Equal(t, 100, contents(open(t, ruined)).Jobs)
}
