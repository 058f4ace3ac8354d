package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const longThreadTarget = 1.5

func BenchmarkOrigins(b *testing.B) {
	for b.Loop() {
		fmt.Print(measureOrigins(b, 10_000, 300, 10*time.Millisecond))
	}
}

func TestASmallRunOfOriginsDoesItsWork(t *testing.T) {
	assert.Contains(t, measureOrigins(t, 3, 2, 0).String(), "A proposal after 3 messages")
}

// measureOrigins times proposals whose rule denies them only if it finds both of their values typed.
// One of those has several words, which costs the most.
func measureOrigins(t testing.TB, messages, times int, pause time.Duration) *table {
	const denial = "Both were typed."
	d := newDriverWith(t, 1, rig.Options{Binary: !*inProcess, Edits: []string{
		"- when: facts.ticket == null", `- {when: 'origin.ticket_id == "typed" && origin.note == "typed"', deny: ` + denial + "}\n      - when: facts.ticket == null",
	}})
	var said int
	// The stand-in would read the whole thread to wait for a message in it, so this counts posts.
	say := func(thread, format string) (root string, took time.Duration) {
		said++
		start := time.Now()
		m, err := d.Sim.Say(t.Context(), slacksim.Post{User: rig.Support1, Channel: rig.Channel, Thread: thread, Text: d.Mention(fmt.Sprintf(format, said))})
		require.NoError(t, err)
		require.NoError(t, d.Sim.WaitCalls(t.Context(), "chat.postMessage", said))
		return m.Root(), time.Since(start)
	}
	const (
		chat     = "the customer at shop%d@example.com asks again about parcel P-%[1]d and invoice 9%[1]d"
		proposal = `set_priority ticket_id=TKT-%d priority=high note="asks again about parcel P-%[1]d"`
	)
	var long string
	for range messages {
		long, _ = say(long, chat)
	}
	var inNew, inLong samples
	for range times { // in turns, so that both meet the same disk
		fresh, _ := say("", chat)
		time.Sleep(pause)
		_, took := say(fresh, proposal)
		inNew = append(inNew, took)
		time.Sleep(pause)
		_, took = say(long, proposal)
		inLong = append(inLong, took)
	}
	refusals := d.Audit("proposal_refused")
	require.Len(t, refusals, 2*times)
	for _, r := range refusals {
		require.Equal(t, denial, r.Reason)
	}
	figures, fresh, old := &table{}, inNew.percentile(50), inLong.percentile(50)
	figures.figure("A proposal in a new thread, median", ms(fresh))
	figures.under(fmt.Sprintf("A proposal after %d messages, median", messages), old, time.Duration(longThreadTarget*float64(fresh)))
	return figures
}
