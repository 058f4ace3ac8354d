package bot_test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	atNine = `  daily: {schedule: {cron: "0 9 * * *", zone: UTC}, channel: ` + rig.Channel + ", prompt: " + raise + ", actions: [set_priority]}\n"
	starts = "starts the agent"
)

// scheduled starts a bot at 08:00 on 1 March 2041, with a trigger that fires daily at nine.
func scheduled(t *testing.T, opts rig.Options) desk {
	opts.Stopped, opts.Edits = true, slices.Concat([]string{"databases:\n", "triggers:\n" + atNine + "databases:\n"}, opts.Edits)
	d := newDesk(t, opts)
	d.setClock("1 Mar 2041 08:00")
	d.Start()
	return d
}

func (d desk) setClock(utc string) {
	d.t.Helper()
	at, err := time.Parse("2 Jan 2006 15:04", utc)
	d.must(err)
	d.Clock.Advance(at.Add(time.Second).Sub(d.Clock.Now()))
}

// restartAt stops the bot, and starts it again at another time.
func (d desk) restartAt(utc string, edits ...string) {
	d.Bot.Kill()
	d.Edit(edits...)
	d.setClock(utc)
	d.Start()
}

// posted waits for a notice at the top level of the channel.
func (d desk) posted(texts ...string) *rig.Thread {
	d.t.Helper()
	root, err := d.Sim.WaitChannel(d.Context(), rig.Channel, func(m slacksim.Message) bool { return m.Root() == m.TS && rig.Is(rig.Notice, texts...)(m) })
	require.NoError(d.t, err, "waiting for a notice with %q", texts)
	return d.ThreadOf(root)
}

// fired waits for the run that was due at a time, up to its card.
func (d desk) fired(due string, texts ...string) *rig.Thread {
	d.t.Helper()
	thread := d.posted(append(texts, " "+due+" UTC, and "+starts)...)
	thread.Wait(rig.Card)
	return thread
}

func (d desk) fireAt(due string) *rig.Thread {
	d.t.Helper()
	d.setClock(due)
	return d.fired(due)
}

var dueAt = regexp.MustCompile(`was due at \w+ (.*) UTC, and ` + starts)

// firedOnly stops the bot, and expects one thread and one session for each of these times and no other.
func (d desk) firedOnly(due ...string) {
	d.t.Helper()
	assert.Len(d.t, d.Audit("triggered"), len(due))
	var posted []string
	for _, m := range d.Sim.History(rig.Channel) {
		if found := dueAt.FindStringSubmatch(m.PlainText()); found != nil {
			posted = append(posted, found[1])
		}
	}
	assert.ElementsMatch(d.t, due, posted)
}

func TestAScheduleOpensAThreadWhoseCardWaits(t *testing.T) {
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch said := newestMessage(p); {
		case said.From == "schedule:daily":
			a.Call("refund", `{"ticket_id":"TKT-1","amount_cents":100}`)
			a.Call("set_priority", `{"ticket_id":"TKT-1","priority":"high"}`)
		case said.Text == "go on":
			a.Call("refund", `{"ticket_id":"TKT-2","amount_cents":24000}`)
		default:
			a.Say("Noted.")
		}
	})
	d := scheduled(t, rig.Options{Model: model, Edits: []string{"leads: [lead1, lead2]", "leads: [lead1]"}})
	thread := d.fireAt("1 Mar 2041 09:00")
	card := thread.Wait(rig.Card, "Asked by schedule:daily", "Waiting for approval")
	assert.NotContains(t, thread.Root.PlainText(), "late")
	assert.Equal(t, raise, newestMessage(model.Prompts()[0]).Text)
	assert.Equal(t, "0", d.refunds(), "a rule would have allowed that refund, but the trigger lacks the action")

	thread.Ask(rig.Stranger, "go on")
	d.Told(rig.Stranger, "has not seen your message")
	thread.Reply(rig.Support2, "go on") // to colleagues
	d.Click(rig.Support2, card, "Approve")
	d.restartAt("1 Mar 2041 17:00")
	assert.NotEqual(t, "high", d.Priority("TKT-1"))
	d.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "Applied", "Approved by lead1")
	assert.Equal(t, "high", d.Priority("TKT-1"))

	// Whoever joins in is a requester, and has every action.
	thread.Ask(rig.Support1, "go on")
	thread.Wait(rig.Card, "Refund $240.00", "Asked by schedule:daily, support1")

	d.firedOnly("1 Mar 2041 09:00")
	assert.Equal(t, "schedule:daily", d.Audit("triggered")[0].Person)
	assert.Equal(t, []string{"schedule:daily"}, d.Audit("applied")[0].Requesters)
	assert.Len(t, d.Audit("decision"), 1)
}

func TestWhoeverDirectsASchedulesAgentCannotApprove(t *testing.T) {
	d := scheduled(t, rig.Options{})
	thread := d.fireAt("1 Mar 2041 09:00")
	thread.Ask(rig.Lead1, "set_priority ticket_id=TKT-2 priority=urgent")
	d.Click(rig.Lead1, thread.Wait(rig.Card, "TKT-2", "Waiting for approval"), "Approve")
	d.Bot.WaitLog(`"event":"decision_refused"`)
	assert.Empty(t, d.Audit("decision"))
	assert.Len(t, d.Audit("decision_refused"), 1)
}

