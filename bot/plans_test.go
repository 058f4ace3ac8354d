package bot_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestFourteenRefundsAndMailsTakeOneTapAndFewPosts(t *testing.T) {
	var mail mailer
	d := newShop(t, &mail, 14, rig.Options{Workspace: func(c *slacksim.Config) {
		c.Latency, c.RateLimits, c.PostInterval = 100*time.Millisecond, true, time.Second
	}})
	thread, card := d.propose(planOf(14, largeRefundStep, mailStep))
	d.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied.")
	thread.Wait(rig.Agent)

	assert.Equal(t, "14", d.refunds())
	assert.Len(t, mail.tickets(), 14)
	posts := len(d.Sim.Thread(rig.Channel, thread.Root.TS)) - 1 + len(d.inbox(rig.Finance1)) + len(d.inbox(rig.Finance2))
	t.Logf("%d posts, %d edits", posts, d.Sim.Calls("chat.update"))
	assert.LessOrEqual(t, posts, 6)
	assert.LessOrEqual(t, d.Sim.Calls("chat.update"), 5)
	assert.Empty(t, d.Sim.Ephemerals(rig.Finance1))
}

func TestItemsAreLeftOutOfAPlanThatOutlivesARestart(t *testing.T) {
	d := newShop(t, &mailer{}, 100, rig.Options{})
	thread, card := d.propose(planOf(100, largeRefundStep))
	ahead := thread.All(rig.Notice)
	d.Restart()
	d.Click(rig.Stranger, card, "Leave out items…")
	d.Told(rig.Stranger, "not in Countersign's directory")

	d.Click(rig.Finance1, card, "Leave out items…")
	d.modal(rig.Finance1, "2. Refund $240.00 on order ORD-102 TKT-102", "100. Refund $240.00 on order ORD-200")
	assert.EqualError(t, d.misfit(rig.Finance1, map[string]string{"reason": "Paid already."}), "Tick at least one item to leave out.")
	d.submit(rig.Finance1, map[string]string{"2": "on", "100": "on", "reason": "Paid already."})
	d.Told(rig.Finance1, "Items left out: 2, 100.\nThe rest still waits for approval.")
	d.tell(thread, rig.Finance2, "leave out the third", "the agent has not seen that", "leave out ID 2, 5-7")
	id := rig.RequestID(card)
	d.tell(thread, rig.Finance2, "approve "+id+" all but item 3", "Nothing was approved", "leave out "+id)
	d.tell(thread, rig.Finance2, "leave out "+id+" 3 or 4", "Nothing was left out", "from 1 to 100")
	d.tell(thread, rig.Finance2, "Leave out "+id+" items 3 and 10–97 because 2 of them are odd", "Items left out: 2, 3, 10, 11,")
	d.slash(rig.Finance2, "leave out "+id+" 99", "97, 99, 100.")
	d.statusOf(thread, "is pending", "Steps applied: 0 of 100. Left out or ended without being applied: 92.")

	d.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Partly applied")
	thread.Wait(rig.Notice, "Partly applied")
	assert.Equal(t, "8", d.refunds())
	assert.Len(t, thread.All(rig.Card), 1)
	require.NotEmpty(t, ahead)
	for i, part := range thread.All(rig.Notice)[:len(ahead)] {
		assert.Equal(t, ahead[i].Blocks, part.Blocks)
	}
	assert.Len(t, thread.All(rig.Notice, "Its card follows"), len(ahead))
	d.openHome(rig.Support1, "Partly applied")
}

func TestAFormThatIsPutOffStillStopsTheWrite(t *testing.T) {
	for label, values := range map[string]map[string]string{"Leave out items…": {"1": "on", "2": "on"}, "Suggest a change…": {amount: "210"}} {
		t.Run(label, func(t *testing.T) {
			var failNext atomic.Bool
			d := newShop(t, &mailer{}, 2, rig.Options{AroundCommit: func(commit func() error) error {
				if failNext.Swap(false) {
					return errors.New("the disk is slow")
				}
				return commit()
			}})
			command := fullRefund
			if values[amount] == "" {
				command = planOf(2, largeRefundStep)
			}
			thread, card := d.pending(rig.Channel, command)
			d.Click(rig.Finance1, card, label)
			// A stranger's message waits for Slack, and holds up all else that is put off in this channel.
			d.Sim.Fail("users.info", slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool { return c.Params.Get("user") == rig.Stranger }})
			d.Ask(rig.Stranger, "hello")
			d.Bot.WaitLog("job will be retried")
			failNext.Store(true)
			d.submit(rig.Finance1, values)
			d.Click(rig.Finance2, card, "Approve")
			d.await(thread, func(m slacksim.Message) bool { return m.Metadata.EventType == rig.Card && !offers("Deny")(m) })
			assert.Equal(t, "0", d.refunds())
		})
	}
}

