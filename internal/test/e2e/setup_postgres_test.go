//go:build integration

package e2e

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestDoctorTriesPostgreSQLsRights(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Postgres: pgtest.Shared(t)})
	output, code := r.Run("doctor")
	require.Zero(t, code, output)
	assert.Contains(t, output, "the first start creates the tables")

	r.Exec("CREATE ROLE doctor_clerk LOGIN PASSWORD 'hush'; GRANT SELECT, UPDATE ON tickets TO doctor_clerk; GRANT SELECT ON orders, refunds TO doctor_clerk")
	t.Cleanup(func() { r.Exec("DROP OWNED BY doctor_clerk; DROP ROLE doctor_clerk") })
	address, err := url.Parse(r.Env["HELPDESK_URL"])
	require.NoError(t, err)
	address.User = url.UserPassword("doctor_clerk", "hush")
	r.Env["HELPDESK_URL"] = address.String()
	address.Path = "/absent"
	r.Env["STORE_URL"] = address.String()

	output, code = r.Run("doctor")
	assert.Equal(t, 1, code)
	for _, line := range []string{
		"FAIL  store: .*absent.*\n.*store.postgres",
		"FAIL  actions.set_priority.run.sql: countersign_applied does not exist, and this user may not create it",
		"FAIL  actions.refund.facts.order.sql: its rows cannot be locked.*permission denied",
		"FAIL  actions.refund.run.sql: statement 1: .*permission denied",
	} {
		assert.Regexp(t, line, output)
	}
	assert.NotContains(t, output, "hush")

	r.Env["STORE_URL"] = r.Env["HELPDESK_URL"]
	output, _ = r.Run("doctor")
	assert.Regexp(t, "FAIL  store: .*may not create one; grant it CREATE", output)
}

func TestDoctorFindsABindingThatWouldFailAfterTheApproval(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Postgres: pgtest.Shared(t)})
	r.Exec("ALTER TABLE tickets ALTER note TYPE uuid USING NULL")
	output, code := r.Run("doctor")
	assert.Zero(t, code, output)
	assert.Regexp(t, "warn  actions.set_priority.run.sql: statement 1: args.note allows .* type uuid.*\n.*Narrow the argument", output)

	r.Exec("ALTER TABLE refunds ALTER amount_cents TYPE date USING NULL")
	output, code = r.Run("doctor")
	assert.Equal(t, 1, code)
	assert.Regexp(t, "FAIL  actions.refund.run.sql: statement 1: args.amount_cents allows 2, .* type date", output)
}
