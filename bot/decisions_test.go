package bot_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func financeAsGroup(members string) rig.Options {
	return rig.Options{
		Edits: []string{"[finance1, finance2]", members},
		Workspace: func(c *slacksim.Config) {
			c.Groups = []slacksim.Group{{ID: "S0FINANCE", Members: []string{rig.Finance1, rig.Finance2}}}
		},
	}
}

func (d desk) refunds() string { return d.Value("SELECT count(*) FROM refunds") }

func (d desk) reload(edits ...string) {
	d.Edit(edits...)
	d.Bot.App.Reload(d.Context())
}

func TestANoCountsWhileGroupsCannotBeRead(t *testing.T) {
	for route, deny := range map[string]func(desk, *rig.Thread, slacksim.Message){
		"button": func(d desk, _ *rig.Thread, card slacksim.Message) { d.Click(rig.Finance1, card, "Deny") },
		"typed": func(_ desk, thread *rig.Thread, card slacksim.Message) {
			thread.Ask(rig.Finance1, "deny "+rig.RequestID(card))
		},
		"slash": func(d desk, _ *rig.Thread, card slacksim.Message) { d.Slash(rig.Finance1, "deny "+rig.RequestID(card)) },
	} {
		t.Run(route, func(t *testing.T) {
			d := newDesk(t, financeAsGroup("[group:S0FINANCE]"))
			thread, card := d.pending(rig.Channel, mediumRefund)
			lift, lookups := d.groupsFail("internal_error"), d.Sim.Calls("users.info")
			deny(d, thread, card)
			require.Contains(t, d.Bot.Log(), `"event":"denied"`, "it was acknowledged, so it has counted")
			assert.Equal(t, lookups, d.Sim.Calls("users.info"))

			lift()
			assert.Contains(t, d.Slash(rig.Finance2, "approve "+rig.RequestID(card)).PlainText(), "already denied")
			assert.Equal(t, "0", d.refunds())
		})
	}
}

func TestANoFromAGroupThatWasNeverReadHoldsTheRequestBack(t *testing.T) {
	opts := financeAsGroup("[finance1, group:S0FINANCE]")
	opts.Stopped = true
	d := newDesk(t, opts)
	lift := d.groupsFail("internal_error")
	d.Start()
	thread, card := d.pending(rig.Channel, mediumRefund)
	d.Click(rig.Finance2, card, "Deny")
	d.Told(rig.Finance2, "held back")
	d.hurry()
	d.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "On hold", "Someone said no")

	lift()
	d.hurryBy(10 * time.Second)
	thread.Wait(rig.Card, "Denied by finance2")
	assert.Equal(t, "0", d.refunds())
}

func TestANoThatIsPutOffStillStopsTheWrite(t *testing.T) {
	var failNext atomic.Bool
	d := newDesk(t, rig.Options{AroundCommit: func(commit func() error) error {
		if failNext.Swap(false) {
			return errors.New("the disk is slow")
		}
		return commit()
	}})
	thread, card := d.pending(rig.Channel, mediumRefund)
	// A stranger's message waits for Slack, and holds up all else that is put off in this channel.
	d.Sim.Fail("users.info", slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool { return c.Params.Get("user") == rig.Stranger }})
	d.Ask(rig.Stranger, "hello")
	d.Bot.WaitLog("job will be retried")
	failNext.Store(true)
	d.Click(rig.Finance1, card, "Deny")
	d.Click(rig.Finance2, card, "Approve")
	d.await(thread, func(m slacksim.Message) bool { return rig.Is(rig.Card, "Denied")(m) || rig.Is(rig.Card, "Applied")(m) })
	assert.Equal(t, "0", d.refunds())
}

