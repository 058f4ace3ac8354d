package e2e

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const countRefunds = "SELECT count(*) FROM refunds"

func TestSmallRefundAppliesAtOnceAndOnlyOnce(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=4501")
	thread.Wait(rig.Agent, "refused", "more than what is left of the order")
	require.Equal(t, "0", r.Value(countRefunds))

	thread.Reply(rig.Support1, "refund ticket_id=TKT-1 amount_cents=1500")
	thread.Wait(rig.Notice, "Applied", "Refund $15.00 on order ORD-1")
	assert.Equal(t, "1500", r.Value("SELECT refunded_cents FROM orders WHERE id = 'ORD-1'"))

	thread.Reply(rig.Support1, "refund ticket_id=TKT-1 amount_cents=1500")
	thread.Wait(rig.Agent, "refunded already")
	assert.Equal(t, "1", r.Value(countRefunds))
	assert.Empty(t, thread.All(rig.Card))
}

func TestLargeRefundNeedsTwoPeople(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=250000")
	card := thread.Wait(rig.Card, "Refund $2,500.00 on order ORD-3", "Sample Hotel", "Needs @finance1 and @finance2")

	r.Click(rig.Finance1, card, "Approve")
	r.Click(rig.Finance1, card, "Approve")
	r.Told(rig.Finance1, "already approved")
	thread.Wait(rig.Card, "1 of 2 so far")
	require.Equal(t, "0", r.Value(countRefunds))

	r.Click(rig.Finance2, card, "Approve")
	thread.Wait(rig.Card, "Applied", "finance1", "finance2")
	assert.Equal(t, "250000", r.Value("SELECT sum(amount_cents) FROM refunds"))
}

func TestTwentySimultaneousClicksRefundOnce(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	card := thread.Wait(rig.Card)

	var clicks sync.WaitGroup
	for i := range 20 {
		clicks.Go(func() {
			assert.NoError(t, r.Sim.Click(r.Context(), []string{rig.Finance1, rig.Finance2}[i%2], card, "Approve"))
		})
	}
	clicks.Wait()
	thread.Wait(rig.Card, "Applied")
	require.NoError(t, r.Sim.WaitCalls(r.Context(), "chat.postEphemeral", 19))
	assert.Equal(t, "1", r.Value(countRefunds))
	assert.Len(t, r.Audit("decision"), 1)
	assert.Len(t, r.Audit("decision_refused"), 19)
}

func TestRacingThreadsRefundOnce(t *testing.T) {
	for name, cents := range map[string]int{"allowed": 100, "gated": 24000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, rig.Options{Binary: true})
			roots := make([]slacksim.Message, 8)
			var asking sync.WaitGroup
			for i := range roots {
				asking.Go(func() {
					var err error
					text := r.Mention(fmt.Sprintf("refund ticket_id=TKT-2 amount_cents=%d", cents-i))
					roots[i], err = r.Sim.Say(r.Context(), slacksim.Post{User: rig.Support1, Channel: rig.Channel, Text: text})
					assert.NoError(t, err)
				})
			}
			asking.Wait()

			applied := 0
			for _, root := range roots {
				thread := r.ThreadOf(root)
				thread.Drain(rig.Support1)
				for _, card := range thread.All(rig.Card) {
					r.Click(rig.Finance1, card, "Approve")
					thread.Wait(rig.Agent, "was applied")
				}
				applied += len(thread.All(rig.Agent, "was applied"))
			}
			assert.Equal(t, 1, applied)
			assert.Equal(t, "1", r.Value(countRefunds))
			assert.Len(t, r.Audit("proposal_refused"), len(roots)-1)
		})
	}
}
