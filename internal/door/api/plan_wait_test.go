package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAPlanThatNobodyApprovedRunsLaterOnlyIfItCouldBeProposedThen(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meanwhile func(desk)
		state     approvals.State
		priority  string
	}{
		"nothing changed": {func(desk) {}, approvals.Applied, "high"},
		"its token is revoked": {func(d desk) {
			require.NoError(d.t, d.Sim.Command(d.Context(), rig.Support1, rig.Channel, "/countersign revoke-token "+d.agent.Token.ID))
			d.Told(rig.Support1, "is revoked")
		}, approvals.Stale, "low"},
		"its owner lost the role": {func(d desk) {
			d.Edit("support: [support1, ", "support: [")
			d.Restart()
		}, approvals.Stale, "low"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, everyChangeAllowed...)
			owner, at := d.PersonalToken(rig.Support1), d.Clock.Now().Add(time.Hour).UTC().Format(time.RFC3339)
			id := d.expect(d.plan(with(planOf(raiseStep("TKT-1")), "not_before", at)), 201, "").ID
			c.meanwhile(d)
			d.Clock.Advance(time.Hour)
			assert.Equal(t, c.state, d.call(owner, "GET /v1/requests/"+id+"/wait?timeout=300", "").State)
			assert.Equal(t, c.priority, d.Priority("TKT-1"))
		})
	}
}
