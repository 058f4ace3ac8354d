package sqlaction

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
	"github.com/countersign-dev/countersign/internal/memory"
)

// allocated returns how many bytes Go handed out while work ran.
func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func skipUnderRaceDetector(t *testing.T) {
	if underRaceDetector {
		t.Skip("it makes SQLite allocate as it works, and take minutes over a large value")
	}
}

// long is SQL for a text of size bytes.
func (f *fixture) long(size int) string {
	if _, postgres := f.db.engine.(postgresEngine); postgres {
		return fmt.Sprintf("repeat('0', %d)", size)
	}
	return fmt.Sprintf("hex(zeroblob(%d))", size/2)
}

func (f *fixture) adHoc(statement string) (json.RawMessage, error) {
	runner, plan := f.db.AdHoc("sql", 100)
	in := backendtest.Inputs(f.t, `{"sql":`+string(encode(statement))+`}`)
	return runner.Run(f.t.Context(), checking(effect(statement, in), plan))
}

func TestLargeRowIsReportedAndNotLoaded(t *testing.T) {
	skipUnderRaceDetector(t)
	onEach(t, func(t *testing.T, f *fixture) {
		for name, columns := range map[string]string{
			"just over":  f.long(maxResult),
			"one cell":   f.long(8 << 20),
			"huge cell":  f.long(20 << 20),
			"many cells": strings.Repeat(f.long(200<<10)+" AS x@, ", 40) + "1",
		} {
			for i := 0; strings.Contains(columns, "@"); i++ {
				columns = strings.Replace(columns, "@", fmt.Sprint(i), 1)
			}
			query := "SELECT " + columns + " AS last FROM tickets WHERE id = 'TKT-1'"
			e := effect("R1", backendtest.Inputs(t, refundArgs))
			assert.Less(t, allocated(func() {
				_, err := f.read(query)
				requireFailure(t, err, "row is too large")
				requireFailure(t, run(t, f.query(query), e), "row is too large")
				requireFailure(t, run(t, f.refund(), checking(e, f.fact(query, true))), "row is too large")
			}), 8<<20, name)
			_, err := f.adHoc(query)
			requireFailure(t, err, "too large")
		}
		assert.Equal(t, "0", f.count("refunds"))
	})
}

func TestLaterRowThatIsTooLargeIsNamed(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		for _, size := range []int{maxResult, 2 * maxRawRow} {
			query := "SELECT CASE WHEN id = 'TKT-2' THEN " + f.long(size) + " ELSE id END AS id FROM tickets ORDER BY tickets.id"
			result, err := f.query(query).Run(t.Context(), effect("R1", approvals.Inputs{}))
			require.NoError(t, err)
			assert.JSONEq(t, `{"rows":[{"id":"TKT-1"}],"truncated":true,
				"note":"Row 2 is too large: it is larger than 64 KiB. It and any later rows are left out."}`, string(result))
		}
	})
}

func TestRowWithALargeCellCanBeUsed(t *testing.T) {
	skipUnderRaceDetector(t)
	onEach(t, func(t *testing.T, f *fixture) {
		fill := f.exec("UPDATE tickets SET note = " + f.long(sqliteValue+2) + " WHERE id = 'TKT-1'")
		require.NoError(t, run(t, fill, effect("R0", approvals.Inputs{})))
		subject := f.fact("SELECT subject FROM tickets WHERE id = 'TKT-1'", true)
		write := f.exec("UPDATE tickets SET priority = 'urgent' WHERE id = 'TKT-1'")
		require.NoError(t, run(t, write, checking(effect("R1", approvals.Inputs{}), subject)))
		assert.Equal(t, "urgent", f.value("SELECT priority FROM tickets WHERE id = 'TKT-1'"))
	})
}

func TestSQLiteWriteThatNeedsTooMuchMemoryIsRolledBack(t *testing.T) {
	f := onSQLite(t, "WAL")
	write := f.exec(insertRefund, "UPDATE tickets SET note = randomblob(200000000)")
	requireFailure(t, run(t, write, effect("R1", backendtest.Inputs(t, refundArgs))), "144 MiB of memory")
	assert.Equal(t, "0", f.count("refunds"))
	assert.False(t, f.applied("R1"))
}

func TestSQLiteBorrowsMemoryOnlyForStatementsThatRanOut(t *testing.T) {
	skipUnderRaceDetector(t)
	f := onSQLite(t, "WAL")
	tls := libc.NewTLS()
	defer tls.Close()
	const large = "UPDATE tickets SET note = length(randomblob(34000000)) WHERE id = 'TKT-1'"
	e, tries := effect("R1", backendtest.Inputs(t, refundArgs)), 0
	e.Check = func(context.Context) (json.RawMessage, error) {
		tries++
		memory.Take("a large fact", memory.MaxDecoded)() // which hangs if the transaction has the room
		assert.EqualValues(t, sqliteOwnHeap, sqlite3.Xsqlite3_hard_heap_limit64(tls, -1))
		return e.Facts, nil
	}
	require.NoError(t, run(t, f.exec(insertRefund, large, large+" AND true"), e))
	assert.Equal(t, 3, tries)
	assert.Equal(t, "1", f.count("refunds"))
	assert.Equal(t, "34000000", f.value("SELECT note FROM tickets WHERE id = 'TKT-1'"))
	assert.EqualValues(t, sqliteOwnHeap, sqlite3.Xsqlite3_hard_heap_limit64(tls, -1))
}

func TestAdHocSQLKeepsNothingInSQLite(t *testing.T) {
	f := onSQLite(t, "WAL")
	tls := libc.NewTLS()
	defer tls.Close()
	runner, plan := f.db.AdHoc("sql", 100)
	usedAfter := func(first, last int) int64 {
		for i := first; i < last; i++ {
			for _, statement := range []string{"SELECT * FROM tickets WHERE id = 'T%d'", "UPDATE tickets SET note = 'x' WHERE id = 'T%d'"} {
				in := backendtest.Inputs(t, `{"sql":"`+fmt.Sprintf(statement, i)+`"}`)
				require.NoError(t, run(t, runner, checking(effect(fmt.Sprint(i), in), plan)))
			}
		}
		return sqlite3.Xsqlite3_memory_used(tls)
	}
	before := usedAfter(0, 2)
	require.Positive(t, before)
	assert.Less(t, usedAfter(2, 22)-before, int64(32<<10), "bytes kept for 40 statements")
}
