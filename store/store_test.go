package store_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/store"
)

func everything(tx *store.Tx) {
	items.Put(tx, item{Name: "record"})
	chores.Add(tx, lane("a"), "job")
	store.Log(tx, "entry")
}

func TestWritesOutsideLocksAreRefused(t *testing.T) {
	other := []store.Lock{"other"}
	cases := map[string]struct {
		locks []store.Lock
		write func(*store.Tx)
	}{
		"put":    {other, put("new")},
		"delete": {other, func(tx *store.Tx) { items.Delete(tx, item{Name: "old"}) }},
		"lane":   {other, func(tx *store.Tx) { store.Log(tx, "allowed"); chores.Add(tx, lane("a"), "job") }},
		"log":    {nil, func(tx *store.Tx) { store.Log(tx, "entry") }},
		"timer":  {nil, func(tx *store.Tx) { chores.At(tx, tx.Now(), "job") }},
		"signal": {nil, func(tx *store.Tx) { tx.Signal("topic") }},
	}
	conform(t, func(t *testing.T, f *fixture) {
		f.write(put("old"))
		for name, c := range cases {
			err := f.Update(t.Context(), c.locks, func(tx *store.Tx) error {
				c.write(tx)
				assert.Empty(t, names(tx, store.Range{}), "reads find nothing after a failure")
				return nil
			})
			assert.ErrorContains(t, err, "lock", name)
		}
		assert.Equal(t, []string{"old"}, f.stored())
		assert.Empty(t, f.entries())
		attempts := f.handle(5, chores)
		f.run(0)
		f.idle(attempts)
	})
}

func TestErrorUndoesOnlyItsOwnWrites(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		var group errgroup.Group
		for range 20 {
			group.Go(func() error { return f.try(t.Context(), increment) })
			group.Go(func() error {
				err := f.Update(t.Context(), []store.Lock{shelf}, func(tx *store.Tx) error {
					increment(tx)
					everything(tx)
					return errBoom
				})
				assert.ErrorIs(t, err, errBoom)
				return nil
			})
		}
		require.NoError(t, group.Wait())
		assert.Equal(t, 20, f.counter())
		assert.Equal(t, []string{"counter"}, f.stored())
		assert.Empty(t, f.entries())
	})
}

func TestPanicReleasesLocks(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		require.Panics(t, func() { f.write(func(tx *store.Tx) { increment(tx); panic("bug") }) })
		f.write(increment)
		assert.Equal(t, 1, f.counter())
	})
}

func TestNoChangeCommitsNothing(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.faults <- failBefore
		f.write(func(tx *store.Tx) { items.Get(tx, "counter") })
		assert.Len(t, f.faults, 1)
	})
}

// contend has each store's goroutines increment one counter, naming their locks
// in every order.
func contend(t *testing.T, stores ...*fixture) {
	const rounds = 15
	sets := [][]store.Lock{{shelf}, {"a", shelf}, {shelf, "a"}, {"z", shelf, "a", shelf}}
	var group errgroup.Group
	for _, f := range stores {
		for _, locks := range sets {
			group.Go(func() (err error) {
				for i := 0; i < rounds && err == nil; i++ {
					err = f.Update(t.Context(), locks, func(tx *store.Tx) error { increment(tx); return nil })
				}
				return err
			})
		}
	}
	require.NoError(t, group.Wait())
	assert.Equal(t, len(stores)*len(sets)*rounds, stores[0].counter())
}

func TestLocksExclude(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) { contend(t, f) })
}

func TestHeldLockBlocksOnlyThoseWhoNameIt(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		finish := f.occupy()
		assert.Zero(t, f.counter(), "uncommitted writes are invisible")

		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		nothing := func(*store.Tx) error { return nil }
		require.ErrorIs(t, f.Update(ctx, []store.Lock{"a", shelf}, nothing), context.DeadlineExceeded)
		require.NoError(t, f.Update(t.Context(), []store.Lock{"a"}, nothing), "who gives up keeps no lock")

		require.NoError(t, finish())
		assert.Equal(t, 1, f.counter())
	})
}

