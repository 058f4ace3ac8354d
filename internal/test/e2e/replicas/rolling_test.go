//go:build integration

package replicas

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// Every click is sent once. Those that are not a card's one approval come from
// someone without the role, so that each of them leaves an audit record too.
func TestRollingRestartDropsNoClick(t *testing.T) {
	const cards, refusedPerApproval, pace, atOnce = 60, 9, 20 * time.Millisecond, 6
	overBothTransports(t, func(t *testing.T, socket bool) {
		c := newCluster(t, rig.Options{Socket: socket})
		c.seed(cards)
		join := func() *rig.Bot { b := c.start(); c.awaitReadyz(b, ready); return b }
		if !socket {
			join = c.balance().join
		}
		replicas := []*rig.Bot{join(), join(), join()}
		var pending []slacksim.Message
		for n := range cards {
			_, card := c.propose(n)
			pending = append(pending, card)
		}

		var sent, unacknowledged atomic.Int64
		var restarted atomic.Bool
		var clicks sync.WaitGroup
		defer clicks.Wait()
		defer restarted.Store(true)
		fingers := make(chan struct{}, atOnce) // so that a slow machine gets fewer clicks, not a backlog
		clicks.Go(func() {
			for i, ticks := 0, time.Tick(pace); len(pending) > 0; i++ {
				<-ticks
				fingers <- struct{}{}
				user, card := rig.Support2, pending[0]
				if restarted.Load() || i%(refusedPerApproval+1) == 0 && len(pending) > 1 {
					user, pending = rig.Finance1, pending[1:]
				}
				sent.Add(1)
				clicks.Go(func() {
					defer func() { <-fingers }()
					if err := c.Sim.Click(t.Context(), user, card, "Approve"); err != nil {
						unacknowledged.Add(1)
						t.Log(err)
					}
				})
			}
		})
		for _, replica := range replicas {
			mark := sent.Load()
			require.Eventually(t, func() bool { return sent.Load() > mark+40 }, patience, glance)
			replica.Stop()
			join()
		}
		restarted.Store(true)
		clicks.Wait()
		c.quiet()

		t.Logf("%d clicks, %d unacknowledged", sent.Load(), unacknowledged.Load())
		events, refusals := c.auditTrail()
		recorded := 0
		for id := range events {
			assert.Equal(t, []string{"proposed", "decision", "applied"}, events[id])
			recorded += 1 + refusals[id]
		}
		assert.EqualValues(t, sent.Load(), recorded, "clicks in the audit log")
		assert.Equal(t, fmt.Sprint(cards), c.refunds())
		if !socket { // one that crosses a socket's close frame counts, but cannot be answered
			assert.Zero(t, unacknowledged.Load())
		}
	})
}
