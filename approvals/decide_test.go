package approvals_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

func TestDecideRefuses(t *testing.T) {
	type decision = approvals.Decision
	edit := func(pairs ...string) func(*desk, approvals.Request) {
		return func(d *desk, _ approvals.Request) { d.reconfigure(pairs...) }
	}
	// lead1 has asked for a refund that needs two of finance, of whom lead1 is one.
	for name, c := range map[string]struct {
		before   func(*desk, approvals.Request)
		decision decision
		refusal  approvals.Refusal
		state    approvals.State
	}{
		"a stranger":          {decision: decision{Account: "U0STRANGER"}, refusal: approvals.UnknownPerson},
		"no account":          {decision: decision{}, refusal: approvals.UnknownPerson},
		"a stranger's cancel": {decision: decision{Account: "U0STRANGER", Choice: approvals.Cancel}, refusal: approvals.UnknownPerson},
		"a deactivated decider": {
			before:   func(d *desk, _ approvals.Request) { d.deactivate(finance1) },
			decision: decision{Account: finance1}, refusal: approvals.Deactivated,
		},
		"an unknown ID":                  {decision: decision{Account: finance1, Request: "0123456789"}, refusal: approvals.NoSuchRequest},
		"an unknown choice":              {decision: decision{Account: finance1, Choice: "maybe"}, refusal: approvals.Malformed},
		"an endless reason":              {decision: decision{Account: finance1, Reason: strings.Repeat("é", approvals.MaxReason+1)}, refusal: approvals.Malformed},
		"the requester, though an admin": {decision: decision{Account: lead1}, refusal: approvals.OwnRequest},
		"the requester's denial":         {decision: decision{Account: lead1, Choice: approvals.Deny}, refusal: approvals.OwnRequest},
		"the requester's other account":  {decision: decision{Account: lead1Alt}, refusal: approvals.OwnRequest},
		"the requester's new account": {
			before:   edit("[U0LEAD1, U0LEAD1ALT]", "[U0LEAD1NEW]"),
			decision: decision{Account: "U0LEAD1NEW"}, refusal: approvals.OwnRequest,
		},
		"the requester's account, given to another name": {
			before:   edit("[U0LEAD1, U0LEAD1ALT]", "U0LEAD1", "slack: U0FINANCE2", "slack: U0LEAD1ALT"),
			decision: decision{Account: lead1Alt}, refusal: approvals.OwnRequest,
		},
		"an admin without the role": {decision: decision{Account: lead2}, refusal: approvals.LacksRole},
		"a denial without the role": {decision: decision{Account: support1, Choice: approvals.Deny}, refusal: approvals.LacksRole},
		"a role since removed": {
			before:   edit("[finance1, finance2, lead1]", "[]"),
			decision: decision{Account: finance1}, refusal: approvals.LacksRole,
		},
		"a decider's cancel": {decision: decision{Account: finance1, Choice: approvals.Cancel}, refusal: approvals.NotRequester},
		"a second vote, from a second account": {
			before: func(d *desk, r approvals.Request) {
				d.must(finance1, approvals.Approve, r)
				d.reconfigure("slack: U0FINANCE1", "slack: [U0FINANCE1, U0FINANCE1B]")
			},
			decision: decision{Account: "U0FINANCE1B"}, refusal: approvals.AlreadyVoted,
		},
		"a second vote, under a new name": {
			before: func(d *desk, r approvals.Request) {
				d.must(finance1, approvals.Approve, r)
				d.reconfigure("finance1: {", "renamed: {", "[finance1, finance2", "[renamed, finance2")
			},
			decision: decision{Account: finance1}, refusal: approvals.AlreadyVoted,
		},
		"a denied request": {
			before:   func(d *desk, r approvals.Request) { d.must(finance2, approvals.Deny, r) },
			decision: decision{Account: finance1}, refusal: approvals.AlreadySettled, state: approvals.Denied,
		},
		"an outcome for what never ran": {decision: decision{Account: finance1, Choice: approvals.WasApplied}, refusal: approvals.AlreadySettled},
		"an overdue request whose timer is late": {
			before:   func(d *desk, _ approvals.Request) { d.clock.Advance(7 * 24 * time.Hour) },
			decision: decision{Account: finance1}, refusal: approvals.AlreadySettled, state: approvals.Expired,
		},
		"a changed definition": {
			before:   edit("+ :amount_cents", "+ 2 * :amount_cents"),
			decision: decision{Account: finance1}, refusal: approvals.DefinitionChanged, state: approvals.Stale,
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "[finance1, finance2]", "[finance1, finance2, lead1]")
			r := d.propose("refund", twoRefund, lead1)
			if c.before != nil {
				c.before(d, r)
			}
			if c.decision.Request == "" {
				c.decision.Request = r.ID
			}
			if c.decision.Choice == "" {
				c.decision.Choice = approvals.Approve
			}
			if c.state == "" {
				c.state = approvals.Pending
			}
			votes := d.get(r).Votes

			ruling := d.decide(c.decision)
			assert.Equal(t, c.refusal, ruling.Refusal)
			assert.NotEmpty(t, ruling.Message)
			assert.Equal(t, c.state, d.get(r).State)
			assert.Equal(t, votes, d.get(r).Votes)
			audited := d.audited("decision_refused")
			require.Len(t, audited, 1)
			assert.Equal(t, string(c.refusal), audited[0].Refusal)
			assert.Equal(t, string(c.decision.Account), audited[0].Account)
		})
	}
}

