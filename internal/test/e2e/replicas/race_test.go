//go:build integration

package replicas

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// outsideRefund is another program's refund of a whole order, if none of it has been.
const outsideRefund = `UPDATE orders SET refunded_cents = total_cents WHERE id = $1 AND refunded_cents = 0`

func (c *cluster) begin() *sql.Tx {
	tx, err := c.DB.BeginTx(c.Context(), nil)
	require.NoError(c.t, err)
	return tx
}

// barRefunds halts each write at its first statement, which comes after its checks.
func (c *cluster) barRefunds() (open func()) {
	tx := c.begin()
	_, err := tx.Exec(`LOCK TABLE refunds IN SHARE MODE`)
	require.NoError(c.t, err)
	return func() { require.NoError(c.t, tx.Rollback()) }
}

func (c *cluster) awaitBlocked(sessions int) {
	c.t.Helper()
	require.Eventually(c.t, func() bool {
		var n int
		err := c.DB.QueryRow(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&n)
		return err == nil && n == sessions
	}, patience, glance)
}

func (c *cluster) refunded(n int) string {
	return c.Value(`SELECT refunded_cents FROM orders WHERE id = '` + order(n) + `'`)
}

func TestOutsideWriterComesFirst(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Options{})
	c.seed(3)
	c.Start()
	for n, race := range []struct {
		statement      string
		end            func(*sql.Tx) error
		card, refunded string
	}{
		{outsideRefund, (*sql.Tx).Commit, "Refused. Nothing was applied", "90000"},
		{`UPDATE orders SET refunded_cents = 5 WHERE id = $1`, (*sql.Tx).Commit, "Stale. Nothing was applied", "5"},
		{outsideRefund, (*sql.Tx).Rollback, "Applied.", "24000"},
	} {
		thread, card := c.propose(n)
		tx := c.begin()
		_, err := tx.Exec(race.statement, order(n))
		require.NoError(t, err)
		c.Click(rig.Finance1, card, "Approve")
		c.awaitBlocked(1)
		require.NoError(t, race.end(tx))
		thread.Wait(rig.Card, race.card)
		assert.Equal(t, race.refunded, c.refunded(n))
	}
	assert.Equal(t, "1", c.refunds())
	assert.Equal(t, "1", c.Value(`SELECT count(*) FROM countersign_applied`))
}

func TestOutsideWriterComesSecond(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Options{})
	c.seed(1)
	c.Start()
	thread, card := c.propose(0)
	open := c.barRefunds()
	c.Click(rig.Finance1, card, "Approve")
	c.awaitBlocked(1)

	// The order has not been written yet, so only the fact's lock can hold this up.
	done := make(chan error)
	go func() { _, err := c.DB.Exec(outsideRefund, order(0)); done <- err }()
	c.awaitBlocked(2)
	open()
	require.NoError(t, receive(c, done))
	thread.Wait(rig.Card, "Applied.")
	assert.Equal(t, "24000", c.refunded(0))
	assert.Equal(t, "1", c.refunds())
}

func TestOutsideWritersRaceFreely(t *testing.T) {
	t.Parallel()
	const races = 40
	c := newCluster(t, rig.Options{})
	c.seed(races)
	c.Sim.SetEventsURL(c.start().EventsURL(), c.start().EventsURL())
	var threads []*rig.Thread
	var racing sync.WaitGroup
	for n := range races {
		thread, card := c.propose(n)
		threads = append(threads, thread)
		racing.Go(func() {
			assert.NoError(t, c.Sim.Click(t.Context(), rig.Finance1, card, "Approve"))
			_, err := c.DB.Exec(outsideRefund+` AND (SELECT pg_sleep($2)) IS NOT NULL`, order(n), rand.Float64()/20)
			assert.NoError(t, err)
		})
	}
	racing.Wait()
	c.quiet()

	won := 0
	for n, thread := range threads {
		if len(thread.All(rig.Card, "Applied.")) == 1 {
			won++
			assert.Equal(t, "24000", c.refunded(n))
		} else {
			assert.Len(t, thread.All(rig.Card, "Refused. Nothing was applied"), 1)
			assert.Equal(t, "90000", c.refunded(n))
		}
	}
	t.Logf("the bot won %d of %d", won, races)
	assert.Equal(t, fmt.Sprint(won), c.refunds())
}

func TestUnlockableFact(t *testing.T) {
	t.Parallel()
	const fact = "      load:\n        sql:\n          db: helpdesk\n          query: SELECT count(*) AS tickets FROM tickets"
	c := newCluster(t, rig.Options{Edits: []string{
		"      order:\n", fact + " WHERE true\n      order:\n",
		"    rules:\n      - allow: true\n", "    facts:\n" + fact + "\n    rules:\n      - allow: true\n",
	}})
	c.seed(1)
	c.Start()
	thread := c.Ask(rig.Support1, refund(0))
	thread.Wait(rig.Agent, "refused", "fact load", "cannot be locked", "for_update: false")
	assert.Empty(t, thread.All(rig.Card))

	answer := c.Ask(rig.Support1, "get_ticket ticket_id=TKT-1").Wait(rig.Agent)
	assert.Contains(t, answer.PlainText(), "Box arrived crushed", "a read locks nothing")

	c.Edit(" WHERE true\n", " WHERE true\n          for_update: false\n")
	thread, card := c.propose(0)
	c.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied.")
}
