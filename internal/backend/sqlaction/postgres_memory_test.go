//go:build integration

package sqlaction

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func TestPostgresWriteKeepsNothingThatItIsSent(t *testing.T) {
	f := onPostgres(t)
	f.sql(`CREATE FUNCTION complain(kind text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
		IF kind = 'notice' THEN RAISE NOTICE '%', repeat('x', 16000000); RETURN 1; END IF;
		RAISE EXCEPTION '%', repeat('x', 16000000); END $$`)
	in := backendtest.Inputs(t, refundArgs)
	for statement, reason := range map[string]string{
		"SELECT repeat('x', 100000) FROM generate_series(1, 300)":       "",
		"SELECT complain('notice')":                                     "",
		"SELECT complain('error')":                                      "too large",
		"UPDATE tickets SET note = 'x' RETURNING repeat('x', 16000000)": "too large",
	} {
		var err error
		assert.Less(t, allocated(func() { err = run(t, f.exec(insertRefund, statement), effect(statement, in)) }), 12<<20, statement)
		if assert.Equal(t, reason == "", f.applied(statement), statement); reason != "" {
			requireFailure(t, err, reason)
		} else {
			require.NoError(t, err)
		}
	}
	assert.Equal(t, "2", f.count("refunds"))
}

func TestPostgresCommitWithALargeMessageIsNotCalledAFailure(t *testing.T) {
	f := onPostgres(t)
	f.sql(`CREATE FUNCTION inform() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE INFO '%', repeat('x', 1100000); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER late AFTER INSERT ON refunds DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION inform()`)
	requireOpenOutcome(t, run(t, f.refund(), effect("R1", backendtest.Inputs(t, refundArgs))))
}

func TestPostgresLedgerRowOfAnySizeIsListed(t *testing.T) {
	f := onPostgres(t)
	require.NoError(t, run(t, f.exec("SELECT 1"), effect("R1", approvals.Inputs{})))
	f.sql(`UPDATE countersign_applied SET facts = '{"a":"' || repeat('x', 4000000) || '"}'`)
	rows, err := f.db.From(t.Context(), "")
	require.NoError(t, err)
	assert.Len(t, rows, 1)
}
