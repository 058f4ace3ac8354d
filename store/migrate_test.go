//go:build integration

package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

func TestMigrateMovesEverything(t *testing.T) {
	t.Parallel()
	from, to := open(t, boltPlace(t)), open(t, postgresPlace(t))
	attempts := from.handle(1, chores)
	stop := from.run(0)
	from.add("a", "1", "2")
	expect(t, attempts, "1").end(errBoom)
	expect(t, attempts, "1").end(store.RetryIn(time.Hour, errBoom))
	receive(t, from.retries)
	receive(t, from.retries)
	stop()
	from.write(func(tx *store.Tx) {
		for i := range 1200 { // several parts
			items.Put(tx, item{Name: fmt.Sprint(i)})
			store.Log(tx, i)
			extras.Add(tx, lane("a"), fmt.Sprint(i))
		}
		store.Table[item]("small").Put(tx, item{Name: "one"})
		chores.At(tx, tx.Now().Add(2*time.Hour), "timer")
	})

	moved, err := store.Migrate(t.Context(), from.Store, to.Store)
	require.NoError(t, err)
	assert.Equal(t, store.Contents{Records: 1201, Jobs: 1203, LogEntries: 1200}, moved)
	assert.Equal(t, from.stored(), to.stored())
	assert.Equal(t, from.entries(), to.entries())
	to.write(logFive)
	assert.Len(t, to.entries(), 1205)

	attempts = to.handle(5, chores, extras)
	to.run(0)
	to.idle(attempts)
	to.clock.Advance(time.Hour)
	first := expect(t, attempts, "1")
	assert.Equal(t, 1, first.Failures())
	first.end(nil)
	second := expect(t, attempts, "2")
	assert.True(t, second.Rerun())
	second.end(nil)
	expect(t, attempts, "0").end(nil)
	expect(t, attempts, "1")
	to.clock.Advance(time.Hour)
	expect(t, attempts, "timer")

	require.ErrorContains(t, from.try(t.Context(), increment), "moved to PostgreSQL")
	requireMoved(t, from)
}

func requireMoved(t *testing.T, f *fixture) {
	t.Helper()
	require.NoError(t, f.Close())
	_, err := store.Open(t.Context(), store.Options{Path: f.opts.Path})
	require.ErrorContains(t, err, "moved to PostgreSQL")
}

func TestInterruptedMigrationCanBeRunAgain(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(func() error) error{"before": failBefore, "after": failAfter} {
		t.Run(name, func(t *testing.T) {
			from, to := open(t, boltPlace(t)), open(t, postgresPlace(t))
			from.write(everything)
			from.opts.ReadOnly = true
			from = from.reopen()
			to.faults <- fault
			_, err := store.Migrate(t.Context(), from.Store, to.Store)
			require.ErrorIs(t, err, errBoom)
			requireMoved(t, from)

			from = from.reopen()
			_, err = store.Migrate(t.Context(), from.Store, open(t, postgresPlace(t)).Store)
			require.ErrorContains(t, err, "another database")

			for range 2 {
				moved, err := store.Migrate(t.Context(), from.Store, to.Store)
				require.NoError(t, err)
				assert.Equal(t, store.Contents{Records: 1, Jobs: 1, LogEntries: 1}, moved)
			}
			assert.Equal(t, from.entries(), to.entries())
			assert.Equal(t, 1, query[int](t, to.opts, `SELECT count(*) FROM countersign_jobs`))
		})
	}
}

func TestMigrateEmptyStore(t *testing.T) {
	t.Parallel()
	moved, err := store.Migrate(t.Context(), open(t, boltPlace(t)).Store, open(t, postgresPlace(t)).Store)
	require.NoError(t, err)
	assert.Zero(t, moved)
}

func TestRefusedMigrationChangesNothing(t *testing.T) {
	t.Parallel()
	from, empty, used := open(t, boltPlace(t)), open(t, postgresPlace(t)), open(t, postgresPlace(t))
	from.write(func(tx *store.Tx) { increment(tx); logFive(tx) })
	used.add("a", "job")

	_, err := store.Migrate(t.Context(), empty.Store, from.Store)
	require.ErrorContains(t, err, "must be a bbolt store")
	_, err = store.Migrate(t.Context(), from.Store, used.Store)
	require.ErrorContains(t, err, "not empty")

	require.NoError(t, from.Close())
	damageBolt(t, from.opts, editEntry)
	from = from.reopen()
	_, err = store.Migrate(t.Context(), from.Store, empty.Store)
	require.ErrorContains(t, err, "the log is broken")

	assert.Empty(t, empty.stored())
	assert.Empty(t, used.stored())
	from.write(increment)
}
