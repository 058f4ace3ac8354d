package bot_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

var longNote = raise + " note=" + strings.Repeat("ж", 7000) + "DROP-EVERYTHING"

func TestDecidingOneOfTwoRequestsLeavesTheOther(t *testing.T) {
	d := newDesk(t, rig.Options{Model: rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if newestMessage(p).Text != "raise both" {
			a.Say("noted " + strings.ReplaceAll(p.Last(), `"`, " "))
			return
		}
		a.Call("set_priority", `{"ticket_id":"TKT-1","priority":"high"}`)
		a.Call("set_priority", `{"ticket_id":"TKT-2","priority":"high"}`)
	})})
	thread := d.Ask(rig.Support1, "raise both")
	d.Click(rig.Lead1, thread.Wait(rig.Card, "TKT-2"), "Approve")
	assert.Empty(t, thread.Wait(rig.Card, "TKT-2", "Applied").Buttons())
	assert.Contains(t, thread.Wait(rig.Card, "TKT-1", "Waiting").Buttons(), "Approve")
	assert.Equal(t, "low", d.Priority("TKT-1"))
}

func TestALongArgumentIsShownWholeBeforeTheButtons(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"just over a section": 3001, "over a card": 7900} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{})
			thread := d.Ask(rig.Support1, raise+" note="+strings.Repeat("ж", size-15)+"DROP-EVERYTHING")
			card := thread.Wait(rig.Card)
			var shown string
			for _, m := range d.Sim.Thread(rig.Channel, thread.Root.TS)[1:] {
				require.LessOrEqual(t, m.TS, card.TS)
				shown += m.PlainText()
			}
			assert.Equal(t, size-15, strings.Count(shown, "ж"))
			assert.Contains(t, shown, "DROP-EVERYTHING")
		})
	}
}

func TestApprovalWaitsUntilTheLongValuesAreDelivered(t *testing.T) {
	d := newDesk(t, rig.Options{})
	hold := make(chan struct{})
	d.Sim.Fail(postMessage, slacksim.Fault{Hold: hold, Match: func(c slacksim.Call) bool { return strings.Contains(c.Text, "part 2 of") }})
	thread := d.Ask(rig.Support1, longNote)
	approve := "approve " + rig.RequestID(thread.Wait(rig.Notice, "part 1 of"))
	thread.Ask(rig.Lead1, approve)
	d.Told(rig.Lead1, "has not been shown yet")
	require.Equal(t, "low", d.Priority("TKT-1"))

	close(hold)
	thread.Wait(rig.Card)
	thread.Drain(rig.Support1)
	thread.Ask(rig.Lead1, approve)
	thread.Wait(rig.Card, "Applied")
}

func TestAButtonVouchesOnlyForItsOwnCard(t *testing.T) {
	d := newDesk(t, rig.Options{})
	_, other := d.pending(rig.Channel, raise)
	hold := make(chan struct{})
	defer close(hold)
	d.Sim.Fail(postMessage, slacksim.Fault{Hold: hold, Match: func(c slacksim.Call) bool { return strings.Contains(c.Text, "part 2 of") }})
	unshown := rig.RequestID(d.Ask(rig.Support1, longNote).Wait(rig.Notice, "part 1 of"))
	d.must(d.Sim.ClickForged(d.Context(), rig.Lead1, other, "countersign_approve", unshown))
	d.Told(rig.Lead1, "has not been shown yet")
	assert.Empty(t, d.Audit("decision"))
}

func TestAReasonTooLongForTheCardIsGivenInANotice(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	thread.Ask(rig.Lead1, "deny "+rig.RequestID(card)+" "+strings.Repeat("a\u202E", 250)+"THE-END")
	thread.Wait(rig.Card, "Denied", "shown in full in the notice")
	thread.Wait(rig.Notice, "THE-END")
}

// Each loss is noticed by its event, or else by looking after a restart.
func heardOrNot(t *testing.T, opts rig.Options, test func(t *testing.T, d desk, happen func(func() error))) {
	t.Run("heard", func(t *testing.T) {
		d := newDesk(t, opts)
		test(t, d, func(change func() error) { d.must(change()) })
	})
	t.Run("while down", func(t *testing.T) {
		d := newDesk(t, opts)
		test(t, d, func(change func() error) {
			d.down()
			d.unheard(change())
			d.Start()
		})
	})
}

