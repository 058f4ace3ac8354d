package approvals_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
)

func suggestion(by identity.Account, r approvals.Request, arguments string) approvals.Decision {
	return approvals.Decision{Account: by, Request: r.ID, Choice: approvals.Suggest, Arguments: arguments}
}

// suggested returns a payout for which someone has suggested another amount.
func (d *desk) suggested(by identity.Account, cents, instead int) approvals.Request {
	d.t.Helper()
	r := d.propose("payout", payoutArguments("a", cents), support1)
	require.Empty(d.t, d.atDoor(suggestion(by, r, fmt.Sprintf(`{"cents":%d}`, instead))).Refusal)
	return d.get(r)
}

func (d *desk) followUp(by identity.Account, choice approvals.Choice, r approvals.Request) approvals.Ruling {
	d.t.Helper()
	return d.atDoor(approvals.Decision{Account: by, Request: r.ID, Choice: choice})
}

// proposedBy returns the request that Accept or Undo proposes.
func (d *desk) proposedBy(by identity.Account, choice approvals.Choice, r approvals.Request) approvals.Request {
	d.t.Helper()
	ruling := d.followUp(by, choice, r)
	require.Empty(d.t, ruling.Refusal, ruling.Message)
	return d.get(approvals.Request{ID: d.get(r).FollowUp})
}

func (d *desk) approveShown(by identity.Account, r approvals.Request) approvals.Refusal {
	return d.decide(approvals.Decision{Account: by, Request: r.ID, Choice: approvals.Approve, Shown: true}).Refusal
}

func TestASuggestionIsAnApprovalOnlyOfWhatItsDeciderSaw(t *testing.T) {
	for name, c := range map[string]struct {
		instead   int
		meanwhile func(*desk)
		carries   bool
	}{
		"nothing changed":          {120, func(*desk) {}, true},
		"the wording changed":      {120, func(d *desk) { d.edit("Too much", "Far too much") }, true},
		"a fact moved":             {120, func(d *desk) { d.exec("INSERT INTO payouts VALUES ('a', 1, '', NULL)") }, false},
		"what it runs changed":     {120, func(d *desk) { d.edit(":cents, :ref", "2 * :cents, :ref") }, false},
		"they have left":           {120, func(d *desk) { d.deactivate(finance1) }, false},
		"they lost the role":       {120, func(d *desk) { d.edit("[finance1, finance2]", "[finance2]") }, false},
		"it needs a reason":        {120, func(d *desk) { d.edit("expires: 48h", "reason: required") }, false},
		"it would have expired":    {120, func(d *desk) { d.edit("expires: 48h", "expires: 1h"); d.clock.Advance(time.Hour) }, false},
		"others decide the values": {byLead, func(*desk) {}, false},
	} {
		t.Run(name, func(t *testing.T) {
			d := newTill(t)
			r := d.suggested(finance1, byTwo, c.instead)
			c.meanwhile(d)
			next := d.proposedBy(support1, approvals.Accept, r)
			assert.JSONEq(t, payoutArguments("a", c.instead), string(next.Arguments))
			assert.Equal(t, c.carries, next.State == approvals.Approved)
			assert.Equal(t, c.carries, len(next.Votes) == 1)
		})
	}
}

func TestASuggestionIsAnApprovalOnlyWithItsSignInAndItsCard(t *testing.T) {
	for name, c := range map[string]struct{ signedIn, shown bool }{"both": {true, true}, "no sign-in": {false, true}, "no card": {true, false}} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.serve(answering(0, nil), func(def *approvals.Definition) { def.Rules[1].SignIn = time.Minute })
			r := d.submit("pay", `{"to":1}`, support1)
			decision := suggestion(finance1, r, `{"to":2}`)
			if decision.Shown = c.shown; c.signedIn {
				decision.SignedIn = d.clock.Now()
			}
			require.Empty(t, d.atDoor(decision).Refusal)
			assert.Equal(t, c.signedIn && c.shown, d.proposedBy(support1, approvals.Accept, r).State == approvals.Approved)
		})
	}
}

