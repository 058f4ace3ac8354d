package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAMistypedCommandIsNamedAndProposesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	r.Ask(rig.Support1, "refnud ticket_id=TKT-1 amount_cents=1500").Wait(rig.Agent, `There is no action "refnud"`, "refund ticket_id=…")
	r.Ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=15.00").Wait(rig.Agent, "must be a whole number")
	assert.Equal(t, "0", r.Value("SELECT count(*) FROM refunds"))
}