func TestApprovalWaitsForDelivery(t *testing.T) {
	d := newDesk(t)
	approve := func(r approvals.Request, shown bool) approvals.Refusal {
		return d.decide(approvals.Decision{Account: lead2, Request: r.ID, Choice: approvals.Approve, Shown: shown}).Refusal
	}
	r := d.submit("set_priority", raise, support1)
	assert.Equal(t, approvals.NotDelivered, approve(r, false))
	assert.Empty(t, approve(r, true), "the door vouches that they had it all")

	d.must(lead2, approvals.Deny, d.submit("set_priority", raise, support1))
}

func TestATailNamesARequest(t *testing.T) {
	d := newDesk(t)
	r, other := d.propose("set_priority", raise, support1), d.propose("set_priority", raise, support1)
	deny := func(ref string) approvals.Refusal {
		return d.decide(approvals.Decision{Account: lead2, Request: ref, Choice: approvals.Deny}).Refusal
	}
	assert.Equal(t, approvals.NoSuchRequest, deny(r.ID[21:]), "five characters are too few")
	assert.Equal(t, approvals.NoSuchRequest, deny(r.ID[:20]), "a head is no tail")
	assert.Empty(t, deny(strings.ToLower(r.ID[20:])))
	assert.Equal(t, approvals.AlreadySettled, deny(r.ID[20:]))
	assert.Equal(t, approvals.Pending, d.get(other).State)
}

func TestAnAmbiguousTailDecidesNothing(t *testing.T) {
	d := newDesk(t)
	r := d.propose("set_priority", raise, support1)
	d.update(r.ID, func(tx *store.Tx) { approvals.IndexTail(tx, strings.Repeat("0", 20)+r.ID[20:], r.Thread) })

	assert.Equal(t, approvals.AmbiguousID, d.decide(approvals.Decision{Account: lead2, Request: r.ID[20:], Choice: approvals.Approve}).Refusal)
	d.must(lead2, approvals.Approve, r)
}

func TestAVoteThatNoLongerCountsDoesNotFillTheQuorum(t *testing.T) {
	d := newDesk(t, "[finance1, finance2]", "[finance1, finance2, lead2]")
	r := d.propose("refund", twoRefund, support1)
	d.must(finance1, approvals.Approve, r)
	d.reconfigure("[finance1, finance2, lead2]", "[finance2, lead2]")
	d.must(finance2, approvals.Approve, r)
	require.Equal(t, approvals.Pending, d.get(r).State)

	d.must(lead2, approvals.Approve, r)
	d.work()
	assert.Equal(t, approvals.Applied, d.settled(r).State)
}

func TestOneDenialEndsARequestThatHasAVote(t *testing.T) {
	d := newDesk(t)
	r := d.propose("refund", twoRefund, support1)
	d.must(finance1, approvals.Approve, r)
	require.Empty(t, d.decide(approvals.Decision{Account: finance2, Request: r.ID, Choice: approvals.Deny, Reason: "too much"}).Refusal)
	r = d.get(r)
	assert.Equal(t, approvals.Denied, r.State)
	assert.Equal(t, "too much", r.Closing.Reason)
	assert.Equal(t, "finance2", d.audited("denied")[0].Person)
}

func TestOncePerIsGivenBackOnlyIfNothingWasApplied(t *testing.T) {
	for state, end := range map[approvals.State]func(*desk, approvals.Request){
		approvals.Denied:    func(d *desk, r approvals.Request) { d.must(finance1, approvals.Deny, r) },
		approvals.Cancelled: func(d *desk, r approvals.Request) { d.must(support1, approvals.Cancel, r) },
		approvals.Expired:   func(d *desk, _ approvals.Request) { d.clock.Advance(7 * 24 * time.Hour) },
		approvals.Undeliverable: func(d *desk, r approvals.Request) {
			d.update(r.ID, func(tx *store.Tx) { d.MarkUndeliverable(tx, r.ID, "gone") })
		},
		approvals.Stale: func(d *desk, r approvals.Request) {
			d.exec("UPDATE orders SET customer = 'Other'")
			d.must(finance1, approvals.Approve, r)
		},
		approvals.Applied: func(d *desk, r approvals.Request) { d.must(finance1, approvals.Approve, r) },
	} {
		t.Run(string(state), func(t *testing.T) {
			d := newDesk(t)
			d.work()
			r := d.propose("refund", oneRefund, support1)
			assert.Contains(t, d.submit("refund", oneRefund, support2).Reason, "request "+r.ID+" for it is pending")

			end(d, r)
			require.Equal(t, state, d.settled(r).State)
			d.exec("DELETE FROM refunds; UPDATE orders SET refunded_cents = 0") // so that no rule stands in the way
			again := d.submit("refund", oneRefund, support2)
			if state == approvals.Applied {
				assert.Contains(t, again.Reason, "only once")
			} else {
				assert.Equal(t, approvals.Pending, again.State)
			}
		})
	}
}

func TestTooFewApproversRefuseTheProposal(t *testing.T) {
	d := newDesk(t)
	refused := func(action, arguments string, by ...identity.Account) string {
		r := d.submit(action, arguments, by...)
		assert.Equal(t, approvals.Refused, r.State)
		assert.Empty(t, r.ID)
		return r.Reason
	}
	assert.Contains(t, refused("set_priority", raise, lead1Alt, lead2), "its requesters (lead1, lead2) may not approve. That leaves: nobody")
	assert.Contains(t, refused("refund", smallRefund), "Nobody asked")
	d.deactivate(finance2)
	assert.Contains(t, refused("refund", twoRefund, support1), "2 people from finance")
	d.reconfigure("leads: [lead1, lead2]", "leads: []")
	assert.Contains(t, refused("set_priority", raise, support1), "Too few people")
	assert.Len(t, d.audited("proposal_refused"), 4)
}
