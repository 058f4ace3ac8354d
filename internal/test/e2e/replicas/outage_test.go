//go:build integration

package replicas

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const storeAway = "503 the store is not available"

// noRetries is for tests that expect deliveries to go unanswered.
func noRetries(w *slacksim.Config) { w.Retries, w.AckTimeout = []time.Duration{}, 3*time.Second }

func overBothTransports(t *testing.T, test func(t *testing.T, socket bool)) {
	t.Run("http", func(t *testing.T) { t.Parallel(); test(t, false) })
	t.Run("socket", func(t *testing.T) { t.Parallel(); test(t, true) })
}

func TestNothingIsAcknowledgedWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	overBothTransports(t, func(t *testing.T, socket bool) {
		server := ownPostgres(t)
		c := newCluster(t, rig.Options{Postgres: server, Socket: socket, Workspace: noRetries})
		c.seed(2)
		c.Start()
		thread, card := c.propose(0)

		require.NoError(t, server.Halt(pgtest.Immediate))
		assert.Equal(t, storeAway, probe(c.Bot.URL+"/readyz"))
		assert.Equal(t, "200 ok", probe(c.Bot.URL+"/healthz"))
		require.ErrorIs(t, c.Sim.Click(c.Context(), rig.Finance1, card, "Deny"), slacksim.ErrNotAcknowledged)
		missed, err := c.Sim.Say(c.Context(), slacksim.Post{User: rig.Support1, Channel: rig.Channel, Text: c.Mention(refund(1))})
		require.ErrorIs(t, err, slacksim.ErrNotAcknowledged)

		require.NoError(t, server.Resume())
		c.awaitReadyz(c.Bot, ready)
		c.Click(rig.Finance1, card, "Approve")
		thread.Wait(rig.Card, "Applied")
		c.ThreadOf(missed).Wait(rig.Card, "Waiting for approval") // Slack never sent it again
		assert.Len(t, c.Audit("decision"), 1)
	})
}

func TestReplicasStartingTogetherShareASweepOfHistory(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Options{})
	c.start()
	reading, proceed := c.delay("conversations.history")
	c.start()
	receive(c, reading)
	for range 3 {
		c.start()
	}
	proceed()
	c.quiet()
	assert.Equal(t, 2, c.Sim.Calls("conversations.history"), "the sweep under way, and one for all that came after it began")
}
