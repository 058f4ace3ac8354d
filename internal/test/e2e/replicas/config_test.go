//go:build integration

package replicas

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const outdated = "503 this replica's configuration is outdated"

func (c *cluster) copyConfig(name string) (path string) {
	text, err := os.ReadFile(c.ConfigPath)
	require.NoError(c.t, err)
	path = filepath.Join(c.Dir, name)
	require.NoError(c.t, os.WriteFile(path, text, 0o600))
	return path
}

func TestOutdatedReplicaDoesNotDecide(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Options{})
	c.seed(1)
	lagging := c.copyConfig("lagging.yaml")
	old, current := c.startOn(lagging), c.start()
	thread, card := c.via(old).propose(0)

	c.Edit("finance: [finance1, finance2]", "finance: [finance2]")
	c.awaitReadyz(old, outdated)
	c.via(old).Click(rig.Finance1, card, "Approve")
	c.Told(rig.Finance1, "do not hold a role")

	old.Kill()
	old = c.startOn(lagging)
	assert.Equal(t, outdated, probe(old.URL+"/readyz"))
	assert.Equal(t, ready, probe(current.URL+"/readyz"), "a restart rolls nothing back")

	// Alone, it stores clicks and leaves them undecided.
	c.quiet()
	current.Kill()
	c.via(old).Click(rig.Finance1, card, "Approve")
	c.via(old).Click(rig.Finance2, card, "Approve")
	events, refusals := c.auditTrail()
	id := rig.RequestID(card)
	require.Equal(t, []string{"proposed", "rejudged"}, events[id])
	require.Equal(t, 1, refusals[id])

	c.copyConfig("lagging.yaml")
	c.awaitReadyz(old, ready)
	thread.Wait(rig.Card, "Applied. Approved by finance2.")
	events, refusals = c.auditTrail()
	assert.Equal(t, []string{"proposed", "rejudged", "decision", "applied"}, events[id])
	assert.Equal(t, 2, refusals[id])
}
