//go:build integration

package approvals_test

import (
	"database/sql"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
	"github.com/countersign-dev/countersign/internal/test/pgtest"
)

func newPostgresTill(t *testing.T, edits ...string) *desk {
	d := newDesk(t)
	address := pgtest.Shared(t).NewDatabase(t)
	require.NoError(t, d.db.Close())
	var err error
	d.db, err = sql.Open("pgx", address)
	require.NoError(t, err)
	d.exec(helpdesk.SQL)
	d.exec(payoutsTable)
	d.reconfigure(append([]string{"actions:\n", payoutAction, "sqlite: helpdesk.db", "postgres: " + strconv.Quote(address)}, edits...)...)
	return d
}

func TestATransactionOnPostgres(t *testing.T) {
	testTransactions(t, newPostgresTill)
	testLostRecords(t, newPostgresTill)
}

func TestATransactionThatMeetsContentionIsTriedAgainWhole(t *testing.T) {
	for name, trigger := range map[string]string{
		"at a later step": "TRIGGER contend AFTER INSERT ON payouts",
		"at the commit":   "CONSTRAINT TRIGGER contend AFTER INSERT ON payouts INITIALLY DEFERRED",
	} {
		t.Run(name, func(t *testing.T) {
			d := newPostgresTill(t)
			d.exec(`CREATE SEQUENCE tries;
				CREATE FUNCTION contend() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
					IF nextval('tries') < 3 THEN RAISE serialization_failure; END IF;
					RETURN NEW;
				END $$;
				CREATE ` + trigger + ` FOR EACH ROW WHEN (NEW.ref = 'b') EXECUTE FUNCTION contend()`)
			d.work()
			plan := d.settled(d.approvedTransaction())
			assert.Equal(t, approvals.Applied, plan.State, plan.Reason)
			assert.Equal(t, []string{"3"}, d.column("SELECT last_value FROM tries"))
			assert.Equal(t, "a b", d.paidOut())
			assert.Equal(t, 1, d.refunds())
			assert.Len(t, d.audited("applied"), 4)
		})
	}
}
