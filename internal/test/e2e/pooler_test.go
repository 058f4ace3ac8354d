//go:build integration

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestOnlyTheStoreNeedsSessionsFromAPooler(t *testing.T) {
	t.Parallel()
	server := pgtest.Shared(t)
	r := rig.New(t, rig.Options{Stopped: true, Postgres: server})
	direct := r.Env["STORE_URL"]
	r.Env["HELPDESK_URL"] = server.Pooled(t, r.Env["HELPDESK_URL"], "pool_mode = transaction", "server_round_robin = 1")
	r.Env["STORE_URL"] = server.Pooled(t, direct, "pool_mode = transaction")

	output, code := r.Run("doctor")
	assert.Equal(t, 1, code)
	assert.Regexp(t, "FAIL  store: .*pooler in transaction mode.*\n +Point store.postgres at .*session mode", output)
	assert.Contains(t, output, "ok    database helpdesk")
	output, code = r.Run("serve")
	assert.Equal(t, 1, code)
	assert.Regexp(t, "pooler in transaction mode.*session mode", output)

	r.Env["STORE_URL"] = server.Pooled(t, direct, "pool_mode = session")
	output, code = r.Run("doctor")
	require.Zero(t, code, output)
	r.Start()
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=250000")
	card := thread.Wait(rig.Card, "Refund $2,500.00 on order ORD-3")
	r.Click(rig.Finance1, card, "Approve")
	r.Click(rig.Finance2, card, "Approve")
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, "250000", r.Value("SELECT sum(amount_cents) FROM refunds"))
}
