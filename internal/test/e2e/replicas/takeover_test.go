//go:build integration

package replicas

import (
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// delay keeps the next call of a method from taking effect until it is released.
func (c *cluster) delay(method string) (arrived <-chan struct{}, release func()) {
	came, hold := make(chan struct{}), make(chan struct{})
	note := sync.OnceFunc(func() { close(came) })
	c.Sim.Fail(method, slacksim.Fault{Hold: hold, Match: func(slacksim.Call) bool { note(); return true }})
	return came, func() { close(hold) }
}

func TestDeadReplicasJobIsTakenOver(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Options{})
	c.seed(1)
	posting, _ := c.delay("chat.postMessage")
	doomed := c.start()
	thread := c.via(doomed).Ask(rig.Support1, refund(0))
	receive(c, posting)
	c.start()

	died := time.Now()
	doomed.Kill()
	thread.Wait(rig.Card)
	t.Logf("from the kill to the card: %v", time.Since(died).Round(time.Millisecond))
	assert.Less(t, time.Since(died), takeover)
}

// The replica freezes inside the target's transaction, with the ledger's row and
// the facts' rows locked and the refund half written.
func TestPausedWriterBlocksNobodyAndCannotCommit(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Options{})
	c.seed(1)
	sleeper := c.start()
	thread, card := c.via(sleeper).propose(0)
	open := c.barRefunds()
	c.Click(rig.Finance1, card, "Approve")
	c.awaitBlocked(1)

	froze := time.Now()
	c.signal(sleeper, syscall.SIGSTOP)
	open()
	c.Exec(`UPDATE orders SET total_cents = 1`)
	t.Logf("an outside writer waited %v", time.Since(froze).Round(time.Millisecond))
	c.start()
	thread.Wait(rig.Card, "Refused", "Nothing was applied")
	t.Logf("from the pause to the outcome: %v", time.Since(froze).Round(time.Millisecond))
	assert.Less(t, time.Since(froze), takeover)

	c.signal(sleeper, syscall.SIGCONT)
	sleeper.Stop() // which lets its jobs run to their end
	c.quiet()
	assert.Equal(t, "0", c.refunds())
	assert.Equal(t, "0", c.Value(`SELECT count(*) FROM countersign_applied`))
	events, _ := c.auditTrail()
	assert.Equal(t, []string{"proposed", "decision", "refused"}, events[rig.RequestID(card)])
}

func TestCardPostedLateByAPausedReplicaIsSettledToo(t *testing.T) {
	t.Parallel()
	for name, fate := range map[string]syscall.Signal{"resumed": syscall.SIGCONT, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, rig.Options{})
			c.seed(1)
			posting, land := c.delay("chat.postMessage")
			sleeper := c.start()
			thread := c.via(sleeper).Ask(rig.Support1, refund(0))
			receive(c, posting)
			c.signal(sleeper, syscall.SIGSTOP)
			c.via(c.start())
			card := thread.Wait(rig.Card)

			land()
			require.Eventually(t, func() bool { return len(thread.All(rig.Card)) == 2 }, patience, glance)
			if c.signal(sleeper, fate); fate == syscall.SIGCONT {
				sleeper.Stop()
			}
			c.quiet()
			c.Click(rig.Finance1, card, "Approve")
			c.quiet()
			assert.Len(t, thread.All(rig.Card, "Applied."), 2)
			assert.Equal(t, "1", c.refunds())
		})
	}
}

func TestOldDrawingByAPausedReplicaIsRepairedAfterAnOutage(t *testing.T) {
	t.Parallel()
	server := ownPostgres(t)
	c := newCluster(t, rig.Options{Postgres: server})
	sleeper := c.start()
	thread := c.via(sleeper).Ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=250000")
	card := thread.Wait(rig.Card)
	c.quiet()
	drawing, land := c.delay("chat.update")
	c.Click(rig.Finance1, card, "Approve")
	receive(c, drawing)
	c.signal(sleeper, syscall.SIGSTOP)
	c.via(c.start()).Click(rig.Finance2, card, "Approve")
	thread.Wait(rig.Card, "Applied.")
	c.quiet()

	land()
	thread.Wait(rig.Card, "Waiting for approval")
	require.NoError(t, server.Halt(pgtest.Fast))
	c.signal(sleeper, syscall.SIGCONT)
	sleeper.WaitLog("cannot renew the leases")
	require.NoError(t, server.Resume())
	thread.Wait(rig.Card, "Applied.")
}
