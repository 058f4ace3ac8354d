package bot_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

const (
	ephemeral = "chat.postEphemeral"
	shared    = "C0SHARED"
)

var noCatchUp = []string{"slack:\n", "slack:\n  catch_up: 0\n"}

// useUpRate has user turned away in full as often as they can be.
func (d desk) useUpRate(user string) {
	d.t.Helper()
	told := d.Sim.Calls(ephemeral)
	for range strangers.PerAccount {
		d.Ask(user, "let me in")
	}
	d.Told(user, "I will not answer you again")
	d.must(d.Sim.WaitCalls(d.Context(), ephemeral, told+strangers.PerAccount))
	d.until(func() bool { return len(d.Sim.Ephemerals(user)) == strangers.PerAccount })
}

// storedAtRest is [rig.Rig.Stored] once no delivery or private notice is left to a job.
func (d desk) storedAtRest() []byte {
	for {
		var overdue time.Duration
		d.Inspect(func(tx *store.Tx) { overdue = tx.Overdue("bot.deferred") + tx.Overdue("bot.whisper") })
		if overdue == 0 {
			return d.Stored()
		}
		d.Start()
		d.must(d.Sim.OpenApp(d.Context(), rig.Lead1, "home")) // which gives the jobs a moment
	}
}

func TestPastTheRateAStrangerCostsAFewBytesAndNoCall(t *testing.T) {
	d := newDesk(t, rig.Options{Edits: noCatchUp, Workspace: func(c *slacksim.Config) {
		c.Channels = append(c.Channels, slacksim.Channel{ID: shared, Name: "shared", Shared: true})
	}})
	thread, card := d.pending(rig.Channel, raise)
	id, words := rig.RequestID(card), strings.Repeat("unwanted ", 100)
	d.useUpRate(rig.Stranger)

	say := func(channel, root, text string) func() {
		return func() {
			m, err := d.Sim.Say(d.Context(), slacksim.Post{User: rig.Stranger, Channel: channel, Thread: root, Text: text, Files: []slacksim.File{{Name: "a.txt"}}})
			d.must(err)
			d.must(d.Sim.Redeliver(d.Context(), m))
		}
	}
	command := func(line string) func() {
		return func() { d.must(d.Sim.Command(d.Context(), rig.Stranger, rig.Channel, "/countersign "+line)) }
	}
	const times = 4
	var presses int
	ways := []struct {
		name, event string
		bytes       int
		send        func()
	}{
		{"new thread", "message_refused", 400, say(shared, "", d.Mention(words))},
		{"reply", "message_refused", 400, say(rig.Channel, thread.Root.TS, d.Mention(words))},
		{"direct message", "message_refused", 400, say(d.Sim.DM(rig.Stranger), "", words)},
		{"help", "message_refused", 400, say(rig.Channel, "", d.Mention("help"))},
		{"struck control", "message_refused", 400, say(rig.Channel, "", d.Mention("~deny "+id+" "+words+"x~"))},
		{"stop button", "message_refused", 400, func() {
			presses++
			d.retry(fmt.Sprintf(`{"type":"agent_session_stopped","channel":%q,"thread_ts":%q,"user":%q,"event_ts":"%d.%06d"}`,
				rig.Channel, thread.Root.TS, rig.Stranger, time.Now().Unix(), presses))
		}},
		{"typed approval", "decision_refused", 700, say(rig.Channel, "", d.Mention("approve "+id+" "+words))},
		{"typed pause", "order_refused", 400, say(rig.Channel, "", d.Mention("pause all"))},
		{"button", "decision_refused", 700, func() { d.Click(rig.Stranger, card, "Deny") }},
		{"button with a form", "decision_refused", 700, func() { d.Click(rig.Stranger, card, "Deny with reason…") }},
		{"slash denial", "decision_refused", 700, command("deny " + id + " " + words)},
		{"slash list", "", 150, command("list")},
	}
	calls := func() (n int) {
		for _, method := range []string{ephemeral, postMessage, replies, "files.info", "views.open", "conversations.open", "agents.sessions.setStatus", "assistant.threads.setStatus"} {
			n += d.Sim.Calls(method)
		}
		return n
	}
	d.submitDenial(rig.Stranger, card, words)
	d.Ask(rig.Stranger, words) // the first also opens the session that they all share
	stored, before, told := d.storedAtRest(), calls(), len(d.Sim.Ephemerals(rig.Stranger))
	audited := map[string]int{"message_refused": strangers.PerAccount + 1, "decision_refused": 1}
	for _, way := range ways {
		d.Start()
		lookups := d.Sim.Calls("users.info")
		for range times {
			way.send()
		}
		now := d.storedAtRest()
		each := (len(now) - len(stored)) / times
		t.Logf("%s: %d bytes", way.name, each)
		assert.Less(t, each, way.bytes, way.name)
		assert.LessOrEqual(t, d.Sim.Calls("users.info")-lookups, 2, "%s: a message comes as two events, which may both ask", way.name)
		assert.Equal(t, before, calls(), way.name)
		stored, audited[way.event] = now, audited[way.event]+times
	}
	assert.NotContains(t, string(stored), "unwanted")
	assert.Len(t, d.Sim.Ephemerals(rig.Stranger), told)
	for _, record := range d.AuditLog() {
		if record.Account == rig.Stranger {
			audited[record.Event]--
			assert.True(t, record.Event != "message_refused" || record.Session != "", "each belongs to a session")
		}
	}
	delete(audited, "")
	assert.Equal(t, map[string]int{"message_refused": 0, "decision_refused": 0, "order_refused": 0}, audited, "each is audited once")
}

