package sqlaction

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func TestFactIsOneRowOrNull(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.db.Ping(t.Context()))
		ticket := f.fact("SELECT subject, note FROM tickets WHERE id = :ticket_id; -- by :key", true)
		for args, want := range map[string]string{
			`{"ticket_id":"TKT-9"}`: `null`,
			`{"ticket_id":"TKT-1"}`: `{"subject":"Box arrived crushed","note":null}`,
			`{}`:                    `null`,
		} {
			row, err := ticket.Read(t.Context(), backendtest.Inputs(t, args))
			require.NoError(t, err)
			assert.Equal(t, want, string(row))
		}

		f.sql("UPDATE tickets SET note = '" + strings.Repeat("x", maxResult) + "'")
		for query, reason := range map[string]string{
			"SELECT id FROM tickets":                                 "more than one row",
			"SELECT t.id, o.id FROM tickets t, orders o WHERE 1 = 0": `two columns named "id"`,
			"SELECT note FROM tickets WHERE id = 'TKT-1'":            "larger than 64 KiB",
			"SELECT id FROM nowhere":                                 "nowhere",
		} {
			_, err := f.read(query)
			requireFailure(t, err, reason)
		}
	})
}

func TestFactFollowsAChangeOfSchema(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.sql("CREATE TABLE growing (a INTEGER); INSERT INTO growing VALUES (1)")
		for _, step := range [][2]string{{"SELECT 1", `{"a":1}`}, {"ALTER TABLE growing ADD b TEXT", `{"a":1,"b":null}`}} {
			f.sql(step[0])
			row, err := f.read("SELECT * FROM growing")
			require.NoError(t, err)
			assert.Equal(t, step[1], row)
		}
	})
}

func TestQueryIsCapped(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		const numbers = "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d) SELECT n, '%s' AS pad FROM s"
		for _, c := range []struct {
			found, pad, kept int
		}{{200, 0, 200}, {201, 0, 200}, {1e9, 0, 200}, {100, 10_000, 6}} {
			runner := f.query(fmt.Sprintf(numbers, c.found, strings.Repeat("x", c.pad)))
			data, err := runner.Run(t.Context(), effect("R1", approvals.Inputs{}))
			require.NoError(t, err)
			var result struct {
				Rows      []struct{ N int }
				Truncated bool
			}
			require.NoError(t, json.Unmarshal(data, &result))
			assert.Len(t, result.Rows, c.kept)
			assert.Equal(t, c.kept < c.found, result.Truncated)
			assert.LessOrEqual(t, len(data), maxResult)
		}
	})
}

func TestQueryChecksFirstAndLeavesNoTrace(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		runner := f.query("SELECT id FROM tickets WHERE order_id = 'ORD-2' AND id >= :ticket_id ORDER BY id DESC")
		assert.Empty(t, runner.Target())
		e := checking(effect("R1", backendtest.Inputs(t, refundArgs)), f.fact(orderFact, true))
		result, err := runner.Run(t.Context(), e)
		require.NoError(t, err)
		assert.Equal(t, `{"rows":[{"id":"TKT-4"},{"id":"TKT-2"}]}`, string(result))

		e.Check = func(context.Context) (json.RawMessage, error) { return nil, errRefused }
		assert.Equal(t, errRefused, run(t, runner, e))
		_, err = f.outside.Exec("SELECT * FROM countersign_applied")
		assert.True(t, f.db.engine.missingTable(err))
	})
}

func TestReadsCannotWrite(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		requireCannotWrite(t, f, "WITH unused AS (SELECT 1) INSERT INTO refunds VALUES ('TKT-1', 1) RETURNING ticket_id", "")
	})
}

// requireCannotWrite tries query, which adds a refund, in every place where a read runs.
func requireCannotWrite(t *testing.T, f *fixture, query, reason string) {
	e := effect("R1", backendtest.Inputs(t, refundArgs))
	_, err := f.read(query)
	requireFailure(t, err, reason)
	requireFailure(t, run(t, f.query(query), e), reason)
	for _, forUpdate := range []bool{true, false} {
		source := f.fact(query, forUpdate)
		for range 2 {
			requireFailure(t, run(t, f.refund(), checking(e, source)), reason)
		}
	}
	require.Equal(t, "0", f.count("refunds"))
	require.NoError(t, run(t, f.refund(), e), "the writer still writes")
}

func TestDescribeTellsDefinitionsApart(t *testing.T) {
	db := SQLite("/data/helpdesk.db")
	fact, err := db.Fact("SELECT 1", nil, false)
	require.NoError(t, err)
	query, err := db.Query("SELECT 1", nil)
	require.NoError(t, err)
	exec, err := db.Exec([]string{"DELETE FROM a", "DELETE FROM b"}, nil)
	require.NoError(t, err)

	assert.Equal(t, `{"sql":"sqlite:/data/helpdesk.db","query":"SELECT 1","for_update":false}`, fact.Describe())
	assert.Equal(t, `{"sql":"sqlite:/data/helpdesk.db","query":"SELECT 1"}`, query.Describe())
	assert.Equal(t, `{"sql":"sqlite:/data/helpdesk.db","exec":["DELETE FROM a","DELETE FROM b"]}`, exec.Describe())
	assert.Equal(t, "sqlite:/data/helpdesk.db", exec.Target())
}