func TestAPlanWithNoCardSaysThatItWaitsAndHowItEnded(t *testing.T) {
	var mail mailer
	d := newShop(t, &mail, 3, rig.Options{})
	at := d.Clock.Now().Add(2 * time.Hour).UTC()
	thread := d.Ask(rig.Support1, strings.Replace(planOf(3, smallRefundStep, mailStep), "{", fmt.Sprintf(`{"not_before":%q,`, at.Format(time.RFC3339)), 1))
	thread.Wait(rig.Notice, "Scheduled")
	d.statusOf(thread, "is scheduled", "It waits until "+at.Format("2 Jan 2006 at 15:04 UTC"))
	d.openHome(rig.Support1, "Scheduled", "waits until")

	d.slash(rig.Lead1, "pause mail")
	d.Clock.Advance(2 * time.Hour)
	d.hurry()
	thread.Wait(rig.Notice, "On hold")
	require.Eventually(t, func() bool { return strings.Count(d.Bot.Log(), `"event":"held"`) == 3 }, patience, poll)
	d.statusOf(thread, "is on hold", "resume mail", "Steps applied: 3 of 6.")

	d.slash(rig.Lead1, "resume mail")
	thread.Wait(rig.Notice, "Applied.")
	thread.Drain(rig.Support1)
	assert.Len(t, mail.tickets(), 3)
	assert.Empty(t, thread.All(rig.Card))
	assert.Len(t, thread.All(rig.Notice), 3+len(thread.All(rig.Notice, "Owner: support1")))
}

func TestAStepWhoseOutcomeIsUnknownHasItsOwnCard(t *testing.T) {
	mail := mailer{answer: func(ticket string) int {
		if ticket == "TKT-102" {
			return http.StatusBadGateway
		}
		return http.StatusOK
	}}
	d := newShop(t, &mail, 2, rig.Options{})
	thread, card := d.propose(planOf(2, mailStep, largeRefundStep))
	d.tell(thread, rig.Finance1, "approve "+rig.RequestID(card), "I will tell you how it ends")
	step := d.await(thread, offers("It was not applied"))
	require.NotEqual(t, card.TS, step.TS)
	d.statusOf(thread, "is in progress", "Outcome unknown", "step 3 (")

	d.Click(rig.Lead1, step, "It was not applied")
	thread.Wait(rig.Notice, "Partly applied")
	d.Told(rig.Finance1, "Partly applied")
	assert.Equal(t, "1", d.refunds())
}

func TestALongPlanCostsAHandfulOfRedraws(t *testing.T) {
	const mails = 20
	begun, goOn := make(chan struct{}, mails), make(chan struct{})
	mail := mailer{answer: func(string) int {
		begun <- struct{}{}
		select {
		case <-goOn:
		case <-t.Context().Done():
		}
		return http.StatusOK
	}}
	d := newShop(t, &mail, 1, rig.Options{})
	steps := []string{largeRefundStep}
	for i := range mails {
		steps = append(steps, strings.Replace(mailStep, "on its way", fmt.Sprint("at stage ", i), 1))
	}
	thread, card := d.propose(planOf(1, steps...))
	d.Click(rig.Finance1, card, "Approve")
	for range mails {
		select {
		case <-begun:
		case <-d.Context().Done():
			require.FailNow(t, "a step never began")
		}
		d.Clock.Advance(3 * time.Second) // so the plan takes note of each
		d.statusOf(thread)
		goOn <- struct{}{}
	}
	thread.Wait(rig.Card, "Applied.")
	t.Logf("%d edits", d.Sim.Calls("chat.update"))
	assert.LessOrEqual(t, d.Sim.Calls("chat.update"), 6)
}
