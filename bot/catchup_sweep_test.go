package bot_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	history  = "conversations.history"
	replies  = "conversations.replies"
	caughtUp = `"msg":"caught up"`
)

func channelNumber(i int) string { return fmt.Sprintf("C%07d", i) }
func directNumber(i int) string  { return fmt.Sprintf("D%07d", i) }

// newWideDesk has so many channels, [rig.Channel] among them, and twice as many DMs.
func newWideDesk(t *testing.T, channels int) desk {
	d := newDesk(t, rig.Options{Stopped: true, Workspace: func(c *slacksim.Config) {
		c.PageSize = 200
		for i := 1; i < channels; i++ {
			withChannel(channelNumber(i), slacksim.Public)(c)
		}
		for i := range 2 * channels {
			withChannel(directNumber(i), slacksim.IM, rig.Support1)(c)
		}
	}})
	for range 201 { // more than a page, all from before the first start
		d.missed(channelNumber(1), "", rig.Lead1, "chatter")
	}
	d.Start()
	return d
}

// watchHistory returns a function that lists the conversations read from now on, in order.
func (d desk) watchHistory() func() []string {
	var mu sync.Mutex
	var read []string
	d.Sim.Fail(history, slacksim.Fault{Match: func(c slacksim.Call) bool {
		mu.Lock()
		defer mu.Unlock()
		read = append(read, c.Channel)
		return false
	}})
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(read)
	}
}

func inChannel(ids ...string) func(slacksim.Call) bool {
	return func(c slacksim.Call) bool { return slices.Contains(ids, c.Channel) }
}

func distinct(list []string) int { return len(slices.Compact(slices.Sorted(slices.Values(list)))) }

func TestASweepBeginsWithWhatWasUsedLastAndReadsEachConversationOnce(t *testing.T) {
	d := newWideDesk(t, sweptChannels)
	used := []string{directNumber(2*sweptChannels - 1), channelNumber(sweptChannels - 1), directNumber(7)}
	for _, channel := range slices.Backward(used) {
		d.askIn(channel, rig.Support1, "hello").Wait(rig.Agent)
	}
	d.down()
	missed := d.missed(used[0], "", rig.Support1, raise)
	read, broken := d.watchHistory(), channelNumber(sweptChannels/2)
	d.Sim.Fail(history, slacksim.Fault{Status: http.StatusInternalServerError, Match: inChannel(broken)})
	d.Start()
	d.ThreadOf(missed).Wait(rig.Card)
	d.Bot.WaitLog(caughtUp)
	d.must(d.Sim.WaitCalls(d.Context(), history, 3*sweptChannels+1))
	d.Bot.Stop()

	assert.Equal(t, used, read()[:len(used)])
	assert.Equal(t, 3*sweptChannels, distinct(read()))
	assert.Len(t, read(), 3*sweptChannels+1, "one more for the call that failed")
}

func TestASweepGoesOnAfterARestartAndCoversThatGapToo(t *testing.T) {
	const channels, done = 10, 12
	d := newWideDesk(t, channels)
	d.down()
	read, cutAt := d.watchHistory(), directNumber(2)
	lift := d.Sim.Fail(history, slacksim.Fault{Hold: make(chan struct{}), Match: inChannel(cutAt)})
	early := d.missed(directNumber(2*channels-1), "", rig.Support1, raise)
	d.Start()
	d.must(d.Sim.WaitCalls(d.Context(), history, done+1))
	d.down()
	lift()
	late := d.missed(rig.Channel, "", rig.Support1, d.Mention(raise))
	d.Start()
	d.Bot.WaitLog(caughtUp)
	d.ThreadOf(early).Wait(rig.Card)
	d.ThreadOf(late).Wait(rig.Card)

	after := read()[done+1:]
	require.Len(t, after, 3*channels+2, "the two steps that came before the new plan, and then each once")
	assert.Equal(t, []string{cutAt, directNumber(3), directNumber(4), rig.Channel, directNumber(5), channelNumber(1)}, after[:6],
		"what was left takes turns with what is read again")
}

func TestWhatKeepsFailingHoldsUpNeitherItsSweepNorTheNext(t *testing.T) {
	d := newWideDesk(t, 4)
	stuck := d.Ask(rig.Support1, "hello")
	stuck.Wait(rig.Agent)
	thread, card := d.pending(rig.Channel, raise)
	d.down()
	lifts := []func(){
		d.Sim.Fail(history, slacksim.Fault{Times: slacksim.Always, Match: inChannel(channelNumber(1), channelNumber(2))}),
		d.Sim.Fail(replies, slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool { return c.Params.Get("ts") == stuck.Root.TS }}),
		d.Sim.Fail("users.conversations", slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool { return c.Params.Get("types") == "im" }}),
	}
	waiting := []slacksim.Message{
		d.missed(channelNumber(1), "", rig.Support1, d.Mention("get_ticket waited")),
		d.missed(rig.Channel, stuck.Root.TS, rig.Support1, "get_ticket waited"),
		d.missed(directNumber(3), "", rig.Support1, "get_ticket waited"),
	}
	d.missed(rig.Channel, thread.Root.TS, rig.Lead1, d.Mention("deny "+rig.RequestID(card)))
	d.Start()
	thread.Wait(rig.Card, "Denied by lead1")
	d.Bot.WaitLog(caughtUp)

	d.down()
	next := d.missed(channelNumber(3), "", rig.Support1, d.Mention(raise))
	d.Start()
	d.ThreadOf(next).Wait(rig.Card)
	d.Bot.WaitLog(caughtUp)

	for _, lift := range lifts {
		lift()
	}
	d.hurry()
	for _, m := range waiting {
		d.ThreadOf(m).Wait(rig.Agent, "waited")
	}
	for _, m := range waiting {
		d.ThreadOf(m).Drain(rig.Support1)
		assert.Len(t, d.ThreadOf(m).All(rig.Agent, "waited"), 1)
	}
}

func TestADecidersDirectMessagesAreReadEarlyWhileTheyHaveACard(t *testing.T) {
	d := newWideDesk(t, 4)
	thread, _ := d.pending(directNumber(0), raise) // no decider can see it there
	card := d.direct(rig.Lead1, rig.Card)
	d.direct(rig.Lead2, rig.Card)
	d.down()
	d.missed(card.Channel, "", rig.Lead1, "deny "+rig.RequestID(card))
	read := d.watchHistory()
	d.Start()
	thread.Wait(rig.Card, "Denied by lead1")
	assert.Less(t, distinct(read()[:slices.Index(read(), card.Channel)]), 3, "at most the thread's and the other decider's came first")
}

func TestASweepWaitsForSlackWhileEverythingFails(t *testing.T) {
	const channels = 20
	d := newWideDesk(t, channels)
	d.down()
	last := d.missed(directNumber(2*channels-1), "", rig.Support1, raise)
	read := d.watchHistory()
	lift := d.Sim.Fail(history, slacksim.Fault{Status: http.StatusInternalServerError, Times: slacksim.Always})
	d.Start()
	d.Bot.WaitLog(`"msg":"job will be retried","kind":"bot.sweep"`)
	assert.Less(t, distinct(read()), channels, "it does not use up the plan")
	lift()
	d.hurry()
	d.ThreadOf(last).Wait(rig.Card)
}
