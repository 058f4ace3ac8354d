package bot_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestWhatWasMissedIsCaughtUpOnce(t *testing.T) {
	t.Parallel()
	for name, gap := range map[string]struct {
		socket     bool
		begin, end func(desk)
	}{
		"downtime": {false, desk.down, func(d desk) { d.Start() }},
		"dropped socket": {
			true,
			func(d desk) { d.Sim.RefuseSockets(true); d.Sim.DropSockets() },
			func(d desk) { d.Sim.RefuseSockets(false); d.must(d.Sim.WaitForSocket(d.Context())) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{Model: newParrot(t), Socket: gap.socket, Workspace: func(c *slacksim.Config) {
				withChannel(private, slacksim.Private, rig.Support1)(c)
				withChannel("C0GROUP", slacksim.MPIM, rig.Support1, rig.Lead1)(c)
				c.PageSize = 2
			}})
			live := d.Ask(rig.Support1, "heard")
			assert.Equal(t, []string{"heard"}, answers(live))
			alert := d.missed(rig.Channel, "", rig.Lead1, "the site is down")

			gap.begin(d)
			want := []string{"heard"}
			for i := range 5 {
				want = append(want, fmt.Sprint("reply ", i))
				d.missed(rig.Channel, live.Root.TS, rig.Support1, want[i+1])
				d.missed(rig.Channel, live.Root.TS, rig.Lead1, "an aside")
				d.missed(rig.Channel, "", rig.Support1, "chatter")
			}
			opened := []slacksim.Message{
				d.missed(rig.Channel, "", rig.Support1, d.Mention("new")),
				d.missed(rig.Channel, alert.TS, rig.Support1, d.Mention("new")),
				d.missed(private, "", rig.Support1, d.Mention("new")),
				d.missed(d.Sim.DM(rig.Support1), "", rig.Support1, "new"),
				d.missed("C0GROUP", "", rig.Support1, d.Mention("new")),
			}
			gap.end(d)

			for _, m := range opened {
				d.ThreadOf(m).Wait(rig.Agent, "re: new")
				d.must(d.Sim.Redeliver(d.Context(), m))
				assert.Equal(t, []string{"new"}, answers(d.ThreadOf(m)))
			}
			assert.Equal(t, want, answers(live))
			assert.Len(t, d.Audit("session_opened"), 1+len(opened))
		})
	}
}

func TestCatchingUpKeepsToItsWindowAndFindsOldThreads(t *testing.T) {
	var ahead atomic.Int64
	d := newDesk(t, rig.Options{
		Model: newParrot(t), Socket: true, Edits: []string{"slack:\n", "slack:\n  catch_up: 0.000001s\n"},
		Workspace: func(c *slacksim.Config) {
			c.PageSize, c.Now = 100, func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
		},
	})
	old := d.Ask(rig.Support1, "heard")
	old.Wait(rig.Agent)
	d.down()
	d.missed(rig.Channel, old.Root.TS, rig.Support1, "too old")
	for range 250 {
		d.missed(rig.Channel, "", rig.Lead1, "chatter")
	}
	tooOld := d.missed(rig.Channel, "", rig.Support1, d.Mention("too old"))
	ahead.Store(int64(time.Hour)) // so short a window holds only what is stamped ahead
	d.missed(rig.Channel, old.Root.TS, rig.Support1, "in time")

	d.Start()
	old.Wait(rig.Agent, "re: in time")
	assert.Equal(t, []string{"heard", "in time"}, answers(old))
	assert.Empty(t, answers(d.ThreadOf(tooOld)))
}

func TestNothingFromBeforeTheFirstStartIsAnswered(t *testing.T) {
	d := newDesk(t, rig.Options{Model: newParrot(t), Stopped: true})
	before := d.missed(rig.Channel, "", rig.Support1, d.Mention("for another bot"))
	d.Start()
	d.down()
	after := d.missed(rig.Channel, "", rig.Support1, d.Mention("for this one"))
	d.Start()
	d.ThreadOf(after).Wait(rig.Agent)
	assert.Empty(t, answers(d.ThreadOf(before)))
}

func TestLiveThreadsAreCaughtUpWithoutTheScopeToListChannels(t *testing.T) {
	d := newDesk(t, rig.Options{Workspace: func(c *slacksim.Config) {
		c.Scopes = []string{"chat:write", "app_mentions:read", "channels:history", "users:read"}
	}})
	thread := d.Ask(rig.Support1, "hello")
	d.down()
	d.missed(rig.Channel, thread.Root.TS, rig.Support1, raise)
	d.Start()
	thread.Wait(rig.Card)
}

func TestAConversationThatCannotBeReadHidesNoOther(t *testing.T) {
	d := newDesk(t, rig.Options{})
	d.down()
	m := d.missed(d.Sim.DM(rig.Support1), "", rig.Support1, "hello")
	d.Sim.Fail("conversations.history", slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool { return c.Channel == rig.Channel }})
	d.Start()
	d.ThreadOf(m).Wait(rig.Agent)
}

func TestARequestOutlivesAnyGap(t *testing.T) {
	t.Parallel()
	for name, gap := range map[string]func(desk){
		"restart": func(d desk) { d.Restart() },
		"refresh": func(d desk) { d.Sim.RefreshSockets() },
		"dropped socket": func(d desk) {
			d.Sim.RefuseSockets(true)
			d.Sim.DropSockets()
			d.Bot.WaitLog("cannot connect to Slack")
			d.Clock.Advance(time.Minute)
			d.Sim.RefuseSockets(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{Socket: true})
			thread, card := d.pending(rig.Channel, raise)
			gap(d)
			d.must(d.Sim.WaitForSocket(d.Context()))
			d.Click(rig.Lead1, card, "Approve")
			thread.Wait(rig.Agent, "was applied")
			assert.Len(t, thread.All(rig.Card), 1)
			assert.Equal(t, "high", d.Priority("TKT-1"))
		})
	}
}

func TestAClickInFlightSurvivesASocketRefresh(t *testing.T) {
	d := newDesk(t, rig.Options{Socket: true})
	thread, card := d.pending(rig.Channel, raise)
	hold, lookups := make(chan struct{}), d.Sim.Calls("users.info")
	d.Sim.Fail("users.info", slacksim.Fault{Hold: hold})
	clicked := make(chan error, 1)
	go func() { clicked <- d.Sim.Click(t.Context(), rig.Lead1, card, "Approve") }()
	d.must(d.Sim.WaitCalls(d.Context(), "users.info", lookups+1))

	d.Sim.RefreshSockets()
	d.must(d.Sim.WaitForSocket(d.Context()))
	close(hold)
	d.must(<-clicked)
	thread.Wait(rig.Card, "Applied")
}
