package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

func TestGaugesReadWhatIsStored(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		look := func(count int, idle bool) (overdue time.Duration) {
			require.NoError(t, f.View(t.Context(), func(tx *store.Tx) error {
				assert.Equal(t, count, leaves.Count(tx))
				assert.Equal(t, idle, leafLane.Idle(tx))
				assert.True(t, store.Lane{Lock: leafLane.Lock, Name: "leav"}.Idle(tx))
				overdue = tx.Overdue(string(leafJobs))
				return nil
			}))
			return overdue
		}
		assert.Zero(t, look(0, true))
		require.NoError(t, addLeaves(t.Context(), f.Store, 250))
		f.clock.Advance(time.Hour)
		assert.GreaterOrEqual(t, look(250, false), time.Hour)
	})
}

func TestPagesVisitEachRecordOnceWhileItIsDeleted(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		require.NoError(t, addLeaves(t.Context(), f.Store, 250))
		var sizes []int
		require.NoError(t, leaves.Pages(t.Context(), f.Store, "230", func(page []leaf) error {
			sizes = append(sizes, len(page))
			return f.Update(t.Context(), []store.Lock{leaf{}.Lock()}, func(tx *store.Tx) error { leaves.Delete(tx, page[len(page)-1]); return nil })
		}))
		assert.Equal(t, []int{100, 100, 30}, sizes)
	})
}

func TestFirstIDDividesIDsByTime(t *testing.T) {
	t.Parallel()
	f := open(t, boltPlace(t))
	before, id := f.Now(), f.NewID()
	assert.Less(t, store.FirstID(before), id)
	assert.Greater(t, store.FirstID(f.Now().Add(time.Millisecond)), id)
}
