//go:build integration

package replicas

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestReplicasShareAStrangersRate(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Options{})
	bots := []*rig.Bot{c.start(), c.start()}
	const messages = 2 * strangers.PerAccount
	for i := range messages {
		thread := c.via(bots[i%2]).Ask(rig.Stranger, "let me in")
		require.NoError(t, c.via(bots[1-i%2]).Sim.Redeliver(c.Context(), thread.Root))
	}
	c.quiet()
	assert.Len(t, c.Sim.Ephemerals(rig.Stranger), strangers.PerAccount)
	assert.Len(t, c.Audit("message_refused"), messages)
}
