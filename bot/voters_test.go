package bot_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// carryLate has a second vote follow the first by an hour, in which no event is heard.
func (d desk) carryLate(meanwhile func()) *rig.Thread {
	thread, card := d.pending(rig.Channel, largeRefund)
	d.Click(rig.Finance1, card, "Approve")
	thread.Drain(rig.Support1)
	d.Clock.Advance(time.Hour)
	d.Sim.SetEventsURL()
	meanwhile()
	d.Sim.SetEventsURL(d.Bot.EventsURL())
	d.Click(rig.Finance2, card, "Approve")
	return thread
}

func TestTheWriteFindsAVoterWhoLeftUnheard(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread := d.carryLate(func() { d.unheard(d.Sim.Deactivate(d.Context(), rig.Finance1)) })
	card := d.await(thread, func(m slacksim.Message) bool {
		return rig.Is(rig.Card, "Too few people")(m) || rig.Is(rig.Card, "Applied")(m)
	})
	assert.True(t, rig.Is(rig.Card, "Waiting for approval", "1 of 2")(card))
	assert.Equal(t, "0", d.Value("SELECT count(*) FROM refunds"))
}

func TestTheWriteWaitsUntilSlackConfirmsItsVoters(t *testing.T) {
	for name, answers := range map[string]bool{"Slack returns": true, "Slack stays away": false} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{})
			var lift func()
			thread := d.carryLate(func() {
				lift = d.Sim.Fail("users.info", slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool {
					return c.Params.Get("user") == rig.Finance1
				}})
			})
			d.hurry()
			thread.Wait(rig.Card, "cannot be confirmed just now")
			assert.Equal(t, "0", d.Value("SELECT count(*) FROM refunds"))
			if answers {
				lift()
				thread.Wait(rig.Card, "Applied")
				assert.Equal(t, "1", d.Value("SELECT count(*) FROM refunds"))
				return
			}
			d.hurryBy(time.Minute)
			thread.Wait(rig.Card, "could not be confirmed in time")
			assert.Equal(t, "0", d.Value("SELECT count(*) FROM refunds"))
		})
	}
}
