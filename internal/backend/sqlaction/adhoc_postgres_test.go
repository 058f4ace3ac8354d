//go:build integration

package sqlaction

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func (f *fixture) explain(statement string) error {
	_, plan := f.db.AdHoc("sql", 1)
	_, err := plan.Read(f.t.Context(), backendtest.Inputs(f.t, `{"sql":`+string(encode(statement))+`}`))
	return err
}

// The planner evaluates stable functions, and a refusal needs nobody's approval.
func TestPostgresPlanningQuotesNoData(t *testing.T) {
	f := onPostgres(t)
	f.sql(`CREATE FUNCTION first_customer() RETURNS text STABLE LANGUAGE sql AS $$SELECT 'bakery' FROM orders LIMIT 1$$`)
	err := f.explain("SELECT 1 FROM orders WHERE tableoid = first_customer()::regclass")
	backendtest.RequireFailure(t, err, "SQLSTATE 42P01")
	assert.NotContains(t, err.Error(), "bakery")

	backendtest.RequireFailure(t, f.explain("SELECT misspelt FROM orders"), `column "misspelt" does not exist`)
}

func TestPostgresLedgerIsRefusedUnderAnyName(t *testing.T) {
	f := onPostgres(t)
	f.sql(`CREATE TABLE countersign_applied (request text); CREATE VIEW done AS TABLE countersign_applied`)
	for _, statement := range []string{`DELETE FROM U&"countersign\005Fapplied"`, "DELETE FROM done"} {
		backendtest.RequireFailure(t, f.explain(statement), "own ledger")
	}
}
