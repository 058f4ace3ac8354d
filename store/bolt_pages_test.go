package store

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"
)

type numberedRow struct {
	Number int
	Text   string
}

func (r numberedRow) Key() string { return fmt.Sprintf("%08d", r.Number) }
func (numberedRow) Lock() Lock    { return "rows" }

const numberedRows = Table[numberedRow]("rows")

// openRows returns a store's file, and a function that commits rows and counts the pages written.
func openRows(t *testing.T) (*bbolt.DB, func(rows ...numberedRow) int64) {
	s, err := Open(t.Context(), Options{Path: filepath.Join(t.TempDir(), "store.db")})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	db := s.backend.(*boltBackend).db
	return db, func(rows ...numberedRow) int64 {
		before := db.Stats()
		require.NoError(t, s.Update(t.Context(), []Lock{"rows"}, func(tx *Tx) error {
			for _, row := range rows {
				numberedRows.Put(tx, row)
			}
			return nil
		}))
		after := db.Stats()
		return after.TxStats.GetWrite() - before.TxStats.GetWrite()
	}
}

func TestARecordThatIsPutUnchangedWritesNoPage(t *testing.T) {
	_, put := openRows(t)
	const bookkeeping = 2 // the list of free pages, and the meta page
	put(numberedRow{2, "same"})
	assert.EqualValues(t, bookkeeping, put(numberedRow{2, "same"}))
	assert.Greater(t, put(numberedRow{2, "other"}), int64(bookkeeping))
}

// echoRow is stored as the same bytes under any key.
type echoRow struct {
	Name string `json:"-"`
}

func (r echoRow) Key() string { return r.Name }
func (echoRow) Lock() Lock    { return "rows" }

func TestARecordIsStoredBesideAnEqualOne(t *testing.T) {
	s, err := Open(t.Context(), Options{Path: filepath.Join(t.TempDir(), "store.db")})
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	const rows = Table[echoRow]("rows")
	for _, key := range []string{"b", "a"} {
		require.NoError(t, s.Update(t.Context(), []Lock{"rows"}, func(tx *Tx) error { rows.Put(tx, echoRow{key}); return nil }))
	}
	require.NoError(t, s.View(t.Context(), func(tx *Tx) error { assert.Equal(t, 2, rows.Count(tx)); return nil }))
}

func TestRecordsAddedInOrderFillTheirPages(t *testing.T) {
	db, put := openRows(t)
	perPage := db.Info().PageSize / 150
	for commit := range 10 {
		rows := make([]numberedRow, perPage)
		for i := range rows {
			rows[i] = numberedRow{commit*perPage + i, strings.Repeat("x", 100)}
		}
		put(rows...)
	}
	require.NoError(t, db.View(func(tx *bbolt.Tx) error {
		pages := tx.Bucket(recordsBucket).Bucket([]byte(numberedRows)).Stats()
		assert.Greater(t, float64(pages.LeafInuse)/float64(pages.LeafAlloc), 0.7)
		return nil
	}))
}