func TestRulesSeeAScheduleAsAServiceEvenOnceItIsRenamed(t *testing.T) {
	d := scheduled(t, rig.Options{Edits: []string{"      - approve: {by: [leads], expires: 72h}",
		"      - when: requesters.all(r, r.service && r.roles == [] && r.name == \"schedule:daily\")\n        approve: {by: [finance]}\n      - deny: Only the schedule may."}})
	thread := d.fireAt("1 Mar 2041 09:00")
	card := thread.Wait(rig.Card, "Waiting for approval")
	d.reload("  daily:", "  morning:")
	d.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied", "Approved by finance1")

	d.setClock("2 Mar 2041 09:00")
	d.posted("The schedule morning").Wait(rig.Agent, "has that priority")
	d.firedOnly("1 Mar 2041 09:00", "2 Mar 2041 09:00")
	assert.Equal(t, "schedule:morning", d.Audit("triggered")[1].Person)
}

func TestASchedulesPromptIsNobodysTypedWords(t *testing.T) {
	d := scheduled(t, rig.Options{Edits: []string{"      - approve: {by: [leads], expires: 72h}",
		"      - {when: origin.ticket_id == \"typed\", allow: true}\n      - {when: '!thread.untrusted', approve: {by: [leads]}}"}})
	d.fireAt("1 Mar 2041 09:00").Wait(rig.Card, "Waiting for approval")
	d.Ask(rig.Support1, raise).Wait(rig.Agent, "was applied")
}

func TestAScheduleOwesNothingForThePast(t *testing.T) {
	d := scheduled(t, rig.Options{})
	d.reload("0 9 *", "0 7,10 *")
	d.fireAt("1 Mar 2041 10:00")

	d.reload(`  daily:`, `  #daily:`)
	d.setClock("3 Mar 2041 08:00")
	d.reload(`  #daily:`, `  daily:`)
	d.fireAt("3 Mar 2041 10:00")

	d.restartAt("5 Mar 2041 08:00", "0 7,10 *", "0 6,11 *")
	d.fireAt("5 Mar 2041 11:00")
	d.restartAt("7 Mar 2041 08:00", "  daily:", "  renamed:")
	d.fireAt("7 Mar 2041 11:00")

	// An edit that leaves the times alone leaves what was missed, too.
	d.restartAt("8 Mar 2041 08:00", "priority=high", "priority=urgent")
	d.fired("8 Mar 2041 06:00", "This run is late.").Wait(rig.Card, "urgent")
	d.firedOnly("1 Mar 2041 10:00", "3 Mar 2041 10:00", "5 Mar 2041 11:00", "7 Mar 2041 11:00", "8 Mar 2041 06:00")
}

func TestAScheduleIsSkippedDuringAPause(t *testing.T) {
	d := scheduled(t, rig.Options{})
	d.Ask(rig.Lead1, "pause all")
	d.Told(rig.Lead1, "Paused now")
	d.setClock("1 Mar 2041 09:00")
	skipped := d.posted("is skipped. Every action is paused.")
	d.restartAt("2 Mar 2041 09:00")
	d.Ask(rig.Lead1, "resume all")
	d.Told(rig.Lead1, "Nothing is paused")
	d.fireAt("3 Mar 2041 09:00")

	d.firedOnly("3 Mar 2041 09:00")
	assert.Len(t, d.Audit("trigger_refused"), 2)
	assert.Len(t, d.Sim.Thread(rig.Channel, skipped.Root.TS), 1)
	assert.Len(t, slices.DeleteFunc(d.Sim.History(rig.Channel), func(m slacksim.Message) bool { return !rig.Is(rig.Notice, "is skipped")(m) }), 1)
}

func TestPerHourBoundsASchedule(t *testing.T) {
	d := scheduled(t, rig.Options{Edits: []string{"0 9 *", "*/30 9,10 *", "[set_priority]", "[set_priority], per_hour: 1"}})
	d.setClock("1 Mar 2041 09:05")
	d.fired("1 Mar 2041 09:00")
	d.setClock("1 Mar 2041 09:30")
	d.posted("is skipped. It has reached its limit of 1 an hour.")
	d.fireAt("1 Mar 2041 10:00") // less than an hour after the late one
	d.firedOnly("1 Mar 2041 09:00", "1 Mar 2041 10:00")
}

func TestAdminsHearOfAScheduleThatCannotPost(t *testing.T) {
	const elsewhere = "C0ELSEWHERE"
	d := scheduled(t, rig.Options{
		Edits: []string{"channel: " + rig.Channel, "channel: " + elsewhere},
		Workspace: func(c *slacksim.Config) {
			c.Channels = append(c.Channels, slacksim.Channel{ID: elsewhere, Name: "elsewhere", BotAbsent: true})
		},
	})
	d.setClock("1 Mar 2041 09:00")
	for _, admin := range []string{rig.Lead1, rig.Lead2} {
		d.direct(admin, rig.Notice, "The schedule daily was due at Fri 1 Mar 2041 09:00 UTC, and did not run", "not_in_channel", "Invite it")
	}
	d.restartAt("2 Mar 2041 09:00")
	d.Bot.WaitLog(`"event":"trigger_refused"`)
	d.reload("channel: "+elsewhere, "channel: "+rig.Channel)
	d.fireAt("3 Mar 2041 09:00")

	d.firedOnly("3 Mar 2041 09:00")
	assert.Len(t, d.Audit("session_opened"), 1, "the agent did nothing unseen")
	assert.Len(t, slices.DeleteFunc(d.inbox(rig.Lead2), func(m slacksim.Message) bool { return !rig.Is(rig.Notice, "did not run")(m) }), 1)
}

func TestASchedulesCardEndsWithItsChannel(t *testing.T) {
	d := scheduled(t, rig.Options{})
	d.fireAt("1 Mar 2041 09:00").Drain(rig.Support1) // Slack shows a card before the server has recorded it
	d.must(d.Sim.RemoveBot(d.Context(), rig.Channel))
	d.Bot.WaitLog("cannot deliver a notice")
	assert.Len(t, d.Audit("undeliverable"), 1)
	assert.Zero(t, d.Sim.Calls("conversations.open"), "a schedule has no direct messages")
}
