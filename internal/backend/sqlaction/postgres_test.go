//go:build integration

package sqlaction

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/backend/backendtest"
	"github.com/countersign-dev/countersign/internal/test/pgtest"
)

func init() { engines["postgres"] = onPostgres }

func onPostgres(t testing.TB) *fixture { return postgresAt(t, pgtest.Shared(t).NewDatabase(t)) }

func postgresAt(t testing.TB, address string) *fixture {
	return newFixture(t, "pgx", address, opener(t, address))
}

func opener(t testing.TB, address string) func() *Database {
	return func() *Database {
		db, err := Postgres(address)
		require.NoError(t, err)
		return db
	}
}

func asUser(t testing.TB, address, user, password string) string {
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	parsed.User = url.UserPassword(user, password)
	return parsed.String()
}

func TestPostgresValues(t *testing.T) {
	f := postgresAt(t, pgtest.Shared(t).NewDatabase(t)+"&timezone=Asia/Kolkata&extra_float_digits=-5&bytea_output=escape&standard_conforming_strings=off")
	for stored, want := range map[string]string{
		`9223372036854775807`:       `9223372036854775807`,
		`9007199254740993::numeric`: `9007199254740993`,
		`12.50`:                     `12.5`,
		`0.10000000000000000001`:    `{"number":"0.10000000000000000001"}`,
		`9223372036854775808`:       `{"number":"9223372036854775808"}`,
		`'NaN'::numeric`:            `{"number":"NaN"}`,
		`'NaN'::float8`:             `{"number":"NaN"}`,
		`0.1::float4`:               `0.1`,
		`0.1::float8 + 0.2::float8`: `0.30000000000000004`,
		`true`:                      `true`,
		`'2026-01-02'::date`:        `"2026-01-02"`,
		`'2026-01-02 03:04:05.000006'::timestamp`:      `"2026-01-02T03:04:05.000006"`,
		`'2026-01-02 03:04:05.000006+01'::timestamptz`: `"2026-01-02T02:04:05.000006Z"`,
		`'infinity'::timestamptz`:                      `"infinity"`,
		`'{"a":1e400,"a":2}'::json`:                    `"{\"a\":1e400,\"a\":2}"`,
		`'null'::jsonb`:                                `"null"`,
		`'\xff'::bytea`:                                `{"hex":"ff"}`,
		`ARRAY[1, NULL]`:                               `[1,null]`,
		`$q$:a;$q$ || E'\':b' || '\'`:                  `":a;':b\\"`,
	} {
		row, err := f.read("SELECT " + stored + " AS v")
		require.NoError(t, err, stored)
		assert.Equal(t, `{"v":`+want+`}`, row)
	}
}

func TestPostgresUnlockableFactFailsAtTheProposal(t *testing.T) {
	f := onPostgres(t)
	args := backendtest.Inputs(t, refundArgs)
	for _, query := range []string{
		"SELECT count(*) FROM refunds",
		"SELECT t.id FROM tickets t LEFT JOIN orders o ON o.id = t.order_id WHERE t.id = :ticket_id",
		"SELECT DISTINCT priority FROM tickets WHERE id = :ticket_id",
		"SELECT id FROM tickets WHERE id = :ticket_id UNION SELECT id FROM orders WHERE false",
		"WITH t AS (SELECT id FROM tickets WHERE id = :ticket_id) SELECT * FROM t",
		"SELECT * FROM (WITH t AS (SELECT id FROM tickets WHERE id = :ticket_id) SELECT * FROM t) s",
		"SELECT (SELECT priority FROM tickets WHERE id = :ticket_id)",
		"SELECT * FROM generate_series(1, 1)",
	} {
		_, err := f.fact(query, true).Read(t.Context(), args)
		require.Error(t, err, query)
		requireFailure(t, err, "`for_update: false`")
		assert.NoError(t, run(t, f.refund(), checking(effect(rand.Text(), args), f.fact(query, false))), query)
	}

	f.sql("CREATE VIEW open_tickets AS SELECT * FROM tickets; CREATE TABLE parted (id TEXT) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF parted DEFAULT")
	for _, query := range []string{
		"SELECT id FROM open_tickets WHERE id = :ticket_id",
		"SELECT id FROM parted WHERE id = :ticket_id",
		"SELECT id FROM parted WHERE id = :note",
		"SELECT id FROM tickets ORDER BY subject LIMIT 1",
		"SELECT * FROM (SELECT id FROM tickets ORDER BY subject LIMIT 1) s",
	} {
		_, err := f.fact(query, true).Read(t.Context(), args)
		assert.NoError(t, err, query)
	}
}

func TestPostgresFunctionCannotWriteForARead(t *testing.T) {
	f := onPostgres(t)
	f.sql("CREATE FUNCTION pay() RETURNS int LANGUAGE sql AS $$ INSERT INTO refunds VALUES ('TKT-1', 1) RETURNING 1 $$")
	requireCannotWrite(t, f, "SELECT pay() FROM tickets WHERE id = 'TKT-1'", onlyReads)
}

func TestPostgresTypeErrorsQuoteNoValue(t *testing.T) {
	f := onPostgres(t)
	err := run(t, f.refund(), effect("R1", backendtest.Inputs(t, `{"ticket_id":"TKT-1","amount_cents":1.5}`)))
	requireFailure(t, err, "invalid input syntax for type bigint")
	_, err = f.read("SELECT customer::int FROM orders")
	requireFailure(t, err, `invalid input syntax for type integer: "…"`)
	err = run(t, f.exec(setPriority), effect("R1", backendtest.Inputs(t, `{"ticket_id":"TKT-1","priority":"low","note":"a\u0000b"}`)))
	requireFailure(t, err, "invalid byte sequence")
}

func TestPostgresPausedReplicaLosesItsTransaction(t *testing.T) {
	f := onPostgres(t)
	resume := hold(t, f.refund(), effect("R1", backendtest.Inputs(t, refundArgs)))
	assert.False(t, f.replica().applied("R1"))
	requireOpenOutcome(t, resume(nil))
	assert.Equal(t, "0", f.count("refunds"))
}

func TestPostgresConnectionLostAtCommitProvesNothing(t *testing.T) {
	f := onPostgres(t)
	f.sql(`CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON refunds INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hang_up()`)
	requireOpenOutcome(t, run(t, f.refund(), effect("R1", backendtest.Inputs(t, refundArgs))))
	assert.False(t, f.applied("R1"))
}

func TestPostgresUserWhoCannotCreate(t *testing.T) {
	address, user := pgtest.Shared(t).NewDatabase(t), "app_"+strings.ToLower(rand.Text())
	f := postgresAt(t, address)
	f.sql("CREATE USER " + user + " PASSWORD 'dummy'; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
	f.open = opener(t, asUser(t, address, user, "wrong-dummy"))
	err := f.replica().db.Ping(t.Context())
	assert.ErrorContains(t, err, "correct the user and password")
	assert.NotContains(t, err.Error(), "wrong-dummy")

	f.open = opener(t, asUser(t, address, user, "dummy"))
	f = f.replica()
	e := checking(effect("R1", backendtest.Inputs(t, refundArgs)), f.fact(orderFact, true))
	err = run(t, f.refund(), e)
	requireOpenOutcome(t, err)
	assert.ErrorContains(t, err, "create it by hand")

	f.sql(createLedger + "; GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO " + user)
	assert.NoError(t, run(t, f.refund(), e))
}
