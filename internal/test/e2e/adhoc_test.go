package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func adHocRig(t *testing.T) *rig.Rig {
	t.Helper()
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Stopped: true})
	example, err := os.ReadFile("../../../docs/examples/adhoc-sql.yaml")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(r.ConfigPath, example, 0o600))
	if rig.OnPostgres {
		r.Edit("sqlite: helpdesk.db", "postgres: ${HELPDESK_URL}")
	}
	return r
}

func runSQL(r *rig.Rig, statement string) *rig.Thread {
	return r.Ask(rig.Support1, `run_sql sql="`+strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(statement)+`"`)
}

const countNotes = "SELECT count(note) FROM tickets"

func TestAdHocSQLRunsOnlyAsApproved(t *testing.T) {
	r := adHocRig(t)
	r.Start()
	const statement = "UPDATE tickets SET note = 'seen' WHERE order_id = 'ORD-2'"
	thread := runSQL(r, statement)
	card := thread.Wait(rig.Card, statement, "unverified", "plan")
	assert.Regexp(t, "SCAN tickets|Seq Scan on tickets", card.PlainText())
	require.Equal(t, "0", r.Value(countNotes), "explaining it did not run it")

	r.Click(rig.Lead2, card, "Approve")
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, "2", r.Value(countNotes))

	thread = runSQL(r, "WITH t AS (SELECT replace(customer, 'Sample', 'The') AS name FROM orders) SELECT name FROM t;")
	card = thread.Wait(rig.Card)
	assert.Empty(t, thread.All(rig.Agent), "even a read waits")
	r.Click(rig.Lead2, card, "Approve")
	thread.Wait(rig.Agent, "The Bakery", "The Hotel")
}

func TestAdHocSQLRollsBackPastItsRowLimit(t *testing.T) {
	r := adHocRig(t)
	r.Exec("CREATE TABLE parents (id INTEGER PRIMARY KEY)")
	r.Exec("CREATE TABLE children (parent INTEGER REFERENCES parents ON DELETE CASCADE)")
	r.Exec("INSERT INTO parents VALUES (1); INSERT INTO children VALUES (1), (1), (1)")
	r.Start()
	statements := []string{"UPDATE tickets SET note = 'all'", "DELETE FROM parents"}
	if rig.OnPostgres {
		statements = append(statements, "WITH hidden AS (UPDATE tickets SET note = 'all' RETURNING 1) SELECT 1")
	}
	for _, statement := range statements {
		thread := runSQL(r, statement)
		r.Click(rig.Lead2, thread.Wait(rig.Card), "Approve")
		thread.Wait(rig.Card, "Failed", "changed 4 rows and the limit is 2")
	}
	assert.Equal(t, "0", r.Value(countNotes))
	assert.Equal(t, "3", r.Value("SELECT count(*) FROM children"))
}

func TestAdHocSQLThatCouldNotRunGetsNoCard(t *testing.T) {
	r := adHocRig(t)
	r.Start()
	for statement, why := range map[string]string{
		"SELECT 1; DELETE FROM refunds":           "more than one statement",
		"DROP TABLE refunds":                      "DROP is not allowed",
		"COMMIT":                                  "COMMIT is not allowed",
		"ANALYZE UPDATE tickets SET note = 'x'":   "ANALYZE is not allowed",
		"(ANALYZE) UPDATE tickets SET note = 'x'": "ANALYZE is not allowed",
		"DELETE FROM Countersign_Applied":         "own ledger",
		"UPDATE tickets SET note = :sql":          "is not an argument",
		"UPDATE nowhere SET note = 'x'":           "nowhere",
	} {
		thread := runSQL(r, statement)
		thread.Wait(rig.Agent, "refused", why)
		assert.Empty(t, thread.All(rig.Card))
	}
	assert.Equal(t, "0", r.Value(countNotes))
}

func TestAdHocSQLCannotBeAllowedByARule(t *testing.T) {
	r := adHocRig(t)
	r.Edit("    rules:\n", "    rules:\n      - {when: 'args.sql.startsWith(\"SELECT\")', allow: true}\n")
	output, code := r.Run("check")
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "ad-hoc SQL always needs approval")
}
