//go:build integration

package bot_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestANewCardAndItsCopiesDoNotWaitFor650Redraws(t *testing.T) {
	opts, leads := withManyLeads()
	d := newDesk(t, opts)
	threads := d.copiedTo(leads, 25)
	d.Sim.Fail(updateMessage, slacksim.Fault{RetryAfter: time.Hour, Times: slacksim.Always})
	for _, thread := range threads {
		d.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
		thread.Wait(rig.Agent, "was applied")
	}
	card := d.Ask(rig.Support1, raise).Wait(rig.Card)
	for _, lead := range leads {
		d.direct(lead, rig.Card, rig.RequestID(card))
	}
	assert.Equal(t, len(leads), d.Sim.Calls(openDirect))
}
