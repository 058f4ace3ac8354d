package bot_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	commandsAnswer = "I only pass on commands"
	granting       = "grant: {resource: args.ticket_id, for: 30m, times: 2}"
)

// fill presses a button and submits the modal that it opens.
func (d desk) fill(user string, card slacksim.Message, button, text string) slacksim.Modal {
	d.t.Helper()
	d.Click(user, card, button)
	modal, err := d.Sim.WaitModal(d.Context(), user)
	d.must(err)
	d.must(d.Sim.Submit(d.Context(), user, map[string]string{"reason": text}))
	return modal
}

func (d desk) ask(user string, card slacksim.Message, question string) {
	d.t.Helper()
	d.fill(user, card, "Ask the agent…", question)
}

// pressElsewhere presses a button that is on no message, as in the Home tab or, with a
// channel, in a private list.
func (d desk) pressElsewhere(user, channel, action, request string) {
	d.t.Helper()
	cfg := d.Sim.Config()
	d.must(d.Sim.DeliverInteraction(d.Context(), fmt.Appendf(nil, `{"type":"block_actions","api_app_id":%q,"team":{"id":%q},"user":{"id":%q},
		"trigger_id":"1.2.3","container":{"channel_id":%q},"actions":[{"action_id":%q,"value":%q}]}`, cfg.AppID, cfg.TeamID, user, channel, action, request)))
}

func TestAQuestionInTheThreadIsShownAsDataAndAnsweredThere(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	d.Click(rig.Support1, card, "Ask the agent…")
	d.Told(rig.Support1, "their own request")
	d.ask(rig.Lead1, card, "Why <!channel> *now*?")
	answer := thread.Wait(rig.Agent, commandsAnswer)
	assert.Less(t, thread.Wait(rig.Notice, "lead1 asked the agent", "Why <!channel> *now*?").TS, answer.TS)
	d.Click(rig.Lead1, thread.Wait(rig.Card, "1 question, by lead1"), "Approve")
	thread.Wait(rig.Agent, "was applied")
	assert.Empty(t, d.inbox(rig.Lead1))
}

func TestATypedQuestionIsForwardedOnlyIfTypedElsewhere(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	thread.Ask(rig.Lead1, "ask "+rig.RequestID(card)+" Why?")
	thread.Wait(rig.Agent, commandsAnswer)
	d.Ask(rig.Lead2, "ask "+rig.RequestID(card)+" Why?")
	d.direct(rig.Lead2, rig.Agent, commandsAnswer)
	assert.Empty(t, d.inbox(rig.Lead1))
}

func TestSomeoneWhoAskedFromACopyIsToldThatNoAnswerWillCome(t *testing.T) {
	t.Parallel()
	for _, fate := range []string{"fails", "is stopped"} {
		t.Run(fate, func(t *testing.T) {
			opts := ruled("send_to: [direct_messages]")
			opts.Model = rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
				switch last := p.Last(); {
				case strings.Contains(last, `"text":"raise"`):
					a.Call("set_priority", `{"ticket_id":"TKT-1","priority":"high"}`)
				case !strings.HasPrefix(last, `{"question":`):
					a.Say("It is waiting.")
				case fate == "fails":
					a.Fail(http.StatusUnauthorized, "", "no such key")
				default:
					<-a.Context.Done()
				}
			})
			d := newDesk(t, opts)
			thread := d.Ask(rig.Support1, "raise")
			d.ask(rig.Lead1, d.direct(rig.Lead1, rig.Card), "Why?")
			thread.Wait(rig.Notice, "lead1 asked the agent")
			if fate == "is stopped" {
				thread.Reply(rig.Support1, "stop")
			}
			d.direct(rig.Lead1, rig.Notice, "did not answer your question")
		})
	}
}

func TestAnAnswerIsForwardedOnlyToThoseWhoMayReadItsConversation(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		channel, asker string
		forwarded      bool
	}{"public": {rig.Channel, rig.Lead2, true}, "member": {private, rig.Lead1, true}, "outsider": {private, rig.Lead2, false}} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, ruled("send_to: [direct_messages]"))
			thread := d.askIn(c.channel, rig.Support1, raise)
			d.ask(c.asker, d.direct(c.asker, rig.Card), "Why?")
			thread.Wait(rig.Agent, commandsAnswer)
			notice := d.direct(c.asker, rig.Notice, "has answered your question")
			assert.Equal(t, !c.forwarded, strings.Contains(notice.PlainText(), "stays in the private conversation"))
			if c.forwarded {
				d.direct(c.asker, rig.Agent, "in its own words", commandsAnswer)
			} else {
				d.Click(c.asker, d.direct(c.asker, rig.Card), "Deny")
				thread.Wait(rig.Agent, "was denied")
				assert.Len(t, d.inbox(c.asker), 2)
			}
		})
	}
}

func TestTheCardAfterADenialShowsWhatChanged(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	assert.Contains(t, d.fill(rig.Lead1, card, "Deny with reason…", "Medium will do").PlainText(), "say what should change")
	thread.Wait(rig.Agent, "was denied")
	thread.Ask(rig.Support1, raise)
	thread.Wait(rig.Card, "The same as the denied request", "Medium will do")
	thread.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=medium")
	thread.Wait(rig.Card, "Changed since the denied request", "priority: high → medium", "Medium will do")
}