func TestADeletedCardIsPostedAgain(t *testing.T) {
	t.Parallel()
	heardOrNot(t, rig.Options{}, func(t *testing.T, d desk, happen func(func() error)) {
		thread, card := d.pending(rig.Channel, raise)
		happen(func() error { return d.Sim.Delete(d.Context(), card) })
		d.Click(rig.Lead1, thread.Wait(rig.Card, "Waiting"), "Approve")
		thread.Wait(rig.Agent, "was applied")
		assert.Len(t, thread.All(rig.Card), 1)
	})
}

func TestADeletedLongValueIsPostedAgainWithTheCardAfterIt(t *testing.T) {
	t.Parallel()
	heardOrNot(t, rig.Options{}, func(t *testing.T, d desk, happen func(func() error)) {
		thread, old := d.pending(rig.Channel, longNote)
		happen(func() error { return d.Sim.Delete(d.Context(), thread.Wait(rig.Notice, "DROP-EVERYTHING")) })
		part := thread.Wait(rig.Notice, "DROP-EVERYTHING")
		moved, card := thread.Wait(rig.Notice, "has moved"), thread.Wait(rig.Card, "Waiting")
		assert.Equal(t, old.TS, moved.TS)
		assert.Empty(t, moved.Buttons())
		assert.Greater(t, card.TS, part.TS)
		d.Click(rig.Lead1, card, "Approve")
		thread.Wait(rig.Card, "Applied")
	})
}

func TestACardThatKeepsBeingDeletedClosesItsRequest(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread := d.Ask(rig.Support1, raise)
	for range 11 {
		d.must(d.Sim.Delete(d.Context(), thread.Wait(rig.Card)))
	}
	thread.Wait(rig.Notice, "Undeliverable", "keeps being deleted")
}

var closings = map[string]func(*slacksim.Sim, context.Context, string) error{
	"archived": (*slacksim.Sim).Archive, "bot removed": (*slacksim.Sim).RemoveBot,
}

func TestARequestIsClosedAndItsRequesterToldWhenItsChannelIs(t *testing.T) {
	t.Parallel()
	for name, shut := range closings {
		for _, channel := range []string{rig.Channel, private} {
			t.Run(name+" "+channel, func(t *testing.T) {
				t.Parallel()
				opts := rig.Options{Workspace: withChannel(private, slacksim.Private, rig.Support1, rig.Lead1)}
				heardOrNot(t, opts, func(t *testing.T, d desk, happen func(func() error)) {
					_, card := d.pending(channel, raise)
					d.hurry()
					happen(func() error { return shut(d.Sim, d.Context(), channel) })
					d.direct(rig.Support1, rig.Notice, "Undeliverable", rig.RequestID(card))
					d.Click(rig.Lead1, card, "Approve")
					d.direct(rig.Lead1, rig.Notice, "already undeliverable")
					assert.Equal(t, "low", d.Priority("TKT-1"))
				})
			})
		}
	}
}

func TestACardThatCannotBePostedClosesItsRequest(t *testing.T) {
	t.Parallel()
	for name, shut := range closings {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{})
			hold := make(chan struct{})
			d.Sim.Fail(postMessage, slacksim.Fault{Hold: hold})
			d.Ask(rig.Support1, raise)
			d.must(d.Sim.WaitCalls(d.Context(), postMessage, 1))
			d.must(shut(d.Sim, d.Context(), rig.Channel))
			close(hold)
			d.direct(rig.Support1, rig.Notice, "Undeliverable", "Nothing was applied")
		})
	}
}

func TestACardInAReopenedChannelIsSettledOnceSomeoneUsesIt(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	d.must(d.Sim.Archive(d.Context(), rig.Channel))
	d.direct(rig.Support1, rig.Notice, "Undeliverable")
	d.must(d.Sim.Unarchive(d.Context(), rig.Channel))
	d.Click(rig.Lead1, card, "Approve")
	assert.Empty(t, thread.Wait(rig.Card, "Undeliverable").Buttons())
}
