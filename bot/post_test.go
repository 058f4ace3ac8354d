package bot_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAThreadKeepsItsOrderThroughFailuresAndHoldsUpNoOther(t *testing.T) {
	d := newDesk(t, rig.Options{Model: newParrot(t)})
	thread := d.Ask(rig.Support1, "one")
	thread.Wait(rig.Agent)
	lift := d.Sim.Fail(postMessage, slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool { return c.ThreadTS == thread.Root.TS }})
	for _, text := range []string{"two", "three", "four"} {
		thread.Reply(rig.Support1, text)
	}
	d.Ask(rig.Support2, "elsewhere").Wait(rig.Agent)
	lift()
	assert.Equal(t, []string{"one", "two", "three", "four"}, answers(thread))
}

func TestRetryAfterIsHonouredAndCardsGoAheadOfChatter(t *testing.T) {
	d := newDesk(t, rig.Options{})
	const retryAfter = 2 * time.Second
	var (
		mu    sync.Mutex
		kinds []string
		times []time.Time
	)
	d.Sim.Fail(postMessage, slacksim.Fault{RetryAfter: retryAfter, Match: func(c slacksim.Call) bool {
		mu.Lock()
		defer mu.Unlock()
		kinds, times = append(kinds, c.EventType()), append(times, time.Now())
		return true
	}})
	d.Ask(rig.Support1, "hello")
	d.Bot.WaitLog("rate limited by Slack")
	const chatter = 10
	for range chatter - 1 {
		d.Ask(rig.Support1, "hello")
	}
	thread := d.Ask(rig.Support1, raise)
	d.must(d.Sim.WaitCalls(d.Context(), "conversations.info", 1)) // the card is on its way
	mu.Lock()
	ahead := len(kinds)
	mu.Unlock()
	thread.Wait(rig.Card)

	mu.Lock()
	defer mu.Unlock()
	assert.GreaterOrEqual(t, times[1].Sub(times[0]), retryAfter)
	assert.LessOrEqual(t, slices.Index(kinds, rig.Card), ahead+1, "at most the post that was already at the gate went first")
	assert.Less(t, len(kinds), chatter)
}

func TestAFailedOrUncertainPostIsMadeExactlyOnce(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]slacksim.Fault{
		"error":           {Times: 2},
		"bad gateway":     {Status: http.StatusBadGateway},
		"token replaced":  {Error: "token_expired"},
		"moving to Grid":  {Error: "org_login_required"},
		"hang-up":         {Hangup: true},
		"landed, error":   {Landed: true},
		"landed, hang-up": {Landed: true, Hangup: true},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{Workspace: func(c *slacksim.Config) { c.PageSize = 1 }})
			d.hurry()
			for _, kind := range []string{rig.Card, rig.Notice, rig.Agent} {
				fault.Match = ofKind(kind)
				d.Sim.Fail(postMessage, fault)
			}
			thread := d.Ask(rig.Support1, raise)
			thread.Reply(rig.Support1, "status")
			d.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
			thread.Wait(rig.Agent, "was applied")
			require.Len(t, thread.All(rig.Card), 1)
			assert.Len(t, thread.All(rig.Card, "Applied"), 1)
			assert.Len(t, thread.All(rig.Notice), 1)
			assert.Len(t, thread.All(rig.Agent), 1)
		})
	}
}

func TestACrashBetweenPostAndCommitDoublesNothing(t *testing.T) {
	t.Parallel()
	for kind, command := range map[string]string{rig.Card: raise, rig.Agent: "hello", rig.Notice: "refund ticket_id=TKT-1 amount_cents=1"} {
		t.Run(kind, func(t *testing.T) {
			d := newDesk(t, rig.Options{})
			d.Sim.Fail(postMessage, slacksim.Fault{Landed: true, Hold: make(chan struct{}), Match: ofKind(kind)})
			thread := d.Ask(rig.Support1, command)
			posted := thread.Wait(kind)
			d.Restart()
			thread.Drain(rig.Support1)
			assert.Len(t, thread.All(kind, posted.PlainText()), 1)
		})
	}
}

func TestACardIsNotDoubledWhenItsCommitFails(t *testing.T) {
	var failing atomic.Bool
	d := newDesk(t, rig.Options{AroundCommit: func(commit func() error) error {
		if failing.Swap(false) {
			return errors.New("the disk is full")
		}
		return commit()
	}})
	hold := make(chan struct{})
	d.Sim.Fail(postMessage, slacksim.Fault{Landed: true, Hold: hold})
	thread := d.Ask(rig.Support1, raise)
	thread.Wait(rig.Card)
	failing.Store(true)
	close(hold)
	d.Bot.WaitLog("the disk is full")
	thread.Drain(rig.Support1)
	assert.Len(t, thread.All(rig.Card), 1)
}

func TestAnotherAuthorsCopyOfOurMetadataIsNotBelieved(t *testing.T) {
	d := newDesk(t, rig.Options{})
	hold, tags := make(chan struct{}), make(chan string, 2)
	d.Sim.Fail(postMessage, slacksim.Fault{Error: "internal_error", Hold: hold, Match: func(c slacksim.Call) bool {
		if c.EventType() == rig.Card {
			tags <- c.Params.Get("metadata")
		}
		return true
	}})
	thread := d.Ask(rig.Support1, raise)
	forged := slacksim.Post{Via: slacksim.ViaBot, User: "U0OTHERBOT", Channel: rig.Channel, Thread: thread.Root.TS, Text: "a card"}
	d.must(json.Unmarshal([]byte(<-tags), &forged.Metadata))
	d.Say(forged)
	close(hold)
	assert.Equal(t, d.Sim.Config().BotUserID, thread.Wait(rig.Card, "Waiting for approval").User)
}

func TestANewChannelIDKeepsSessionsAndCards(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	for i, from := range []string{rig.Channel, "C0NEW1"} {
		d.must(d.Sim.ChangeChannelID(d.Context(), from, fmt.Sprint("C0NEW", i+1)))
	}
	thread.Reply(rig.Support1, "get_ticket ticket_id=TKT-2")
	thread.Wait(rig.Agent, "Wrong part delivered")
	d.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "Applied")
	assert.Len(t, d.Audit("session_opened"), 1)
}

func TestWhatCrossesAChangeOfChannelIDIsNotLost(t *testing.T) {
	d := newDesk(t, rig.Options{})
	hold := make(chan struct{})
	d.Sim.Fail(postMessage, slacksim.Fault{Times: 2, Hold: hold})
	asked, greeted := d.Ask(rig.Support1, raise), d.Ask(rig.Support1, "hello")
	d.must(d.Sim.WaitCalls(d.Context(), postMessage, 2))

	d.Sim.SetEventsURL()
	d.unheard(d.Sim.ChangeChannelID(d.Context(), rig.Channel, "C0NEW"))
	d.Sim.SetEventsURL(d.Bot.EventsURL())
	early := d.askIn("C0NEW", rig.Support1, "hello")
	close(hold)
	d.Bot.WaitLog("channel_not_found")
	d.must(d.Sim.DeliverEvent(d.Context(), d.wrap(`{"type":"channel_id_changed","old_channel_id":"`+rig.Channel+`","new_channel_id":"C0NEW"}`)))

	asked.Wait(rig.Card, "Waiting for approval")
	greeted.Wait(rig.Agent)
	early.Reply(rig.Support1, largeRefund)
	early.Wait(rig.Card)
}
