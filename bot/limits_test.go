package bot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

const (
	openDirect = "conversations.open"
	byDirect   = "send_to: [direct_messages]"
)

// withManyLeads sends each change of priority to 25 leads, and returns their accounts.
func withManyLeads() (rig.Options, []string) {
	leads, people, names := []string{rig.Lead1, rig.Lead2}, "", ""
	for i := range 23 {
		leads = append(leads, fmt.Sprintf("U0MORE%02d", i))
		people += fmt.Sprintf("  more%02d: {slack: U0MORE%02[1]d}\n", i)
		names += fmt.Sprintf(", more%02d", i)
	}
	opts := ruled(byDirect, "people:\n", "people:\n"+people, "leads: [lead1, lead2", "leads: [lead1, lead2"+names)
	opts.Workspace = func(c *slacksim.Config) {
		c.NoEcho = true
		for _, id := range leads[2:] {
			c.Users = append(c.Users, slacksim.User{ID: id, Name: strings.ToLower(id)})
		}
	}
	return opts, leads
}

// copiedTo makes n requests, and returns their threads once each of leads has every copy.
func (d desk) copiedTo(leads []string, n int) (threads []*rig.Thread) {
	for i := range n {
		d.Exec(fmt.Sprintf("INSERT INTO tickets (id, subject, description, priority) VALUES ('TKT-%d', 'One of many', '', 'low')", 100+i))
		threads = append(threads, d.Ask(rig.Support1, fmt.Sprintf("set_priority ticket_id=TKT-%d priority=high", 100+i)))
	}
	for i := range n {
		for _, lead := range leads {
			d.direct(lead, rig.Card, fmt.Sprint("TKT-", 100+i))
		}
	}
	return threads
}

// refuseEdits answers each edit with a 429 until it is lifted.
func (d desk) refuseEdits() (lift func()) {
	return d.Sim.Fail(updateMessage, slacksim.Fault{RetryAfter: time.Second, Times: slacksim.Always})
}

func TestAnApprovalTakesFourCalls(t *testing.T) {
	d := newDesk(t, rig.Options{})
	var counted map[string]int
	callsSince := func() map[string]int {
		calls, now := map[string]int{}, d.Sim.AllCalls()
		for method, n := range now {
			// The sign that the agent is working shows only on a slow machine, and nothing waits for it.
			if n > counted[method] && !strings.HasSuffix(method, ".setStatus") && !strings.HasPrefix(method, "reactions.") {
				calls[method] = n - counted[method]
			}
		}
		counted = now
		return calls
	}
	// The first card has the sender, the channel and its members looked up.
	d.pending(rig.Channel, "set_priority ticket_id=TKT-2 priority=high")
	d.must(d.Sim.WaitCalls(d.Context(), "conversations.members", 1))
	callsSince()

	thread := d.Ask(rig.Support1, raise)
	card := thread.Wait(rig.Card)
	assert.Equal(t, map[string]int{postMessage: 1}, callsSince())
	d.Click(rig.Lead2, card, "Approve")
	thread.Wait(rig.Agent, "was applied")
	// On a slow machine, the write can take long enough for the card to show that it is under way.
	edits := thread.Wait(rig.Card, "Applied").Updates
	assert.Equal(t, map[string]int{"users.info": 1, updateMessage: edits, postMessage: 1}, callsSince())
	assert.LessOrEqual(t, edits, 2)
}

func TestRedrawsThatWaitMergeAndHoldUpNoNewCard(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, largeRefund)
	lift := d.refuseEdits()
	d.Click(rig.Finance1, card, "Approve")
	d.must(d.Sim.WaitCalls(d.Context(), updateMessage, 1))
	d.Click(rig.Finance2, card, "Approve")
	thread.Wait(rig.Agent, "was applied")
	thread.Reply(rig.Support1, raise)
	thread.Wait(rig.Card, "TKT-1", "Waiting")

	d.Restart()
	lift()
	assert.Equal(t, 1, thread.Wait(rig.Card, "Applied").Updates)
	assert.Empty(t, thread.All(rig.Notice))
}

func TestTheLastEditOfAnAnswerWaitsOutsideItsThread(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	draft := p.stream(thread, "First words. ", "First words")
	lift := p.refuseEdits()
	p.pieces <- "THE-END"
	close(p.pieces)
	thread.Reply(rig.Support1, "next")
	thread.Wait(rig.Agent, "re: next")
	lift()
	assert.Equal(t, draft.TS, p.await(thread, finished).TS)
	assert.Len(t, thread.All(rig.Agent), 2)
}

func TestAnAnswerIsPostedAgainIfItsDraftGoesWhileItsLastEditWaits(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	draft := p.stream(thread, "First words. ", "First words")
	lift := p.refuseEdits()
	p.pieces <- "THE-END"
	close(p.pieces)
	thread.Reply(rig.Support1, "next")
	thread.Wait(rig.Agent, "re: next")
	p.must(p.Sim.Delete(p.Context(), draft))
	lift()
	assert.Contains(t, p.await(thread, finished).PlainText(), "First words")
}

func TestACopyThatIsBehindIsRedrawnWhenItIsPressed(t *testing.T) {
	opts, leads := withManyLeads()
	d := newDesk(t, opts)
	d.Sim.Fail(postMessage, slacksim.Fault{RetryAfter: time.Second}) // so the bot knows that there are limits
	threads := d.copiedTo(leads, 2)
	assert.Equal(t, len(leads), d.Sim.Calls(openDirect))
	for _, thread := range threads {
		d.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
		thread.Wait(rig.Card, "Applied")
	}
	// Copies stop at 26 edits in a minute.
	last := slices.MaxFunc(leads, strings.Compare)
	behind := d.direct(last, rig.Card, "TKT-101")
	require.Contains(t, behind.Buttons(), "Approve")
	d.Click(last, behind, "Approve")
	assert.Equal(t, behind.TS, d.direct(last, rig.Card, "TKT-101", "Applied").TS)
	assert.Less(t, d.Sim.Calls(updateMessage), 40)
}

type directChannel struct {
	Account string `json:"account"`
	Channel string `json:"channel"`
}

func (c directChannel) Key() string      { return c.Account }
func (c directChannel) Lock() store.Lock { return store.Lock("bot/direct/" + c.Account) }

func TestDirectMessagesAreOpenedOnceAndAgainIfTheRecordIsWrong(t *testing.T) {
	d := newDesk(t, ruled(byDirect))
	d.pending(rig.Channel, raise)
	d.direct(rig.Lead1, rig.Card)
	d.direct(rig.Lead2, rig.Card)
	spoil := func(account string) {
		wrong := directChannel{account, "D0ANOTHERAPP"}
		d.Tamper(wrong.Lock(), func(tx *store.Tx) { store.Table[directChannel]("bot.direct_channels").Put(tx, wrong) })
		d.Start()
	}
	spoil(rig.Lead2)
	d.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=urgent")
	d.direct(rig.Lead1, rig.Card, "urgent")
	d.direct(rig.Lead2, rig.Card, "urgent")
	assert.Equal(t, 3, d.Sim.Calls(openDirect))

	spoil(rig.Lead2) // a notice takes another path than a card
	d.Slash(rig.Lead1, "pause all")
	d.direct(rig.Lead2, rig.Notice, "paused")
	assert.Equal(t, 4, d.Sim.Calls(openDirect))
}
