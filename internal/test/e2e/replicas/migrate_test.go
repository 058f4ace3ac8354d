//go:build integration

package replicas

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const onBolt, onPostgres = "path: data/countersign.db", "postgres: ${STORE_URL}"

// refuse expects a command to fail with some words, and to keep the password to itself.
func (c *cluster) refuse(words string, args ...string) {
	c.t.Helper()
	output, code := c.Run(append(args, "--config", c.ConfigPath)...)
	assert.Equal(c.t, 1, code, output)
	assert.Contains(c.t, output, words)
	assert.NotContains(c.t, output, c.password())
}

func (c *cluster) password() string {
	address, err := url.Parse(c.Env["STORE_URL"])
	require.NoError(c.t, err)
	password, _ := address.User.Password()
	return password
}

func TestMigrateCarriesEverythingOver(t *testing.T) {
	t.Parallel()
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if strings.Contains(p.Last(), "please refund") {
			a.Call("refund", `{"ticket_id":"TKT-2","amount_cents":24000}`)
		} else {
			a.Say("Noted: " + p.Last())
		}
	})
	c := newCluster(t, rig.Options{Model: model, Edits: []string{onPostgres, onBolt}})
	file, target := filepath.Join(c.Dir, "data", "countersign.db"), c.Env["STORE_URL"]
	c.Start()
	thread := c.Ask(rig.Support1, "please refund the garage")
	card := thread.Wait(rig.Card)
	thread.Wait(rig.Agent, "Noted")

	c.refuse("stop the server", "store", "migrate", "--to", target)
	c.Bot.Stop()
	chain := c.succeed("audit", "export")

	c.Edit(onBolt, onPostgres)
	moved := c.succeed("store", "migrate", "--from", file)
	assert.Contains(t, moved, "Moved")
	assert.NotContains(t, moved, c.password())
	assert.Equal(t, moved, c.succeed("store", "migrate", "--from", file), "running it again is harmless")
	assert.Equal(t, chain, c.succeed("audit", "export"))

	c.Edit(onPostgres, onBolt)
	c.refuse("was moved to PostgreSQL", "serve")
	c.refuse("Put store.postgres in place of store.path", "doctor")
	c.refuse("no longer the store", "store", "backup", "--out", "stale.backup")
	c.succeed("store", "backup", "--out", "stale.backup", "--even-if-moved")
	c.Env["STORE_URL"] = pgtest.Shared(t).NewDatabase(t)
	c.refuse("already moved to another database", "store", "migrate", "--to", c.Env["STORE_URL"])
	c.Edit(onBolt, onPostgres)
	c.refuse("holds no Countersign store", "audit", "verify")
	c.Env["STORE_URL"] = target

	first, second := c.start(), c.start()
	rival := c.via(first).Ask(rig.Support2, "please refund it as well")
	rival.Wait(rig.Agent, "Noted", rig.RequestID(card))
	assert.Empty(t, rival.All(rig.Card), "the reservation holds")

	c.via(second).Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied.")
	c.quiet()
	assert.Len(t, thread.All(rig.Card), 1)
	assert.Equal(t, "1", c.refunds())
	assert.Contains(t, model.Newest().Text(), "please refund the garage")

	events, _ := c.auditTrail()
	assert.Equal(t, []string{"proposed", "decision", "applied"}, events[rig.RequestID(card)])
	assert.True(t, strings.HasPrefix(c.succeed("audit", "export"), chain))
	assert.NotContains(t, first.Log()+second.Log(), c.password())
}

func TestMigrateRefusalsLeaveTheFileInService(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Options{})
	target := c.Env["STORE_URL"]
	c.start().Kill()
	c.Edit(onPostgres, onBolt)
	c.seed(1)
	c.Start()
	thread, card := c.propose(0)
	c.Bot.Stop()

	c.refuse("not empty", "store", "migrate", "--to", target)
	c.refuse("authentication failed", "store", "migrate", "--to", strings.Replace(target, "@", "x@", 1))
	c.refuse("must be a URL", "store", "migrate", "--to", strings.Replace(target, "@", "/@", 1))
	c.refuse("does not exist", "store", "migrate", "--to", strings.Replace(target, "/test_", "/absent_", 1))
	missing := filepath.Join(c.Dir, "missing.db")
	c.refuse("missing.db", "store", "migrate", "--from", missing, "--to", target)
	_, err := os.Stat(missing)
	assert.ErrorIs(t, err, os.ErrNotExist)

	c.Start()
	c.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied.")
}
