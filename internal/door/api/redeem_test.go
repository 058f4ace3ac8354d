package api_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const deploy = `{"action":"deploy","arguments":{"commit":"abc1234"}}`

func (d desk) approvedDeploy() (id string, thread *rig.Thread) {
	d.t.Helper()
	id, thread = d.pending(deploy)
	thread.Wait(rig.Card, "does the work itself")
	d.expect(d.redeem(id), 409, "not_redeemable")
	d.press(rig.Lead1, thread, id, "Approve")
	require.True(d.t, d.wait(id).Redeemable)
	thread.Wait(rig.Card, "Waiting to be redeemed")
	return id, thread
}

func (d desk) redeem(id string) rig.Response {
	d.t.Helper()
	return d.call(d.agent.Secret, "POST /v1/requests/"+id+"/redeem", "")
}

func TestAnApprovalIsRedeemedOnce(t *testing.T) {
	d := newDesk(t)
	id, thread := d.approvedDeploy()
	d.Restart()
	answers := make([]rig.Response, 5)
	var calls sync.WaitGroup
	for i := range answers {
		calls.Go(func() { answers[i] = d.redeem(id) })
	}
	calls.Wait()
	var signed []string
	for _, a := range answers {
		if a.Code() != "already_redeemed" {
			signed = append(signed, decode[wire.Redemption](t, d.expect(a, 200, "").Body).Token)
		}
	}
	require.Len(t, signed, 1)
	verifier, err := token.NewVerifier(token.Config{KeysURL: d.Bot.URL + "/.well-known/jwks.json", Audience: "https://deploy.example.com"})
	require.NoError(t, err)
	claims, err := verifier.Verify(d.Context(), signed[0])
	require.NoError(t, err)
	assert.Equal(t, id, claims.ID)
	assert.Equal(t, []string{"lead1"}, claims.Approvers)
	assert.JSONEq(t, `{"commit":"abc1234"}`, string(claims.Arguments))

	assert.Empty(t, thread.Wait(rig.Card, "Redeemed", "does not know whether the work was done").Buttons())
	assert.Contains(t, d.expect(d.propose(deploy), 403, "refused").Error.Message, "only once")
	assert.Len(t, d.Audit("redeemed"), 1)
	assert.Empty(t, d.Audit("applied"))
}

func TestTheSecondCheckRunsAtRedemption(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meanwhile func(desk, *rig.Thread, string)
		state     approvals.State
	}{
		"a fact moves":       {func(d desk, _ *rig.Thread, _ string) { d.Exec("UPDATE tickets SET priority = 'urgent'") }, approvals.Stale},
		"the action changes": {func(d desk, _ *rig.Thread, _ string) { d.Edit("deploy.example.com", "other.example.com") }, approvals.Stale},
		"time runs out":      {func(d desk, _ *rig.Thread, _ string) { d.Clock.Advance(30 * time.Minute) }, approvals.Expired},
		"a decider stops it": {func(d desk, thread *rig.Thread, id string) {
			d.press(rig.Lead2, thread, id, "Deny")
			thread.Wait(rig.Card, "Denied by lead2")
		}, approvals.Denied},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			id, thread := d.approvedDeploy()
			c.meanwhile(d, thread, id)
			d.expect(d.redeem(id), 409, "not_redeemable")
			assert.Equal(t, c.state, d.wait(id).State)
			thread.Wait(rig.Card, "Nothing was applied")
		})
	}
}

func TestAnApprovalThatNoLongerCountsIsAskedForAgain(t *testing.T) {
	d := newDesk(t)
	id, thread := d.approvedDeploy()
	d.Edit("leads: [lead1, ", "leads: [")
	d.expect(d.redeem(id), 409, "not_redeemable")
	thread.Wait(rig.Card, "Waiting for approval", "too few")
	d.Clock.Advance(time.Hour) // longer than an approval waits to be redeemed
	d.press(rig.Lead2, thread, id, "Approve")
	d.expect(d.redeem(id), 200, "")
}

func TestRedemptionWaitsUntilSlackConfirmsTheVoter(t *testing.T) {
	d := newDesk(t)
	id, _ := d.approvedDeploy()
	d.Clock.Advance(2 * time.Minute)
	lift := d.Sim.Fail("users.info", slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool {
		return c.Params.Get("user") == rig.Lead1
	}})
	d.expect(d.redeem(id), 503, "unavailable")
	lift()
	d.expect(d.redeem(id), 200, "")
}

func TestAPauseDelaysRedemption(t *testing.T) {
	d := newDesk(t)
	id, thread := d.approvedDeploy()
	thread.Ask(rig.Lead1, "pause deploy")
	d.Told(rig.Lead1, "Paused now")
	d.expect(d.redeem(id), 409, "paused")
	thread.Ask(rig.Lead2, "resume deploy")
	d.Told(rig.Lead2, "Done")
	d.expect(d.redeem(id), 200, "")
}

func TestTheAgentInSlackHasNoActionWithoutABackEnd(t *testing.T) {
	d := newDesk(t)
	d.Ask(rig.Support1, "deploy commit=abc1234").Wait(rig.Agent)
	assert.Empty(t, d.Audit("proposed"))
}