func TestWhereAReasonIsRequiredApproveAsksForIt(t *testing.T) {
	d := newDesk(t, ruled("reason: required, "+granting))
	thread, card := d.pending(rig.Channel, raise)
	d.must(d.Sim.DeliverInteraction(d.Context(), d.approval(rig.Lead1, card)))
	d.Told(rig.Lead1, "needs a reason")
	assert.Contains(t, d.fill(rig.Lead1, card, "Approve and grant…", "Outage").PlainText(), "up to 2 more times")
	thread.Wait(rig.Card, "Applied", "Reason given by lead1: Outage", "Live until")

	thread, card = d.pending(rig.Channel, "set_priority ticket_id=TKT-2 priority=high")
	d.fill(rig.Lead1, card, "Approve…", "Once")
	assert.Empty(t, thread.Wait(rig.Card, "Applied", "Once").Buttons())
}

func TestAGrantIsShownUsedPostedAgainAndRevoked(t *testing.T) {
	d := newDesk(t, ruled(granting))
	thread, card := d.pending(rig.Channel, raise)
	d.Click(rig.Lead1, card, "Approve and grant")
	thread.Wait(rig.Card, "Applied", "Used 0 of 2")
	thread.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=medium")
	thread.Wait(rig.Notice, "Applied", "the grant that lead1 gave with request "+rig.RequestID(card), "medium")

	d.must(d.Sim.Delete(d.Context(), thread.Wait(rig.Card, "Used 1 of 2")))
	d.Click(rig.Lead2, thread.Wait(rig.Card, "Used 1 of 2"), "Revoke grant")
	assert.Empty(t, thread.Wait(rig.Card, "revoked by lead2").Buttons())
	assert.Len(t, thread.All(rig.Card), 1)
}

func TestAReadUnderAGrantSaysWhoseItWas(t *testing.T) {
	d := newDesk(t, rig.Options{Edits: []string{"- allow: true", "- approve: {by: [leads], " + granting + "}"}})
	thread := d.Ask(rig.Support1, "get_ticket ticket_id=TKT-1")
	d.Click(rig.Lead1, thread.Wait(rig.Card), "Approve and grant")
	thread.Wait(rig.Card, "Applied")
	thread.Ask(rig.Support1, "get_ticket ticket_id=TKT-1")
	thread.Wait(rig.Notice, "the grant that lead1 gave")
}

func TestAGrantsChangesDoNotRepeatAnOutcomeThatWentByDirectMessage(t *testing.T) {
	d := newDesk(t, ruled("send_to: [direct_messages], "+granting))
	d.pending(rig.Channel, raise)
	card := d.direct(rig.Lead1, rig.Card)
	d.must(d.Sim.Archive(d.Context(), rig.Channel))
	d.Click(rig.Lead1, card, "Approve and grant")
	d.direct(rig.Support1, rig.Notice, "Applied")
	d.Click(rig.Lead1, d.direct(rig.Lead1, rig.Card, "Live until"), "Revoke grant")

	d.must(d.Sim.Unarchive(d.Context(), rig.Channel))
	d.ThreadOf(d.Sim.History(rig.Channel)[0]).Drain(rig.Support1)
	assert.Len(t, d.inbox(rig.Support1), 1)
}

func TestAHeldRequestSaysSoAndCanBeStopped(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	d.Ask(rig.Lead2, "pause set_priority")
	d.Click(rig.Lead1, card, "Approve")
	held := thread.Wait(rig.Card, "On hold", "Approved by lead1", "Expires")
	assert.Equal(t, []string{"Deny", "Deny with reason…", "Cancel"}, held.Buttons())
	d.Click(rig.Support1, held, "Cancel")
	assert.Empty(t, thread.Wait(rig.Card, "Cancelled by support1").Buttons())
}

func TestAPressOnNoCardIsAnsweredWhereverItCanBe(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	d.pressElsewhere(rig.Finance1, "", "countersign_deny_with_reason", rig.RequestID(card))
	d.direct(rig.Finance1, rig.Notice, "do not hold a role")
	assert.Zero(t, d.Sim.Calls("views.open"))
	d.pressElsewhere(rig.Finance2, "", "countersign_approve", rig.RequestID(card))
	d.direct(rig.Finance2, rig.Notice, "do not hold a role")

	d.pressElsewhere(rig.Lead1, rig.Channel, "countersign_approve", rig.RequestID(card))
	d.Told(rig.Lead1, "is recorded")
	thread.Wait(rig.Card, "Applied")
}

func TestAHeldRequestWithoutACardIsToldByNotices(t *testing.T) {
	arrived, release := make(chan struct{}), make(chan struct{})
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { close(arrived); <-release }))
	t.Cleanup(target.Close)
	free := sync.OnceFunc(func() { close(release) })
	defer free()
	d := newDesk(t, rig.Options{Edits: []string{"\nactions:", "\nservices: {target: {base_url: '" + target.URL + `'}}
actions:
  nudge: {description: Nudge., one_at_a_time: true, rules: [{allow: true}], run: {http: {service: target, method: POST, url: /}}}`}})
	d.Ask(rig.Support1, "nudge")
	select {
	case <-arrived:
	case <-d.Context().Done():
		t.Fatal("no call arrived")
	}
	thread := d.Ask(rig.Support1, "nudge") // waits its turn, and so meets the pause
	require.Eventually(t, func() bool { return strings.Count(d.Bot.Log(), `"event":"allowed"`) == 2 }, patience, poll)
	d.Ask(rig.Lead2, "pause nudge")
	free()
	thread.Ask(rig.Support1, "cancel "+rig.RequestID(thread.Wait(rig.Notice, "On hold", "To stop it")))
	thread.Wait(rig.Notice, "Cancelled by support1", "Nothing was applied")
	assert.Empty(t, thread.All(rig.Card))
}
