package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// withGrants lets a lead grant further changes of one ticket's priority.
var withGrants = []string{"{by: [leads], expires: 72h}", "{by: [leads], expires: 72h, grant: {resource: args.ticket_id, for: 30m, times: 3}}"}

// slash runs a command and waits for a new private answer that has all of texts.
func (d desk) slash(user, line string, texts ...string) slacksim.Message {
	d.t.Helper()
	before := d.Sim.Ephemerals(user)
	d.must(d.Sim.Command(d.Context(), user, rig.Channel, "/countersign "+line))
	answer := d.Answer(user, before, texts...)
	assert.Empty(d.t, append(answer.Pings, answer.Unfurls...))
	return answer
}

func TestSlashCommandListsShowsAndDecides(t *testing.T) {
	onBothTransports(t, func(t *testing.T, d desk) {
		thread, card := d.pending(rig.Channel, raise+` note="&lt;!channel&gt; see example.com"`)
		id := rig.RequestID(card)

		list := d.slash(rig.Lead1, "", "Waiting for you", "Change the priority of TKT-1", id, "support1")
		assert.Subset(t, []string{"Review", "Open the thread ↗"}, list.Buttons())
		d.slash(rig.Support1, "list", "Nothing is waiting", "You asked for", id)
		assert.NotContains(t, d.slash(rig.Finance1, "").PlainText(), id)
		assert.NotContains(t, d.slash(rig.Stranger, "", rig.Stranger).PlainText(), "Waiting")

		shown := d.slash(rig.Lead1, "show "+strings.ToLower(id[20:]), "Now: low", "<!channel> see example.com", "unverified")
		assert.Equal(t, []string{"Review"}, shown.Buttons())
		assert.Equal(t, d.slash(rig.Finance1, "show 0123456789").PlainText(), d.slash(rig.Finance1, "show "+id, "No request").PlainText())
		d.Click(rig.Lead1, list, "Review")
		d.modal(rig.Lead1, id)

		d.slash(rig.Support1, "approve "+id, "nobody may decide their own")
		d.slash(rig.Stranger, "approve "+id, "not in Countersign's directory")
		d.slash(rig.Lead1, "ask "+id+" why?", "gone to the agent")
		d.slash(rig.Lead1, "APPROVE `"+id+"` a &lt; b", "is recorded")
		thread.Wait(rig.Card, "Applied", "a < b")
		d.slash(rig.Lead1, "", "Recent outcomes", "Applied")
		assert.Len(t, d.Sim.History(rig.Channel), 1, "no answer is public")
		for _, record := range append(d.Audit("decision"), d.Audit("decision_refused")...) {
			assert.Equal(t, "slash", record.Route)
		}
	})
}

func TestSlashCommandSaysHowItGoes(t *testing.T) {
	d := newDesk(t, rig.Options{})
	d.slash(rig.Stranger, "help", "/countersign approve ID [reason]", "/countersign pause all|ACTION")
	d.slash(rig.Lead1, "&lt;!here&gt;", "There is no command /countersign <!here>", "/countersign show ID")
	for line, usage := range map[string]string{"approve": "approve ID", "ask 0123456": "ask ID question", "pause": "pause all|ACTION", "show a b": "show ID", "grants all": "grants"} {
		d.slash(rig.Lead1, line, "Nothing was done. Write the command like this: /countersign "+usage)
	}
	d.slash(rig.Lead1, "deny "+strings.Repeat("9", 3000), "There is no request with that ID")
	d.slash(rig.Lead1, "pause "+strings.Repeat("x", 3000), "There is no action")
}

func TestSlashCommandDeliveredTwiceCountsOnce(t *testing.T) {
	onBothTransports(t, func(t *testing.T, d desk) {
		_, card := d.pending(rig.Channel, raise)
		d.must(d.Sim.CommandTwice(d.Context(), rig.Lead1, rig.Channel, "/countersign ask "+rig.RequestID(card)+" why?"))
		d.Told(rig.Lead1, "handled already")
		assert.Len(t, d.Audit("decision"), 1)
	})
}

func TestSlashCommandIsAcknowledgedOnlyOnceStored(t *testing.T) {
	var fault failingStore
	d := newDesk(t, rig.Options{AroundCommit: fault.around})
	fault.Store(true)
	d.unheard(d.Sim.Command(d.Context(), rig.Lead1, rig.Channel, "/countersign pause all"))
	assert.Empty(t, d.Sim.Ephemerals(rig.Lead1))
	fault.Store(false)
	assert.NotContains(t, d.slash(rig.Lead1, "").PlainText(), "Paused")
}

