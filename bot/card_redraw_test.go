package bot_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const updateMessage = "chat.update"

func TestARedrawIsTriedAgainAfterAnErrorThatCanPass(t *testing.T) {
	t.Parallel()
	for _, code := range []string{"update_failed", "external_channel_migrating", "accesslimited", "an_error_that_slack_adds_later"} {
		t.Run(code, func(t *testing.T) {
			d := newDesk(t, rig.Options{})
			thread, card := d.pending(rig.Channel, largeRefund)
			d.Sim.Fail(updateMessage, slacksim.Fault{Error: code})
			d.Click(rig.Finance1, card, "Approve")
			d.until(func() bool { return thread.All(rig.Card)[0].Updates > 0 })
			d.Click(rig.Finance2, card, "Approve")
			assert.Equal(t, card.TS, thread.Wait(rig.Card, "Applied").TS)
		})
	}
}

func TestACardThatCannotBeRedrawnCanStillBeDecided(t *testing.T) {
	t.Parallel()
	for code, postFails := range map[string]bool{"invalid_blocks": false, "restricted_action": false, "edit_window_closed": true} {
		t.Run(code, func(t *testing.T) {
			d := newDesk(t, rig.Options{})
			thread, card := d.pending(rig.Channel, largeRefund)
			d.Sim.Fail(updateMessage, slacksim.Fault{Error: code, Times: slacksim.Always})
			if postFails {
				d.Sim.Fail(postMessage, slacksim.Fault{Error: "invalid_blocks", Times: slacksim.Always, Match: ofKind(rig.Card)})
			}
			d.Click(rig.Finance1, card, "Approve")
			d.Bot.WaitLog("cannot redraw a card")
			d.Click(rig.Finance2, card, "Approve")
			thread.Wait(rig.Notice, "Applied") // the card cannot say so
			assert.Equal(t, "1", d.Value("SELECT count(*) FROM refunds"))
		})
	}
}

func TestARedrawThatKeepsFailingDoesNotHoldUpItsThread(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, largeRefund)
	lift := d.Sim.Fail(updateMessage, slacksim.Fault{Error: "update_failed", Times: slacksim.Always})
	d.hurryBy(2 * time.Second)
	d.Click(rig.Finance1, card, "Approve")
	d.Click(rig.Finance2, card, "Approve")
	thread.Wait(rig.Notice, "Applied")
	thread.Wait(rig.Agent, "was applied")
	lift()
	assert.Equal(t, card.TS, thread.Wait(rig.Card, "Applied").TS)
}

func TestAnAnswerIsPostedAgainIfItsDraftCannotBeEdited(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	p.stream(thread, "First words. ", "First words")
	p.Sim.Fail(updateMessage, slacksim.Fault{Error: "update_failed", Times: slacksim.Always})
	p.pieces <- "THE-END"
	close(p.pieces)
	p.hurry()
	p.await(thread, finished)
}
