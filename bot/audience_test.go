package bot_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

var secluded = rig.Options{Workspace: withChannel(private, slacksim.Private, rig.Support1, rig.Support2)}

func TestACardThatNoDeciderCanSeeGoesToTheirDirectMessages(t *testing.T) {
	t.Parallel()
	for name, ask := range map[string]func(desk) *rig.Thread{
		"private channel": func(d desk) *rig.Thread { return d.askIn(private, rig.Support1, raise) },
		"group message":   func(d desk) *rig.Thread { return d.askIn("C0GROUP", rig.Support1, raise) },
		"direct message": func(d desk) *rig.Thread {
			return d.Say(slacksim.Post{User: rig.Support1, Channel: d.Sim.DM(rig.Support1), Text: raise})
		},
		"assistant pane": func(d desk) *rig.Thread {
			root, err := d.Sim.StartAssistantThread(d.Context(), rig.Support1)
			d.must(err)
			return d.Say(slacksim.Post{User: rig.Support1, Channel: root.Channel, Thread: root.TS, Text: raise})
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{Workspace: func(c *slacksim.Config) {
				secluded.Workspace(c)
				withChannel("C0GROUP", slacksim.MPIM, rig.Support1, rig.Support2)(c)
			}})
			thread := ask(d)
			d.Click(rig.Lead2, d.direct(rig.Lead2, rig.Card, "Waiting"), "Approve")
			for _, m := range []slacksim.Message{thread.Wait(rig.Card, "Applied"), d.direct(rig.Lead1, rig.Card, "Applied"), d.direct(rig.Lead2, rig.Card, "Applied")} {
				assert.Empty(t, m.Buttons())
			}
			thread.Reply(rig.Support1, "get_ticket ticket_id=TKT-1")
			thread.Wait(rig.Agent, `"high"`)
			assert.Len(t, d.Audit("session_opened"), 1)
		})
	}
}

func TestACardStaysInAPrivateChannelThatHoldsEnoughDeciders(t *testing.T) {
	d := newDesk(t, rig.Options{Workspace: func(c *slacksim.Config) {
		withChannel(private, slacksim.Private, rig.Support1, rig.Finance1, rig.Lead1Alt)(c)
		c.PageSize = 1
	}})
	d.pending(private, raise)
	assert.Zero(t, d.Sim.Calls("conversations.open"))

	d.pending(private, largeRefund)
	d.direct(rig.Finance2, rig.Card)
	assert.Equal(t, 1, d.Sim.Calls("conversations.open"))
}

func TestACardReachesATeamThatIsOutsideThoughAnotherIsInside(t *testing.T) {
	d := newDesk(t, rig.Options{
		Edits:     []string{"{by: [finance], quorum: 2}", "{all: [{by: [leads]}, {by: [finance]}]}"},
		Workspace: withChannel(private, slacksim.Private, rig.Support1, rig.Lead1, rig.Lead2),
	})
	thread, card := d.pending(private, largeRefund)
	d.Click(rig.Lead1, card, "Approve")
	d.Click(rig.Finance1, d.direct(rig.Finance1, rig.Card), "Approve")
	thread.Wait(rig.Card, "Applied")
}

func TestARequestThatNoDeciderCanBeShownIsClosed(t *testing.T) {
	d := newDesk(t, secluded)
	d.Sim.Fail("conversations.open", slacksim.Fault{Error: "missing_scope", Times: slacksim.Always})
	assert.Empty(t, d.askIn(private, rig.Support1, raise).Wait(rig.Card, "Undeliverable", "No decider can see").Buttons())
}

func TestACopyInDirectMessagesOutlivesItsChannel(t *testing.T) {
	d := newDesk(t, secluded)
	d.pending(private, raise)
	d.must(d.Sim.Archive(d.Context(), private))
	d.must(d.Sim.Delete(d.Context(), d.direct(rig.Lead1, rig.Card)))
	d.Click(rig.Lead1, d.direct(rig.Lead1, rig.Card, "Waiting"), "Approve")
	d.direct(rig.Lead2, rig.Card, "Applied")
	d.direct(rig.Support1, rig.Notice, "Applied")
	assert.Len(t, d.Sim.History(d.Sim.DM(rig.Support1)), 1)
}

func TestACopyDecidedBeforeTheOthersArePostedIsSettledToo(t *testing.T) {
	d := newDesk(t, secluded)
	hold, second := make(chan struct{}), d.Sim.DM(rig.Lead2)
	d.Sim.Fail(postMessage, slacksim.Fault{Landed: true, Error: "internal_error", Hold: hold, Match: func(c slacksim.Call) bool { return c.Channel == second }})
	thread := d.askIn(private, rig.Support1, raise)
	d.Click(rig.Lead2, d.direct(rig.Lead2, rig.Card), "Deny")
	close(hold)
	thread.Wait(rig.Agent, "was denied")
	for _, lead := range []string{rig.Lead1, rig.Lead2} {
		d.direct(lead, rig.Card, "Denied")
		assert.Len(t, d.Sim.History(d.Sim.DM(lead)), 1)
	}
}

func TestSomeoneOutsideTheChannelIsAnsweredDirectly(t *testing.T) {
	d := newDesk(t, rig.Options{Workspace: withChannel("C0OPEN", slacksim.Public, rig.Support1)})
	_, card := d.pending("C0OPEN", raise)
	d.Click(rig.Finance1, card, "Approve")
	d.direct(rig.Finance1, rig.Notice, "do not hold a role")
}

