package e2e

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var previous = flag.String("previous", "", "the absolute `PATH` of the program of a release with an older store format")

// A fixture is a bbolt file. Here the older program writes the store itself, so it can be on PostgreSQL.
func TestUpgradeFromThePreviousProgram(t *testing.T) {
	if *previous == "" {
		t.Skip("this needs -previous")
	}
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Stopped: true})
	r.Program = *previous
	r.Start()
	refund := r.Ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=150000")
	r.Click(rig.Finance1, refund.Wait(rig.Card), "Approve")
	oldCard := refund.Wait(rig.Card, "Approved so far by: finance1")
	saveIn(t, r, "audit.pub", runWell(t, r, "audit key"))
	saveIn(t, r, "checkpoint.json", runWell(t, r, "audit checkpoint"))
	r.Bot.Stop()

	r.Program = ""
	r.Start()
	r.Click(rig.Finance2, oldCard, "Approve")
	refund.Wait(rig.Card, "Applied", "finance1", "finance2")
	assert.Equal(t, "150000", r.Value("SELECT sum(amount_cents) FROM refunds"))
	r.Bot.Stop()

	r.Program = *previous
	for _, command := range []string{"serve", "audit verify"} {
		runBadly(t, r, command, "its format is version")
	}
	r.Program = ""
	runWell(t, r, verifyFixture, "Not covered")
}
