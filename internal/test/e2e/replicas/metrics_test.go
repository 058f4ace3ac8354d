//go:build integration

package replicas

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestReplicasAgreeOnGaugesAndShareCounters(t *testing.T) {
	t.Parallel()
	const pending, applied = "countersign_pending_requests", `countersign_outcomes_total{action="refund",outcome="applied"}`
	server := ownPostgres(t)
	c := newCluster(t, rig.Options{Postgres: server})
	c.seed(2)
	first := c.start()
	thread, card := c.via(first).propose(0)
	c.propose(1)
	second := c.start()
	assert.EqualValues(t, 2, second.Metric(pending))

	c.via(second).Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied")
	c.quiet()
	assert.EqualValues(t, 1, first.Metric(pending))
	assert.EqualValues(t, 1, second.Metric(pending))
	assert.EqualValues(t, 1, first.Metric(applied)+second.Metric(applied))

	require.NoError(t, server.Halt(pgtest.Immediate))
	status, page := first.Get("/metrics")
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, page, "\ncountersign_ready 0\n")
	assert.NotContains(t, page, pending, "a zero would be a lie")
	require.NoError(t, server.Resume())
}
