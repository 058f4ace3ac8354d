package bot_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestThoseYetToVoteAreRemindedByTheCardAndThenByALinkToIt(t *testing.T) {
	d := newDesk(t, ruled("quorum: 2, remind: [1h, 2h]"))
	thread, card := d.pending(rig.Channel, raise)
	d.Click(rig.Lead1, card, "Approve")
	d.Clock.Advance(time.Hour)
	own := d.direct(rig.Lead2, rig.Card, "1 of 2")
	d.Clock.Advance(time.Hour)
	assert.Contains(t, string(d.direct(rig.Lead2, rig.Notice, "Still waiting", "TKT-1").Blocks), permalink(own))

	d.Click(rig.Lead2, own, "Approve")
	thread.Wait(rig.Agent, "was applied")
	assert.Len(t, d.inbox(rig.Lead2), 2)
	assert.Empty(t, d.inbox(rig.Lead1))
}

func TestAReminderThatLandedJustBeforeACrashIsNotSentAgain(t *testing.T) {
	d := newDesk(t, ruled("send_to: [direct_messages], remind: [1h]"))
	d.Ask(rig.Support1, raise)
	card := d.direct(rig.Lead1, rig.Card)
	hold := make(chan struct{})
	defer close(hold)
	d.Sim.Fail(postMessage, slacksim.Fault{Landed: true, Hold: hold, Match: func(c slacksim.Call) bool { return c.Channel == card.Channel }})
	d.Clock.Advance(time.Hour)
	d.direct(rig.Lead1, rig.Notice, "Still waiting")
	d.Restart()
	d.Click(rig.Lead2, d.direct(rig.Lead2, rig.Card, "Waiting"), "Approve")
	d.direct(rig.Lead1, rig.Card, "Applied") // in the same lane, after the reminder
	assert.Len(t, d.inbox(rig.Lead1), 2)
}

func TestAfterDowntimeAnEscalationIsToldOnceAndReachesTheNewDeciders(t *testing.T) {
	d := newDesk(t, ruled("remind: [1h, 2h], escalate: {after: 3h, to: [finance]}"))
	thread, card := d.pending(private, raise)
	assert.Contains(t, card.PlainText(), "Escalates to finance")
	d.down()
	d.Clock.Advance(4 * time.Hour)
	d.Start()
	deciders := []string{rig.Lead1, rig.Lead2, rig.Finance1, rig.Finance2}
	for _, user := range deciders {
		assert.NotContains(t, string(d.direct(user, rig.Card, "Escalated to finance").Blocks), private)
	}
	d.Click(rig.Finance2, d.direct(rig.Finance2, rig.Card), "Approve")
	thread.Wait(rig.Agent, "was applied")
	assert.Len(t, thread.All(rig.Notice, "escalated: finance may now decide"), 1)
	for _, user := range deciders {
		d.direct(user, rig.Card, "Applied")
		assert.Len(t, d.inbox(user), 1)
	}
}

func TestSomeoneWhoHasLostTheRoleIsNotReminded(t *testing.T) {
	d := newDesk(t, ruled("remind: [1h]"))
	thread, _ := d.pending(rig.Channel, raise)
	d.Edit("leads: [lead1, lead2]", "leads: [lead2, finance1]")
	d.Restart()
	d.Clock.Advance(time.Hour)
	d.direct(rig.Lead2, rig.Card)
	d.Click(rig.Finance1, d.direct(rig.Finance1, rig.Card), "Approve")
	thread.Wait(rig.Agent, "was applied")
	assert.Empty(t, d.inbox(rig.Lead1))
}