func TestAResumeThatWasPutOffDoesNotUndoALaterPause(t *testing.T) {
	for route, resume := range map[string]func(desk){
		"slash": func(d desk) { d.must(d.Sim.Command(d.Context(), rig.Lead1, rig.Channel, "/countersign resume all")) },
		"typed": func(d desk) { d.Ask(rig.Lead1, "resume all") },
	} {
		t.Run(route, func(t *testing.T) {
			d := newDesk(t, rig.Options{Edits: []string{"leads: [lead1, lead2]", "leads: [group:S0LEADS]"}, Workspace: func(c *slacksim.Config) {
				c.Groups = []slacksim.Group{{ID: "S0LEADS", Members: []string{rig.Lead1, rig.Lead2}}}
			}})
			d.Slash(rig.Lead1, "pause all")
			lift := d.groupsFail("internal_error")
			resume(d)
			d.Slash(rig.Lead2, "pause all")
			lift()
			d.hurry()
			d.Told(rig.Lead1, "stays paused")
			assert.Empty(t, d.Audit("resumed"))
		})
	}
}

func TestWhatOnlyLooksLikeANoDelaysNoWrite(t *testing.T) {
	d := newDesk(t, rig.Options{})
	d.Sim.Fail("users.info", slacksim.Fault{Times: slacksim.Always})
	d.Ask(rig.Stranger, "pause campaigns")
	assert.NotContains(t, d.Bot.Log(), "delivery put off", "it would wait in the lane that every write waits for")
}

// newInsistentModel proposes the refund when it is asked, and again whenever it hears "stale".
func newInsistentModel(t *testing.T) *rig.Model {
	return rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch last := p.Last(); {
		case strings.Contains(last, "Pay it"), strings.Contains(last, `"stale"`):
			a.Call("refund", `{"ticket_id":"TKT-2","amount_cents":24000}`)
		case strings.Contains(last, `"pending"`):
			a.Say("Waiting.")
		default:
			a.Say("Finished.")
		}
	})
}

func TestAnEditNeverLetsTheAgentPayWithoutAPerson(t *testing.T) {
	const limit, raisedLimit = "<= 20000", "<= 50000"
	for outcome, edits := range map[string][]string{
		"Denied": {limit, raisedLimit},
		"Stale":  {limit, raisedLimit, "minimum: 1", "minimum: 2"},
	} {
		t.Run(outcome, func(t *testing.T) {
			d := newDesk(t, rig.Options{Model: newInsistentModel(t)})
			thread := d.Ask(rig.Support1, "Pay it")
			card := thread.Wait(rig.Card)
			thread.Wait(rig.Agent, "Waiting.")
			if d.reload(edits...); outcome == "Denied" {
				d.Click(rig.Finance1, card, "Deny")
			}
			thread.Wait(rig.Card, outcome)
			thread.Wait(rig.Agent, "Finished.")
			assert.Equal(t, "0", d.refunds())
		})
	}
}

func TestThirtyRequestsOutliveAChangeOfWording(t *testing.T) {
	d := newDesk(t, rig.Options{})
	var threads []*rig.Thread
	for range 30 {
		threads = append(threads, d.Ask(rig.Support1, raise))
	}
	for _, thread := range threads {
		thread.Wait(rig.Card, "Waiting for approval")
	}
	d.reload("Change a ticket's priority", "Alter a ticket's priority")
	require.Eventually(t, func() bool { return strings.Count(d.Bot.Log(), `"event":"rejudged"`) == len(threads) }, patience, poll)
	assert.Zero(t, d.Sim.Calls("chat.update"))
	d.Click(rig.Lead2, threads[0].Wait(rig.Card), "Approve")
	threads[0].Wait(rig.Card, "Applied")
}

func TestTheCardAndItsDecidersFollowARole(t *testing.T) {
	d := newDesk(t, rig.Options{Edits: []string{"[finance1, finance2]", "[finance1]"}})
	thread, card := d.pending(rig.Channel, mediumRefund)
	require.Contains(t, card.PlainText(), "finance1")
	d.reload("finance: [finance1]", "finance: [finance2]")
	assert.NotContains(t, thread.Wait(rig.Card, "finance2").PlainText(), "finance1")
	d.Click(rig.Finance2, d.direct(rig.Finance2, rig.Card, "Waiting for approval"), "Approve")
	thread.Wait(rig.Card, "Applied")
}
