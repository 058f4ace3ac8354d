package store_test

import (
	"crypto/rand"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

func TestReadYourWrites(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.write(put("old"))
		f.write(func(tx *store.Tx) {
			items.Put(tx, item{"new", 1})
			items.Put(tx, item{"new", 2})
			got, found := items.Get(tx, "new")
			assert.True(t, found)
			assert.Equal(t, item{"new", 2}, got)

			items.Delete(tx, item{Name: "old"})
			items.Delete(tx, item{Name: "never there"})
			_, found = items.Get(tx, "old")
			assert.False(t, found)

			_, found = store.Table[item]("other").Get(tx, "new")
			assert.False(t, found, "tables are separate")
		})
		assert.Equal(t, []string{"new"}, f.stored())
	})
}

func TestReadYourWritesAmongMany(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.write(func(tx *store.Tx) {
			for round := range 2 {
				for i := range 100 {
					got, found := items.Get(tx, strconv.Itoa(i))
					assert.Equal(t, round == 1, found)
					assert.Equal(t, found, got == item{strconv.Itoa(i), 0})
					items.Put(tx, item{strconv.Itoa(i), 0})
				}
			}
			for i := 1; i < 100; i++ {
				items.Delete(tx, item{Name: strconv.Itoa(i)})
			}
		})
		assert.Equal(t, []string{"0"}, f.stored())
	})
}

func TestScan(t *testing.T) {
	ranges := map[store.Range]string{
		{}:                                           "B a/1 a/3 a/4 a/é b",
		{Reverse: true}:                              "b a/é a/4 a/3 a/1 B",
		{Prefix: "a/"}:                               "a/1 a/3 a/4 a/é",
		{Prefix: "a/", Limit: 2}:                     "a/1 a/3",
		{Prefix: "a/", Reverse: true, Limit: 2}:      "a/é a/4",
		{Prefix: "a/", Before: "a/4"}:                "a/1 a/3",
		{Prefix: "a/", Before: "z"}:                  "a/1 a/3 a/4 a/é",
		{Before: "a/4", Reverse: true, Limit: 2}:     "a/3 a/1",
		{Prefix: "b", Reverse: true}:                 "b",
		{Prefix: "b", Before: "a"}:                   "",
		{Prefix: "A", Reverse: true}:                 "",
		{Prefix: "z", Reverse: true, Before: "zzzz"}: "",
	}
	conform(t, func(t *testing.T, f *fixture) {
		check := func(tx *store.Tx) {
			for r, want := range ranges {
				assert.Equal(t, want, strings.Join(names(tx, r), " "), "%+v", r)
			}
		}
		f.write(func(tx *store.Tx) {
			put("B", "a/0", "a/1", "a/2", "a/4", "a/ü", "b")(tx)
			store.Table[item]("items2").Put(tx, item{Name: "a/5"})
		})
		f.write(func(tx *store.Tx) {
			put("a/3", "a/4", "a/é")(tx)
			for _, name := range []string{"a/0", "a/2", "a/ü"} {
				items.Delete(tx, item{Name: name})
			}
			check(tx) // through the overlay
		})
		f.write(check)
	})
}

func TestKeysAreAnyBytesWithinBounds(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		var long string // random, so that no index can compress it
		for len(long) <= 2048 {
			long += rand.Text()
		}
		f.write(put(long[:2048], "a\x00b"))
		require.Error(t, f.try(t.Context(), put(long[:2049])))
		require.Error(t, f.try(t.Context(), put("")))
		require.Error(t, chores.Submit(t.Context(), f.Store, lane(long), "job"))
		assert.Equal(t, []string{long[:2048], "a\x00b"}, f.stored())
	})
}

type misfit struct{ Name, Count string }

func (m misfit) Key() string    { return m.Name }
func (misfit) Lock() store.Lock { return shelf }

func TestUnreadableRecordFailsTheTransaction(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.write(func(tx *store.Tx) { store.Table[misfit](items).Put(tx, misfit{"counter", "many"}) })
		require.ErrorContains(t, f.try(t.Context(), increment), `"counter" of items is damaged`)
	})
}