func TestACrowdOfStrangersSharesOneRateAndSilencesNoColleague(t *testing.T) {
	const crowd = strangers.Unlisted + 20
	d := newDesk(t, rig.Options{Workspace: func(c *slacksim.Config) {
		for i := range crowd {
			c.Users = append(c.Users, slacksim.User{ID: fmt.Sprint("U0CROWD", i)})
		}
	}})
	var all sync.WaitGroup
	for first := range 10 {
		all.Go(func() {
			for i := first; i < crowd; i += 10 {
				_, err := d.Sim.Say(d.Context(), slacksim.Post{User: fmt.Sprint("U0CROWD", i), Channel: rig.Channel, Text: d.Mention("unwanted")})
				assert.NoError(t, err)
			}
		})
	}
	all.Wait()
	d.Ask(rig.Finance1, "hello")
	d.Told(rig.Finance1, "need the role support")
	assert.Contains(t, d.Slash(rig.Stranger, "link").PlainText(), "Linking", "the way into the directory stays open")
	d.must(d.Sim.WaitCalls(d.Context(), ephemeral, strangers.Unlisted+1))

	assert.Equal(t, strangers.Unlisted, strings.Count(string(d.Stored()), "unwanted"))
	assert.Equal(t, strangers.Unlisted+1, d.Sim.Calls(ephemeral))
}

func TestPastTheRateStandingAndANoCountAtOnce(t *testing.T) {
	d := newDesk(t, rig.Options{Edits: []string{"{by: [leads], expires: 72h}", "{by: [finance]}"}})
	var threads []*rig.Thread
	var cards []slacksim.Message
	for range 3 {
		thread, card := d.pending(rig.Channel, raise)
		threads, cards = append(threads, thread), append(cards, card)
	}
	d.useUpRate(rig.Finance1) // a decider with no standing in any session
	d.Click(rig.Finance1, cards[0], "Deny")
	threads[1].Ask(rig.Finance1, "deny "+rig.RequestID(cards[1]))
	d.Slash(rig.Finance1, "deny "+rig.RequestID(cards[2]))
	for _, thread := range threads {
		thread.Wait(rig.Card, "Denied by finance1")
	}

	d.useUpRate(rig.Stranger)
	refused := d.Ask(rig.Stranger, "get_ticket refused")
	d.reload("people:\n", "people:\n  newcomer: {slack: "+rig.Stranger+"}\n", "support: [", "support: [newcomer, ")
	d.must(d.Sim.Redeliver(d.Context(), refused.Root))
	refused.Drain(rig.Stranger)
	d.must(d.Sim.Redeliver(d.Context(), refused.Root))
	refused.Drain(rig.Stranger)
	assert.Empty(t, refused.All(rig.Agent, "refused"), "what was refused stays refused")
}

