package bot_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestTwinsRetriesEditsAndEchoesCauseNoSecondTurn(t *testing.T) {
	t.Parallel()
	for name, socket := range map[string]bool{"http": false, "socket": true} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{Model: newParrot(t), Socket: socket})
			thread := d.Ask(rig.Support1, "one")
			thread.Wait(rig.Agent, "re: one") // which Slack reports as a change to the root
			reply := thread.Reply(rig.Support1, "two")
			aside := thread.Reply(rig.Lead1, "between ourselves")

			for _, m := range []slacksim.Message{thread.Root, reply} {
				d.must(d.Sim.Redeliver(d.Context(), m))
			}
			for _, m := range []slacksim.Message{thread.Root, reply, aside} {
				_, err := d.Sim.Edit(d.Context(), m, d.Mention("edited"))
				d.must(err)
			}
			d.must(d.Sim.Delete(d.Context(), reply))
			assert.Equal(t, []string{"one", "two"}, answers(thread))
			assert.Len(t, d.Audit("session_opened"), 1)
		})
	}
}

func TestAnEventThatComesOnlyAsARetryIsHandled(t *testing.T) {
	onBothTransports(t, func(_ *testing.T, d desk) {
		m := d.missed(rig.Channel, "", rig.Support1, d.Mention(raise))
		d.must(d.Sim.Redeliver(d.Context(), m))
		d.ThreadOf(m).Wait(rig.Card)
	})
}

func TestAReplyThatOvertakesItsMentionIsAnswered(t *testing.T) {
	t.Parallel()
	for name, late := range map[string]func(desk, slacksim.Message){
		"reordered": func(d desk, m slacksim.Message) { d.must(d.Sim.DeliverEvent(d.Context(), d.wrap(eventOf(m, "")))) },
		"retried after a restart": func(d desk, m slacksim.Message) {
			d.Sim.Fail("users.conversations", slacksim.Fault{Error: "missing_scope", Times: slacksim.Always})
			d.Restart()
			d.must(d.Sim.WaitCalls(d.Context(), "users.conversations", 4))
			d.must(d.Sim.Redeliver(d.Context(), m))
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{Model: newParrot(t)})
			thread := d.ThreadOf(d.missed(rig.Channel, "", rig.Support1, d.Mention("one")))
			thread.Reply(rig.Support1, "two")
			late(d, thread.Root)
			thread.Wait(rig.Agent, "re: two")
			assert.Equal(t, []string{"one", "two"}, answers(thread))
		})
	}
}

func TestAMentionThatIsPutOffIsAnsweredWithTheRepliesItMissed(t *testing.T) {
	d := newDesk(t, rig.Options{
		Model: newParrot(t), Edits: []string{"slack: U0SUPPORT1, ", ""},
		Workspace: func(c *slacksim.Config) { c.Users[0].Email = "support1@example.com" }, Stopped: true,
	})
	d.Sim.Fail("users.lookupByEmail", slacksim.Fault{Error: "users_not_found", Times: slacksim.Always})
	lift := d.Sim.Fail("users.info", slacksim.Fault{Times: slacksim.Always})
	d.Start()

	// Half of a surrogate pair, which a stricter decoder would refuse to store.
	thread := d.ThreadOf(d.missed(rig.Channel, "", rig.Support1, d.Mention("one")))
	d.must(d.Sim.DeliverEvent(d.Context(), d.wrap(eventOf(thread.Root, `,"preview":"\ud83d"`))))
	d.Bot.WaitLog("delivery put off")
	d.missed(rig.Channel, thread.Root.TS, rig.Support1, "two")
	lift()
	thread.Wait(rig.Agent, "re: two")
	assert.Equal(t, []string{"one", "two"}, answers(thread))
}

func TestUnknownEventsBlocksAndFieldsCostNoMessage(t *testing.T) {
	onBothTransports(t, func(_ *testing.T, d desk) {
		for _, event := range []string{`{"type":"hologram_shared","channel":{"id":7},"user":[1]}`, `{"type":"message","subtype":"hologram"}`} {
			d.must(d.Sim.DeliverEvent(d.Context(), d.wrap(event)))
		}
		m := d.missed(rig.Channel, "", rig.Support1, d.Mention(raise))
		wrapper := d.wrap(eventOf(m, `,"mood":{"a":[1]},"files":"none","metadata":3,"latest_reply":{},
			"blocks":[{"type":"hologram","text":7,"elements":{"a":1}},{"type":"actions","elements":[{"type":"dial"}]}],
			"attachments":[{"text":[],"blocks":[{"type":"table","rows":[[{"type":"sparkline"},null],7]}]}]`))
		d.must(d.Sim.DeliverEvent(d.Context(), bytes.Replace(wrapper, []byte("{"), []byte(`{"authorizations":{},`), 1)))
		d.ThreadOf(m).Wait(rig.Card)
	})
}

