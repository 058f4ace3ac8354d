package sqlaction

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func (f *fixture) rowsFact(query string, forUpdate bool) approvals.Source {
	source, err := f.db.RowsFact(query, argNames, forUpdate)
	require.NoError(f.t, err)
	return source
}

func (f *fixture) readRows(query string) (string, error) {
	rows, err := f.rowsFact(query, false).Read(f.t.Context(), approvals.Inputs{})
	return string(rows), err
}

func TestRowsKeepTheirTypesAndOnlyTheQuerysOwnOrder(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.sql(`CREATE TABLE items (n INTEGER, price NUMERIC(8,2), tags JSON); INSERT INTO items VALUES (10, 20, '["a"]'), (9, 1.5, NULL), (100, 0, '{}')`)
		const sorted, descending = `[{"n":9},{"n":10},{"n":100}]`, `[{"n":100},{"n":10},{"n":9}]`
		for query, want := range map[string]string{
			"SELECT n FROM items WHERE n < 0":                               `[]`,
			"SELECT n FROM items":                                           sorted,
			"SELECT n FROM items WHERE 'ORDER BY' <> '' -- ORDER BY n":      sorted,
			"SELECT n FROM (SELECT n FROM items ORDER BY n DESC LIMIT 5) i": sorted,
			"SELECT n FROM items order /* down */ by n DESC":                descending,
		} {
			rows, err := f.readRows(query)
			require.NoError(t, err, query)
			assert.Equal(t, want, rows, query)
		}
		rows, err := f.readRows("SELECT price, tags FROM items WHERE n < 100 ORDER BY n")
		require.NoError(t, err)
		assert.Regexp(t, `^\[\{"price":1\.50?,"tags":null\},\{"price":20\.00?,"tags":\["a"\]\}\]$`, rows)
	})
}

func TestTooManyOrTooLargeRowsAreRefused(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		series := func(rows, size int) (string, error) {
			return f.readRows(fmt.Sprintf("WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d) SELECT CASE WHEN n > 1 THEN '%s' END AS v FROM s", rows, strings.Repeat("x", size)))
		}
		rows, err := series(maxRows, 1)
		require.NoError(t, err)
		assert.Equal(t, maxRows, strings.Count(rows, "{"))
		_, err = series(maxRows+1, 1)
		requireFailure(t, err, "more than 200 rows")
		_, err = series(100, 1000)
		requireFailure(t, err, "larger than 64 KiB")
		_, err = series(2, maxResult)
		requireFailure(t, err, "larger than 64 KiB")
	})
}

func TestEveryRowOfAFactIsLockedAtTheWrite(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		const query = "SELECT id FROM tickets ORDER BY id DESC"
		require.NoError(t, f.db.TryRead(t.Context(), query, Arguments{Schema: []byte("{}")}, true))
		finish := hold(t, f.refund(), checking(effect("R1", backendtest.Inputs(t, refundArgs)), f.rowsFact(query, true)))
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		tx, err := f.outside.BeginTx(impatient, nil)
		if err == nil {
			_, err = tx.ExecContext(impatient, escalate)
		}
		require.Error(t, err, "the last row is locked")
		require.NoError(t, finish(nil))
	})
}