func TestTheRateStartsAfreshAfterAnHour(t *testing.T) {
	d := newDesk(t, rig.Options{})
	d.useUpRate(rig.Stranger)
	d.Clock.Advance(strangers.Period - 10*time.Minute)
	d.Ask(rig.Stranger, "too soon")
	d.Clock.Advance(10 * time.Minute)
	d.Ask(rig.Stranger, "in time")
	d.until(func() bool { return len(d.Sim.Ephemerals(rig.Stranger)) > strangers.PerAccount })
	stored := string(d.Stored())
	assert.NotContains(t, stored, "too soon")
	assert.Contains(t, stored, "in time")
}

func TestWhatWasRefusedPastTheRateIsNotQuotedToTheAgentLater(t *testing.T) {
	model := newParrot(t)
	d := newDesk(t, rig.Options{Model: model})
	d.useUpRate(rig.Finance1)
	thread := d.Say(slacksim.Post{User: rig.Finance1, Channel: d.Sim.DM(rig.Finance1), Text: "unwanted"})
	d.reload("support: [", "support: [finance1, ")
	thread.Reply(rig.Finance1, "now I may")
	thread.Wait(rig.Agent, "re: now I may")
	require.NotContains(t, model.Newest().Text(), "unwanted")
}

func TestRetentionTakesWhatWasRefusedPastTheRateAndItStaysRefused(t *testing.T) {
	d := newDesk(t, rig.Options{Edits: append([]string{"\ndatabases:", "\nretention: {transcripts: 2d}\ndatabases:"}, noCatchUp...)})
	d.useUpRate(rig.Stranger)
	refused := d.Ask(rig.Stranger, "again")
	d.Ask(rig.Stranger, "and again")
	d.Bot.Stop()
	d.Clock.Advance(3 * 24 * time.Hour)
	d.Start()
	d.Bot.WaitLog("deleted old records")
	d.must(d.Sim.Redeliver(d.Context(), refused.Root))
	assert.NotContains(t, string(d.Stored()), `"message":"`+refused.Root.TS)
	assert.Len(t, d.Audit("message_refused"), strangers.PerAccount+2)
}

func TestRetentionOfWhatWasRefusedHidesNoOtherThreadsMessages(t *testing.T) {
	model := newParrot(t)
	d := newDesk(t, rig.Options{Model: model, Edits: append([]string{"\ndatabases:", "\nretention: {transcripts: 2d}\ndatabases:"}, noCatchUp...)})
	old := d.Say(slacksim.Post{User: rig.Lead1, Channel: rig.Channel, Text: "the printer is on fire"})
	d.useUpRate(rig.Finance1)
	refused := d.Say(slacksim.Post{User: rig.Finance1, Channel: d.Sim.DM(rig.Finance1), Text: "unwanted"})
	d.Bot.Stop()
	d.Clock.Advance(3 * 24 * time.Hour)
	d.Start()
	d.Bot.WaitLog("deleted old records")

	old.Ask(rig.Support1, "look into this")
	old.Wait(rig.Agent, "re: ")
	assert.Contains(t, model.Newest().Text(), "the printer is on fire")

	d.reload("support: [", "support: [finance1, ")
	refused.Reply(rig.Finance1, "now I may")
	refused.Wait(rig.Agent, "re: now I may")
	assert.NotContains(t, model.Newest().Text(), "unwanted")
}