func TestASuggestionIsOneVoteOfTwo(t *testing.T) {
	d := newTill(t)
	d.work()
	r := d.propose("payout", payoutArguments("a", 300), support1)
	d.must(finance2, approvals.Approve, r)
	require.Empty(t, d.atDoor(suggestion(finance1, r, `{"cents":250}`)).Refusal)
	next := d.proposedBy(support1, approvals.Accept, r)
	assert.Equal(t, approvals.Pending, next.State, "the other approval was of other values")
	assert.Equal(t, approvals.AlreadyVoted, d.approveShown(finance1, next))
	assert.Empty(t, d.approveShown(finance2, next))
	assert.Equal(t, approvals.Applied, d.settled(next).State)
}

func TestASuggestionIsAcceptedOnceAndInTime(t *testing.T) {
	d := newTill(t, "    once_per: args.ref\n", "")
	r, late := d.suggested(finance1, byFinance, 120), d.suggested(finance1, byFinance, 130)
	second := approvals.Decision{Account: support1, Request: r.ID, Choice: approvals.Accept}
	_, err := d.PrepareDecision(d.ctx, &second, nil)
	require.NoError(t, err)
	d.must(support1, approvals.Cancel, d.proposedBy(support1, approvals.Accept, r))
	assert.Equal(t, approvals.NotOffered, d.decide(second).Refusal)

	d.clock.Advance(48 * time.Hour)
	assert.Contains(t, d.followUp(support1, approvals.Accept, late).Message, "expired")
	assert.Empty(t, d.get(late).Offer)
}

func TestAcceptingGoesThroughPolicy(t *testing.T) {
	d := newTill(t)
	r := d.suggested(finance1, byFinance, 301)
	ruling := d.followUp(support1, approvals.Accept, r)
	assert.Equal(t, approvals.NotProposed, ruling.Refusal)
	assert.Contains(t, ruling.Message, "Too much")
	assert.Len(t, d.audited("proposal_refused"), 1)
}

func TestASuggestionThatDoesNotFitDeniesNothing(t *testing.T) {
	d := newTill(t)
	r := d.propose("payout", payoutArguments("a", byFinance), support1)
	for _, arguments := range []string{``, `[]`, `{}`, `{"cents":110}`, `{"cents":"1"}`, `{"cents":null}`, `{"other":1}`, `{"cents":1,"cents":2}`} {
		assert.Equal(t, approvals.BadValues, d.atDoor(suggestion(finance1, r, arguments)).Refusal, arguments)
	}
	assert.Equal(t, approvals.OwnRequest, d.atDoor(suggestion(support1, r, `{"cents":1}`)).Refusal)
	assert.Equal(t, approvals.LacksRole, d.atDoor(suggestion(lead1, r, `{"cents":1}`)).Refusal)
	assert.Equal(t, approvals.Pending, d.get(r).State)
}

func TestASuggestionThatWasKeptDeniesEvenIfItDoesNotFit(t *testing.T) {
	d := newTill(t)
	d.financeFromGroup("finance1")
	r := d.propose("payout", payoutArguments("a", byFinance), support1)
	assert.Equal(t, approvals.RolesUnknown, d.decide(suggestion(finance2, r, `{"cents":"less"}`)).Refusal)
	d.must(finance1, approvals.Approve, r)
	d.readGroup(finance2)
	d.work()
	assert.Equal(t, approvals.Denied, d.settled(r).State)
}

func TestASuggestionIsNoApprovalWhileANoIsKept(t *testing.T) {
	d := newTill(t)
	d.financeFromGroup("finance1")
	r := d.propose("payout", payoutArguments("a", byFinance), support1)
	assert.Equal(t, approvals.RolesUnknown, d.refusal(finance2, approvals.Deny, r))
	require.Empty(t, d.atDoor(suggestion(finance1, r, `{"cents":120}`)).Refusal)
	assert.Equal(t, approvals.Pending, d.proposedBy(support1, approvals.Accept, r).State)
}

func TestADenialEndsASuggestion(t *testing.T) {
	for _, by := range []identity.Account{finance1, finance2} {
		t.Run(string(by), func(t *testing.T) {
			d := newTill(t)
			r := d.suggested(finance1, byFinance, 120)
			assert.Equal(t, approvals.LacksRole, d.refusal(support2, approvals.Deny, r))
			d.must(by, approvals.Deny, r)
			assert.Equal(t, approvals.NotOffered, d.followUp(support1, approvals.Accept, r).Refusal)
			assert.Equal(t, approvals.AlreadySettled, d.refusal(by, approvals.Deny, r))
		})
	}
}
