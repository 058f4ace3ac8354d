package sqlaction

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func TestSQLiteValues(t *testing.T) {
	f := onSQLite(t, "WAL")
	f.sql("CREATE TABLE cell (v DATETIME); INSERT INTO cell VALUES (NULL)")
	for stored, want := range map[string]string{
		"9223372036854775807":       `9223372036854775807`,
		"0.1":                       `0.1`,
		"1e300":                     `{"number":"1e+300"}`,
		"-1e999":                    `{"number":"-Inf"}`,
		"'2026-01-02'":              `"2026-01-02"`,
		"'2026-01-02 00:00:00.000'": `"2026-01-02 00:00:00.000"`,
		"x''":                       `{"hex":""}`,
		"x'ff'":                     `{"hex":"ff"}`,
		"CAST(x'ff' AS TEXT)":       `{"invalid_utf8_hex":"ff"}`,
		"'a' || char(0) || 'b'":     `"a\u0000b"`,
		"NULL":                      `null`,
	} {
		f.sql("UPDATE cell SET v = " + stored)
		row, err := f.read("SELECT v FROM cell")
		require.NoError(t, err)
		assert.Equal(t, `{"v":`+want+`}`, row)
	}

	f.sql("DELETE FROM cell; INSERT INTO cell VALUES ('2026-01-01'), ('2026-01-03'), ('2026-01-02')")
	result, err := f.query("SELECT v FROM cell WHERE v > '2026-01-01' ORDER BY v DESC").Run(t.Context(), effect("R1", approvals.Inputs{}))
	require.NoError(t, err)
	assert.Equal(t, `{"rows":[{"v":"2026-01-03"},{"v":"2026-01-02"}]}`, string(result))
}

func TestSQLiteFileIsTheAdmins(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#%41 name.db")
	db := SQLite(path)
	defer func() { require.NoError(t, db.Close()) }()
	runner, err := db.Exec([]string{"DELETE FROM countersign_applied WHERE 0"}, nil)
	require.NoError(t, err)
	e := effect("R1", approvals.Inputs{})

	assert.ErrorContains(t, db.Ping(t.Context()), "create the file")
	requireOpenOutcome(t, run(t, runner, e))
	assert.NoFileExists(t, path)

	require.NoError(t, os.WriteFile(path, []byte("This is a text file and no database."), 0o600))
	assert.ErrorContains(t, db.Ping(t.Context()), "not a sound SQLite database")

	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, run(t, runner, e))
	var journal string
	require.NoError(t, db.writers.QueryRow("PRAGMA journal_mode").Scan(&journal))
	assert.Equal(t, "delete", journal)
}

func TestSQLiteWriterSurvivesAFactThatTimesOut(t *testing.T) {
	f := onSQLite(t, "WAL")
	e := effect("R1", backendtest.Inputs(t, refundArgs))
	require.False(t, f.applied("R1"))
	endless := f.fact("WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s) SELECT n FROM s WHERE n = 1", true)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := f.refund().Run(ctx, checking(e, endless))
	requireOpenOutcome(t, err)
	require.NoError(t, run(t, f.refund(), e))
}

func TestSQLiteFunctionCannotWriteForARead(t *testing.T) {
	f := onSQLite(t, "WAL")
	f.sql("CREATE INDEX by_order ON tickets (order_id)")
	const analyse = "SELECT * FROM pragma_optimize(65534)"
	_, err := f.read(analyse)
	requireFailure(t, err, onlyReads)
	requireFailure(t, run(t, f.refund(), checking(effect("R1", approvals.Inputs{}), f.fact(analyse, true))), onlyReads)
}

func TestSQLiteTriggerMayRollBack(t *testing.T) {
	f := onSQLite(t, "WAL")
	f.sql("CREATE TRIGGER frozen BEFORE UPDATE ON orders BEGIN SELECT RAISE(ROLLBACK, 'orders are frozen'); END")
	e := effect("R1", backendtest.Inputs(t, refundArgs))
	requireFailure(t, run(t, f.refund(), e), "orders are frozen")
	assert.Equal(t, "0", f.count("refunds"))
	assert.False(t, f.applied("R1"))
}
