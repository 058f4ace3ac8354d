//go:build integration

package replicas

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAnyReplicaTakesAnyStep(t *testing.T) {
	t.Parallel()
	c := newCluster(t, rig.Options{})
	first := c.start()
	thread := c.via(first).Ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=250000")
	card := thread.Wait(rig.Card, "@finance1 and @finance2")
	c.quiet()
	first.Kill()

	second, third := c.start(), c.start()
	require.NoError(t, c.via(second).Sim.Redeliver(c.Context(), thread.Root))
	c.via(second).Click(rig.Finance1, card, "Approve")
	c.via(third).Click(rig.Finance1, card, "Approve")
	c.Told(rig.Finance1, "already approved")
	c.via(third).Click(rig.Finance2, card, "Approve")
	thread.Wait(rig.Card, "Applied", "finance1", "finance2")
	c.quiet()
	assert.Len(t, thread.All(rig.Card), 1)
	assert.Len(t, thread.All(rig.Agent), 1)
	assert.Equal(t, "1", c.refunds())
}

func TestOneThreadIsAnsweredInOrder(t *testing.T) {
	t.Parallel()
	overBothTransports(t, func(t *testing.T, socket bool) {
		const messages = 30
		c := newCluster(t, rig.Options{Socket: socket})
		c.seed(messages)
		var urls []string
		for range 3 {
			c.awaitReadyz(c.start(), ready)
			urls = append(urls, c.Bot.EventsURL())
		}
		if !socket {
			c.Sim.SetEventsURL(urls...) // they take turns, as sockets do
		}
		thread := c.Ask(rig.Support1, "get_ticket ticket_id="+ticket(0))
		for n := 1; n < messages; n++ {
			thread.Reply(rig.Support1, "get_ticket ticket_id="+ticket(n))
		}
		c.quiet()

		answers := thread.All(rig.Agent)
		require.Len(t, answers, messages)
		for n, answer := range answers {
			assert.Contains(t, answer.PlainText(), ticket(n))
		}
	})
}

func TestStopReachesATurnOnAnotherReplica(t *testing.T) {
	t.Parallel()
	thinking, interrupted := make(chan struct{}), make(chan struct{})
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if strings.Contains(p.Last(), "are you there?") {
			a.Say("Heard you.")
			return
		}
		close(thinking)
		<-a.Context.Done()
		close(interrupted)
	})
	c := newCluster(t, rig.Options{Model: model})
	thread := c.via(c.start()).Ask(rig.Support1, "take your time")
	receive(c, thinking)

	c.via(c.start())
	thread.Reply(rig.Support1, "stop")
	receive(c, interrupted)
	thread.Wait(rig.Notice, "stopped the agent")
	thread.Reply(rig.Support1, "are you there?")
	thread.Wait(rig.Agent, "Heard")
	assert.Len(t, model.Prompts(), 2)
}

func receive[T any](c *cluster, from <-chan T) (v T) {
	c.t.Helper()
	select {
	case v = <-from:
	case <-c.Context().Done():
		require.FailNow(c.t, "nothing came")
	}
	return v
}