func TestEnterpriseGridAccountsAreKnownByEitherID(t *testing.T) {
	d := newDesk(t, rig.Options{Edits: []string{"U0LEAD2", "W0LEAD2"}, Workspace: func(c *slacksim.Config) {
		c.EnterpriseID = "E0GRID"
		c.Users = append(c.Users,
			slacksim.User{ID: "U0LOCAL", TeamID: "T0SISTER", EnterpriseID: "E0GRID", EnterpriseUserID: "W0LEAD2"},
			slacksim.User{ID: "W0LEAD2", EnterpriseID: "E0GRID"},
			slacksim.User{ID: "U0RIVAL", TeamID: "T0RIVAL", EnterpriseID: "E0RIVAL", EnterpriseUserID: "W0LEAD2"})
		c.Channels[0].Shared = true
	}})
	thread := d.Ask("W0LEAD2", raise)
	card := thread.Wait(rig.Card, "lead2")
	d.Click("U0LOCAL", card, "Approve")
	d.Told("U0LOCAL", "their own request")
	d.Click("U0RIVAL", card, "Approve")
	d.Told("U0RIVAL", "not in Countersign's directory")

	other, card := d.pending(rig.Channel, raise)
	d.Click("U0LOCAL", card, "Approve")
	other.Wait(rig.Card, "Applied", "lead2")
}

func TestGuestsAndOutsidersCountOnlyIfTheirAccountIsListed(t *testing.T) {
	t.Parallel()
	for name, user := range map[string]slacksim.User{"guest": {Guest: true}, "outsider": {TeamID: "T0PARTNER"}} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{Edits: []string{"{slack: U0LEAD2}", "{email: lead2@example.com}", "U0LEAD1ALT", "U0LISTED"}, Workspace: func(c *slacksim.Config) {
				listed, lookalike := user, user
				listed.ID, lookalike.ID, lookalike.Name, lookalike.Email = "U0LISTED", "U0LOOKALIKE", "lead2", "lead2@example.com"
				c.Users, c.Channels[0].Shared = append(c.Users, listed, lookalike), true
			}})
			thread, card := d.pending(rig.Channel, raise)
			thread.Ask("U0LOOKALIKE", largeRefund)
			d.Told("U0LOOKALIKE", "has not seen your message")
			d.Click("U0LOOKALIKE", card, "Approve")
			d.Told("U0LOOKALIKE", "cannot decide anything")

			thread.Ask("U0LISTED", "approve "+rig.RequestID(card))
			thread.Wait(rig.Card, "Applied", "lead1")
			assert.Len(t, thread.All(rig.Card), 1)
		})
	}
}

func TestADeactivatedAccountCanNeitherAskNorDecide(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	thread.Ask(rig.Lead2, "status") // the bot now remembers the account as active
	d.must(d.Sim.Deactivate(d.Context(), rig.Lead1))
	d.Sim.SetEventsURL()
	d.unheard(d.Sim.Deactivate(d.Context(), rig.Lead2))
	d.Sim.SetEventsURL(d.Bot.EventsURL())

	for _, lead := range []string{rig.Lead1, rig.Lead2} {
		d.Click(lead, card, "Approve")
		thread.Ask(lead, largeRefund)
	}
	refused := d.Audit("decision_refused")
	if assert.Len(t, refused, 2) {
		assert.Equal(t, []string{"deactivated", "deactivated"}, []string{refused[0].Refusal, refused[1].Refusal})
	}
	assert.Len(t, d.Audit("message_refused"), 2)
}

func TestAVoteLapsesIfItsAccountIsDeactivatedBeforeTheWrite(t *testing.T) {
	t.Parallel()
	heardOrNot(t, rig.Options{}, func(t *testing.T, d desk, happen func(func() error)) {
		thread, card := d.pending(rig.Channel, largeRefund)
		d.Click(rig.Finance1, card, "Approve")
		thread.Drain(rig.Support1)
		readings := d.Sim.Calls("conversations.info")
		happen(func() error {
			err := d.Sim.Deactivate(d.Context(), rig.Finance1)
			if err != nil {
				readings++ // a card is inspected after its voters
			}
			return err
		})
		d.must(d.Sim.WaitCalls(d.Context(), "conversations.info", readings))
		retried := fmt.Sprintf(`{"type":"user_change","user":{"id":%q,"team_id":%q}}`, rig.Finance1, d.Sim.Config().TeamID)
		d.must(d.Sim.DeliverEvent(d.Context(), d.wrap(retried)))

		d.Click(rig.Finance2, card, "Approve")
		d.await(thread, func(m slacksim.Message) bool {
			return rig.Is(rig.Card, "Waiting", "Approved so far by: finance1, finance2")(m) || rig.Is(rig.Card, "Stale")(m)
		})
		assert.Equal(t, "0", d.Value("SELECT count(*) FROM refunds"))
	})
}

func TestAMissedApprovalJoinsNoVoteOfAnAccountClosedMeanwhile(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, largeRefund)
	d.Click(rig.Finance1, card, "Approve")
	thread.Drain(rig.Support1)
	d.down()
	d.unheard(d.Sim.Deactivate(d.Context(), rig.Finance1))
	d.missed(rig.Channel, thread.Root.TS, rig.Finance2, d.Mention("approve "+rig.RequestID(card)))
	d.Start()
	d.await(thread, func(m slacksim.Message) bool {
		return rig.Is(rig.Card, "Approved so far by: finance1, finance2")(m) || rig.Is(rig.Card)(m) && len(m.Buttons()) == 0
	})
	assert.Empty(t, d.Audit("stale"), "the votes were found wanting only at the write")
	assert.Equal(t, "0", d.Value("SELECT count(*) FROM refunds"))
}