func TestADeliveryForAnotherAppOrWorkspaceIsRefused(t *testing.T) {
	t.Parallel()
	for name, socket := range map[string]bool{"http": false, "socket": true} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{Socket: socket})
			thread, card := d.pending(rig.Channel, raise)
			event := d.wrap(eventOf(d.missed(rig.Channel, thread.Root.TS, rig.Support1, d.Mention(largeRefund)), ""))
			cfg, refusals := d.Sim.Config(), make(chan error, 5)
			for _, ours := range []string{cfg.AppID, cfg.TeamID} {
				foreign := func(payload []byte) []byte { return bytes.ReplaceAll(payload, []byte(ours), []byte("X0OTHER")) }
				go func() { refusals <- d.Sim.DeliverEvent(t.Context(), foreign(event)) }()
				go func() { refusals <- d.Sim.DeliverInteraction(t.Context(), foreign(d.approval(rig.Lead1, card))) }()
			}
			theirs := bytes.Replace(event, []byte("{"), []byte(`{"authorizations":[{"team_id":"T0OTHER"}],`), 1)
			go func() { refusals <- d.Sim.DeliverEvent(t.Context(), theirs) }()

			// A socket's only way to refuse is silence, so it is the log that is waited for.
			require.Eventually(t, func() bool { return strings.Count(d.Bot.Log(), "for another app or workspace") == cap(refusals) }, patience, poll)
			thread.Drain(rig.Support1)
			d.Sim.DropSockets()
			for range cap(refusals) {
				d.unheard(<-refusals)
			}
			assert.Len(t, thread.All(rig.Card), 1)
			assert.Empty(t, d.Audit("decision"))
		})
	}
}

func TestBotsWorkflowsAndAppsAreNotPeople(t *testing.T) {
	model := newParrot(t)
	d := newDesk(t, rig.Options{Model: model})
	thread := d.Ask(rig.Support1, "one")
	for _, post := range []slacksim.Post{
		{Via: slacksim.ViaUserToken, User: rig.Support1}, {Via: slacksim.ViaBot, User: rig.Lead1},
		{Via: slacksim.ViaWebhook, Username: "support1"}, {Via: slacksim.ViaWorkflow},
		{User: "USLACKBOT"}, {User: rig.Support1, Subtype: "channel_topic"},
	} {
		for _, root := range []string{"", thread.Root.TS} {
			post.Channel, post.Thread, post.Text = rig.Channel, root, d.Mention("your turn")
			d.Say(post)
		}
	}
	assert.Equal(t, []string{"one"}, answers(thread))
	assert.Len(t, d.Audit("session_opened"), 1)
	assert.Zero(t, d.Sim.Calls("chat.postEphemeral"), "even a refusal could start a loop between two bots")
}

func TestAThreadIsOneSessionWhoseOwnerNeedsNoMention(t *testing.T) {
	d := newDesk(t, rig.Options{Model: newParrot(t)})
	thread := d.Ask(rig.Support1, "one")
	thread.Wait(rig.Agent)
	thread.Reply(rig.Support1, "a &lt; b, see <https://example.com/a|this> in <#C1|ops>")
	thread.Reply(rig.Support1, "<@"+rig.Lead1+"> what do you think?")
	thread.Reply(rig.Lead1, "no idea")
	thread.Ask(rig.Lead1, "three")
	for _, subtype := range []string{"thread_broadcast", "me_message"} {
		d.Say(slacksim.Post{User: rig.Support1, Channel: rig.Channel, Thread: thread.Root.TS, Subtype: subtype, Text: subtype})
	}
	assert.Equal(t, []string{"one", "a < b, see this (https://example.com/a) in #ops", "three", "thread_broadcast", "me_message"}, answers(thread))
	assert.Len(t, d.Audit("session_opened"), 1)
}

func TestAReplayedClickCountsOnce(t *testing.T) {
	onBothTransports(t, func(t *testing.T, d desk) {
		thread, card := d.pending(rig.Channel, largeRefund)
		for range 3 {
			d.must(d.Sim.DeliverInteraction(d.Context(), d.approval(rig.Finance1, card)))
		}
		thread.Wait(rig.Card, "Approved so far by: finance1")
		assert.Len(t, d.Audit("decision"), 1)
		assert.Empty(t, d.Audit("decision_refused"))
	})
}

func TestTheModalDeniesWithAReasonAndIsCheckedLikeAButton(t *testing.T) {
	onBothTransports(t, func(t *testing.T, d desk) {
		thread, card := d.pending(rig.Channel, raise)
		deny := func(user string) {
			d.Click(user, card, "Deny with reason…")
			_, err := d.Sim.WaitModal(d.Context(), user)
			d.must(err)
			d.must(d.Sim.Submit(d.Context(), user, map[string]string{"reason": "not <!channel> urgent"}))
		}
		for user, refusal := range map[string]string{rig.Stranger: "not in Countersign's directory", rig.Support1: "their own request", rig.Finance1: "do not hold a role"} {
			d.Click(user, card, "Approve")
			d.submitDenial(user, card, "no")
			d.Told(user, refusal)
		}
		deny(rig.Lead1)
		assert.Empty(t, thread.Wait(rig.Card, "Denied by lead1", "not <!channel> urgent").Buttons())
		assert.Len(t, d.Audit("decision_refused"), 6)
		assert.Equal(t, "modal", d.Audit("decision")[0].Route)
	})
}

func TestAModalThatWillNotOpenLeavesAnotherWay(t *testing.T) {
	d := newDesk(t, rig.Options{})
	_, card := d.pending(rig.Channel, raise)
	d.Sim.Fail("views.open", slacksim.Fault{Error: "expired_trigger_id"})
	d.Click(rig.Lead1, card, "Deny with reason…")
	d.Told(rig.Lead1, "deny "+rig.RequestID(card))
}

func TestASubmissionFromAnotherOrganisationGoesByWhereTheAppIsInstalled(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	state, err := json.Marshal(fmt.Sprintf(`{"request":%q}`, rig.RequestID(card)))
	d.must(err)
	d.must(d.Sim.DeliverInteraction(d.Context(), fmt.Appendf(nil, `{"type":"view_submission","team":{"id":"T0PARTNER"},"user":{"id":%q},
		"view":{"callback_id":"countersign_deny_reason","app_installed_team_id":%q,"private_metadata":%s}}`, rig.Lead1, d.Sim.Config().TeamID, state)))
	thread.Wait(rig.Card, "Denied by lead1")
}