func TestViewIsOneSnapshot(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		move := func(tx *store.Tx) {
			increment(tx)
			counter, _ := items.Get(tx, "counter")
			items.Put(tx, item{"copy", counter.Count})
		}
		writer := start(func() (err error) {
			for i := 0; i < 50 && err == nil; i++ {
				err = f.try(t.Context(), move)
			}
			return err
		})
		for len(writer) == 0 {
			require.NoError(t, f.View(t.Context(), func(tx *store.Tx) error {
				counter, _ := items.Get(tx, "counter")
				copied, _ := items.Get(tx, "copy")
				assert.Equal(t, counter.Count, copied.Count)
				return nil
			}))
		}
		require.NoError(t, <-writer)
	})
}

func TestFailedCommitLandsWholeOrNotAtAll(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(5, chores)
		f.run(0)

		f.faults <- failBefore
		require.ErrorIs(t, f.try(t.Context(), everything), errBoom)
		assert.Empty(t, f.stored())
		assert.Empty(t, f.entries())
		f.idle(attempts)

		f.faults <- failAfter
		require.ErrorIs(t, f.try(t.Context(), everything), errBoom)
		assert.Equal(t, []string{"record"}, f.stored())
		assert.Len(t, f.entries(), 1)
		expect(t, attempts, "job")
	})
}

func TestReopenKeepsEverything(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.write(everything)
		f = f.reopen()
		f.write(func(tx *store.Tx) { chores.Add(tx, lane("a"), "later"); store.Log(tx, "later") })
		assert.Equal(t, []string{"record"}, f.stored())
		assert.Len(t, f.entries(), 2)
		attempts := f.handle(5, chores)
		f.run(0)
		expect(t, attempts, "job").end(nil)
		expect(t, attempts, "later")
	})
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.write(everything)
		require.NoError(t, f.Close())
		f.backend.damage(t, f.opts, newerFormat)
		before := f.backend.dump(t, f.opts)
		_, err := store.Open(t.Context(), f.opts)
		require.ErrorContains(t, err, "format is version 99")
		assert.Equal(t, before, f.backend.dump(t, f.opts))
	})
}

func TestReadOnly(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.write(put("old"))
		f.opts.ReadOnly = true
		reader := f.reopen()
		require.Error(t, reader.try(t.Context(), put("new")))
		require.Error(t, reader.Ready(t.Context()))
		assert.Equal(t, []string{"old"}, reader.stored())

		empty := f.backend.place(t)
		empty.ReadOnly = true
		_, err := store.Open(t.Context(), empty)
		require.Error(t, err)
		assert.Empty(t, f.backend.dump(t, empty))
	})
}

func TestReadyUntilClosed(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.Ready(t.Context()))
		require.NoError(t, f.Close())
		require.Error(t, f.Ready(t.Context()))
		require.Error(t, f.try(t.Context(), increment))
	})
}

func TestReloadRefusesNoCommitOfItsOwn(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.Adopt(t.Context(), "one", time.Now()))
		finish := f.occupy()
		require.NoError(t, f.Adopt(t.Context(), "two", time.Now()))
		require.NoError(t, finish())
		require.NoError(t, f.Ready(t.Context()))
	})
}

func TestAwait(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		waiters := []<-chan error{f.await("topic", "parcel"), f.await("topic", "parcel")}
		f.write(func(tx *store.Tx) { put("parcel")(tx); tx.Signal("topic") })
		for _, waiter := range waiters {
			require.NoError(t, receive(t, waiter))
		}
		require.NoError(t, receive(t, f.await("never signalled", "parcel")), "it asks at once")

		ctx, cancel := context.WithCancel(t.Context())
		require.ErrorIs(t, f.Await(ctx, "topic", func(*store.Tx) bool { cancel(); return false }), context.Canceled)
	})
}
