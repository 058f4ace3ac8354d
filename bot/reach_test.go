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

const (
	approvers  = "C0APPROVERS"
	everywhere = "send_to: [" + approvers + ", direct_messages]"
)

// ruled adds terms to the rule that asks leads to approve a change of priority.
func ruled(terms string, edits ...string) rig.Options {
	return rig.Options{
		Edits: append([]string{"{by: [leads], expires: 72h}", "{by: [leads], expires: 72h, " + terms + "}"}, edits...),
		Workspace: func(c *slacksim.Config) {
			withChannel(approvers, slacksim.Public)(c)
			withChannel(private, slacksim.Private, rig.Support1, rig.Lead1)(c)
		},
	}
}

func (d desk) copied(kind string, texts ...string) slacksim.Message {
	d.t.Helper()
	m, err := d.Sim.WaitChannel(d.Context(), approvers, rig.Is(kind, texts...))
	d.must(err)
	return m
}

func (d desk) inbox(user string) []slacksim.Message { return d.Sim.History(d.Sim.DM(user)) }

func to(channel string) func(slacksim.Call) bool {
	return func(c slacksim.Call) bool { return c.Channel == channel }
}

func permalink(m slacksim.Message) string {
	return "https://workspace.example/archives/" + m.Channel + "/p" + strings.ReplaceAll(m.TS, ".", "")
}

func TestCopiesLeadToAPublicThreadAndStayInStepAcrossARestart(t *testing.T) {
	d := newDesk(t, ruled(everywhere))
	thread := d.Ask(rig.Support1, raise)
	waiting := d.copied(rig.Card, "Waiting", "TKT-1")
	d.direct(rig.Lead1, rig.Card, "Waiting")
	d.Restart()
	d.Click(rig.Lead2, waiting, "Approve")
	assert.Empty(t, thread.Wait(rig.Card, "Applied").Buttons())
	for _, m := range []slacksim.Message{d.copied(rig.Card, "Applied"), d.direct(rig.Lead1, rig.Card, "Applied"), d.direct(rig.Lead2, rig.Card, "Applied")} {
		assert.Equal(t, []string{"Open the thread ↗"}, m.Buttons())
		assert.Contains(t, string(m.Blocks), permalink(thread.Root))
		assert.Len(t, d.Sim.History(m.Channel), 1)
	}
	assert.Empty(t, d.inbox(rig.Finance1))
}

func TestAChannelLearnsNothingOfAConversationThatMayBePrivate(t *testing.T) {
	t.Parallel()
	for name, channel := range map[string]string{"private": private, "undisclosed": rig.Channel} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, ruled("send_to: ["+approvers+"]"))
			d.Sim.Fail("conversations.info", slacksim.Fault{Error: "missing_scope", Times: slacksim.Always, Match: to(rig.Channel)})
			thread := d.askIn(channel, rig.Support1, raise+" note=confidential")
			card := d.direct(rig.Lead2, rig.Card, "confidential")
			assert.NotContains(t, string(card.Blocks), channel)
			waiting := d.copied(rig.Notice, "Waiting", "set_priority", "1 person from leads", rig.RequestID(card))
			thread.Ask(rig.Lead1, "deny "+rig.RequestID(d.direct(rig.Lead1, rig.Card))+" confidential")
			for _, m := range []slacksim.Message{waiting, d.copied(rig.Notice, "Denied")} {
				assert.Empty(t, m.Buttons())
				assert.NotRegexp(t, "confidential|TKT-|high|support1|lead1|lead2|Change the|"+channel, m.Text+string(m.Blocks))
			}
			assert.Len(t, d.Sim.History(approvers), 1)
		})
	}
}

func TestAPointerNamesNobodyWhomTheFactsName(t *testing.T) {
	d := newDesk(t, ruled("people: '\"finance1\"', send_to: ["+approvers+"]"))
	d.askIn(private, rig.Support1, raise)
	d.direct(rig.Finance1, rig.Card, "finance1")
	assert.NotContains(t, string(d.copied(rig.Notice, "leads or those named on the card").Blocks), "finance1")
}

func TestAPlaceThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for _, failing := range []string{rig.Channel, approvers} {
		t.Run(failing, func(t *testing.T) {
			d := newDesk(t, ruled(everywhere))
			lift := d.Sim.Fail(postMessage, slacksim.Fault{Error: "internal_error", Times: slacksim.Always, Match: func(c slacksim.Call) bool {
				return c.Channel == failing || c.Channel == d.Sim.DM(rig.Lead1)
			}})
			thread := d.Ask(rig.Support1, raise)
			d.Click(rig.Lead2, d.direct(rig.Lead2, rig.Card), "Approve")
			d.direct(rig.Lead2, rig.Card, "Applied")
			if failing == approvers {
				thread.Wait(rig.Agent, "was applied")
			} else {
				d.copied(rig.Card, "Applied")
			}
			lift()
			d.hurry()
			thread.Wait(rig.Card, "Applied")
			d.copied(rig.Card, "Applied")
			d.direct(rig.Lead1, rig.Card, "Applied")
		})
	}
}

func TestADeletedCopyIsPostedAgain(t *testing.T) {
	t.Parallel()
	heardOrNot(t, ruled(everywhere), func(t *testing.T, d desk, happen func(func() error)) {
		d.Ask(rig.Support1, raise)
		// A redrawing shows that the posting has been recorded.
		d.ask(rig.Lead1, d.copied(rig.Card), "Why?")
		gone := d.copied(rig.Card, "1 question")
		happen(func() error { return d.Sim.Delete(d.Context(), gone) })
		assert.Greater(t, d.copied(rig.Card, "Waiting").TS, gone.TS)
	})
}

func TestARequestStaysOpenUntilItsLastCopyIsLost(t *testing.T) {
	d := newDesk(t, ruled("send_to: ["+approvers+"]"))
	d.pending(rig.Channel, raise)
	first := d.copied(rig.Card, "TKT-1")
	d.pending(rig.Channel, "set_priority ticket_id=TKT-2 priority=high")
	d.copied(rig.Card, "TKT-2")

	d.must(d.Sim.Archive(d.Context(), rig.Channel))
	d.Click(rig.Lead1, first, "Approve")
	d.direct(rig.Support1, rig.Notice, "Applied", "TKT-1")
	d.must(d.Sim.Archive(d.Context(), approvers))
	d.direct(rig.Support1, rig.Notice, "Undeliverable", "TKT-2")
}

func TestLosingAChannelCopyLeavesTheThreadsAlone(t *testing.T) {
	d := newDesk(t, ruled("send_to: ["+approvers+"]"))
	thread, card := d.pending(rig.Channel, raise)
	d.copied(rig.Card)
	d.must(d.Sim.RemoveBot(d.Context(), approvers))
	thread.Wait(rig.Notice, "cannot be shown in the channel "+approvers)
	d.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "Applied")
}

func TestAPointerAloneDoesNotKeepARequestOpen(t *testing.T) {
	d := newDesk(t, ruled("send_to: ["+approvers+"]"))
	d.Sim.Fail("conversations.open", slacksim.Fault{Error: "missing_scope", Times: slacksim.Always})
	d.Say(slacksim.Post{User: rig.Support1, Channel: d.Sim.DM(rig.Support1), Text: raise})
	d.copied(rig.Notice, "Undeliverable")
}

func TestDecidersBeyondTheCapAreNamedAndStillReminded(t *testing.T) {
	var people, names string
	var users []slacksim.User
	for i := range 24 {
		people, names = people+fmt.Sprintf("\n  more%02d: {slack: U0MORE%02d}", i, i), names+fmt.Sprintf(", more%02d", i)
		users = append(users, slacksim.User{ID: fmt.Sprintf("U0MORE%02d", i)})
	}
	opts := ruled("send_to: [direct_messages], remind: [1h]", "\npeople:", "\npeople:"+people, "leads: [lead1, lead2", "leads: [lead1, lead2"+names)
	opts.Workspace = func(c *slacksim.Config) { c.Users = append(c.Users, users...) }
	d := newDesk(t, opts)
	thread, card := d.pending(rig.Channel, raise)
	thread.Wait(rig.Notice, "at most 25 people", "not sent to: more23.")
	d.direct("U0MORE22", rig.Card)
	d.Clock.Advance(time.Hour)
	assert.Contains(t, string(d.direct("U0MORE23", rig.Notice, "Still waiting").Blocks), permalink(card))
}

func TestARequestersOwnCopyDoesNotKeepARequestOpen(t *testing.T) {
	d := newDesk(t, rig.Options{})
	_, card := d.pending(rig.Channel, raise)
	d.Sim.Fail("views.open", slacksim.Fault{Error: "expired_trigger_id"})
	d.pressAtHome(rig.Support1, d.openHome(rig.Support1, rig.RequestID(card)), "Review")
	d.direct(rig.Support1, rig.Card, "Waiting")
	d.must(d.Sim.Archive(d.Context(), rig.Channel))
	d.direct(rig.Support1, rig.Card, "Undeliverable")
}