func TestSlashCommandThatIsPutOffAnswersLater(t *testing.T) {
	const elsewhere = "C0ELSEWHERE"
	d := newDesk(t, rig.Options{Workspace: func(c *slacksim.Config) {
		c.Channels = append(c.Channels, slacksim.Channel{ID: elsewhere, Kind: slacksim.Private, BotAbsent: true})
	}})
	d.Sim.Fail("users.info", slacksim.Fault{Error: "internal_error"})
	d.must(d.Sim.Command(d.Context(), rig.Stranger, elsewhere, "/countersign"))
	assert.Equal(t, elsewhere, d.Told(rig.Stranger, "send your admin").Channel)
	assert.Equal(t, 1, d.Sim.Calls("response_url"))

	d.Sim.Fail("users.info", slacksim.Fault{Error: "internal_error"})
	d.Sim.Fail("response_url", slacksim.Fault{Status: 404})
	d.must(d.Sim.Command(d.Context(), rig.Stranger, elsewhere, "/countersign resume all"))
	d.direct(rig.Stranger, rig.Notice, "its answer could not be shown")
}

func TestSlashCommandVetsItsSenderAfresh(t *testing.T) {
	d := newDesk(t, rig.Options{
		Edits:     []string{"leads: [lead1, lead2]", "leads: [lead1, group:S0LEADS]"},
		Workspace: func(c *slacksim.Config) { c.Groups = []slacksim.Group{{ID: "S0LEADS", Members: []string{rig.Lead2}}} },
	})
	_, card := d.pending(rig.Channel, raise)
	d.slash(rig.Lead2, "", rig.RequestID(card))
	d.Sim.SetEventsURL() // the bot never hears of the change
	d.unheard(d.Sim.SetGroupMembers(d.Context(), "S0LEADS"))
	d.Sim.SetEventsURL(d.Bot.EventsURL())
	d.slash(rig.Lead2, "approve "+rig.RequestID(card), "do not hold a role")
}

func TestSlashCommandOfAnotherWorkspaceIsRefused(t *testing.T) {
	d := newDesk(t, rig.Options{Socket: true, Workspace: func(c *slacksim.Config) { c.AckTimeout = 200 * time.Millisecond }})
	foreign := fmt.Appendf(nil, `{"command":"/countersign","text":"pause all","team_id":"T0OTHER","user_id":%q}`, rig.Lead1)
	d.unheard(d.Sim.DeliverEnvelope(d.Context(), "slash_commands", foreign))
	d.Bot.WaitLog("another app or workspace")
	assert.Empty(t, d.Audit("paused"))
}

func TestSlashCommandShowsALongRequestWhole(t *testing.T) {
	d := newDesk(t, rig.Options{Socket: true, Edits: []string{"maxLength: 8000", "maxLength: 30000"}})
	_, card := d.pending(rig.Channel, raise+" note="+strings.Repeat("é", 7000))
	d.slash(rig.Lead1, "show "+rig.RequestID(card), "part 1 of")
	d.until(func() bool { parts := d.Sim.Ephemerals(rig.Lead1); return len(parts[len(parts)-1].Buttons()) > 0 })
	var all string
	for _, part := range d.Sim.Ephemerals(rig.Lead1) {
		all += part.PlainText()
	}
	assert.Equal(t, 7000, strings.Count(all, "é"))

	_, card = d.pending(rig.Channel, raise+" note="+strings.Repeat("z", 25000))
	d.Click(rig.Lead2, d.slash(rig.Lead2, "show "+rig.RequestID(card), "too long to show here"), "Review")
	assert.Equal(t, 25000, strings.Count(d.modal(rig.Lead2).PlainText(), "z"))
}

func TestSlashCommandGrantsRevokesAndCancels(t *testing.T) {
	d := newDesk(t, rig.Options{Edits: withGrants})
	thread, card := d.pending(rig.Channel, raise)
	id := rig.RequestID(card)
	d.slash(rig.Lead1, "grant "+id, "is recorded")
	thread.Wait(rig.Card, "Applied")
	d.slash(rig.Lead2, "grants", "set_priority", "TKT-1", "3 of 3 uses left")
	d.slash(rig.Finance1, "grants", "There are none")
	d.slash(rig.Lead2, "revoke "+id, "is revoked")

	thread.Reply(rig.Support1, "set_priority ticket_id=TKT-1 priority=medium")
	d.slash(rig.Support1, "cancel "+rig.RequestID(thread.Wait(rig.Card, "Waiting", "medium"))+" my mistake", "is recorded")
	thread.Wait(rig.Card, "Cancelled by support1", "my mistake")
}

func TestAdminsHearOfEveryPause(t *testing.T) {
	d := newDesk(t, rig.Options{})
	d.slash(rig.Support1, "pause all", "Only an admin")
	d.slash(rig.Lead1, "pause refund fraud &lt;!channel&gt;", "Paused now: refund")
	d.slash(rig.Lead1, "pause refund", "changes nothing")
	d.slash(rig.Support1, "", "Paused", "refund", "by lead1", "fraud <!channel>")
	d.Ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=100").Wait(rig.Agent, "paused")
	d.Ask(rig.Lead2, "resume refund")
	for _, admin := range []string{rig.Lead1, rig.Lead2} {
		d.direct(admin, rig.Notice, "lead1 paused refund", "fraud <!channel>")
		d.direct(admin, rig.Notice, "lead2 resumed refund", "Nothing is paused")
		assert.Len(t, d.Sim.History(d.Sim.DM(admin)), 2)
	}
	assert.Empty(t, d.Sim.History(d.Sim.DM(rig.Support1)))
}
