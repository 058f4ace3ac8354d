package approvals_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// newSendingDesk has set_priority and get_ticket send their results to the requester.
func newSendingDesk(t *testing.T, edits ...string) *desk {
	const returns = "    returns: {to: requester}\n"
	d := newDesk(t, append([]string{
		"  set_priority:\n", "  set_priority:\n" + returns, "  get_ticket:\n", "  get_ticket:\n" + returns,
		"\npeople:\n", "\npeople:\n  alerts: {bot: B0ALERTS}\n  remote: {email: remote@example.com}\n",
	}, edits...)...)
	d.rewire(func(c *approvals.Config) { c.SendResult = func(*store.Tx, approvals.Request, *approvals.Parcel) {} })
	return d
}

// submitFrom has support1 and support2 as its requesters.
func (d *desk) submitFrom(origin approvals.Origin, action, arguments string) (r approvals.Request) {
	d.t.Helper()
	origin.Thread, origin.Session, origin.Requesters = "thread", "session", []identity.Person{{Name: "support1"}, {Name: "support2"}}
	p, err := d.PrepareFrom(d.ctx, origin, action, []byte(arguments))
	require.NoError(d.t, err)
	require.NoError(d.t, d.store.Update(d.ctx, p.Locks(origin.Thread), func(tx *store.Tx) error {
		if r = d.Submit(tx, p, origin); r.State == approvals.Pending {
			d.MarkDelivered(tx, r.ID)
		}
		return nil
	}))
	return r
}

func askedBy(name string) approvals.Origin {
	return approvals.Origin{Asker: identity.Person{Name: name}}
}

func TestAResultWithNobodyToGetItIsRefused(t *testing.T) {
	d := newSendingDesk(t)
	question := askedBy("lead1")
	question.Audience = []identity.Person{{Name: "support1"}}
	for _, c := range []struct {
		origin approvals.Origin
		why    string
	}{
		{askedBy(""), "no person's message led to this"},
		{askedBy("alerts"), "no person's message led to this"},
		{askedBy("remote"), "remote has no active Slack account"},
		{question, "cannot answer a question"},
	} {
		r := d.submitFrom(c.origin, "get_ticket", `{"ticket_id":"TKT-1"}`)
		assert.Equal(t, approvals.Refused, r.State)
		assert.Contains(t, r.Reason, c.why)
	}
}

func TestAcceptKeepsTheRecipientAndUndoGoesToThePresser(t *testing.T) {
	d := newSendingDesk(t, undoablePriority...)
	d.work()
	r := d.submitFrom(askedBy("support2"), "set_priority", raise)
	require.Empty(t, d.atDoor(suggestion(lead1, r, `{"priority":"medium"}`)).Refusal)
	accepted := d.proposedBy(support1, approvals.Accept, r)
	assert.Equal(t, "support2", accepted.ResultDelivery.Person)

	d.update(accepted.ID, func(tx *store.Tx) { d.MarkDelivered(tx, accepted.ID) })
	d.decide(approvals.Decision{Account: lead2, Request: accepted.ID, Choice: approvals.Approve}) // unless the suggestion was enough
	applied := d.settled(accepted)
	assert.Equal(t, approvals.ResultSending, applied.ResultDelivery.State)
	assert.Nil(t, applied.Result)
	assert.Equal(t, "lead2", d.proposedBy(lead2, approvals.Undo, accepted).ResultDelivery.Person)
}

func TestOnlyTheRecipientHearsWhyARepeatWasRefused(t *testing.T) {
	d, parcels := newDesk(t), make(chan *approvals.Parcel, 10)
	d.rewire(func(c *approvals.Config) {
		c.SendResult = func(_ *store.Tx, _ approvals.Request, p *approvals.Parcel) { parcels <- p }
	})
	d.serve(answering(forever, errSilence, &approvals.Failure{Reason: "key sk_1 exists already"}), func(def *approvals.Definition) { def.Returns.To = approvals.ToRequester })
	r := d.submitFrom(askedBy("support1"), "pay", `{"to":1}`)
	d.must(finance1, approvals.Approve, r)
	r = d.outcome(r)
	assert.Equal(t, approvals.Unknown, r.State)
	require.NotContains(t, r.Reason, "sk_1")
	assert.Contains(t, (<-parcels).Error, "sk_1")
}

func TestALabelledResultWaitsUntilItIsKnownWhoWouldSeeIt(t *testing.T) {
	d := newDesk(t, "\nactions:", "\nlabels: {pay: {readers: [support]}}\nactions:", "  get_ticket:\n", "  get_ticket:\n    label: pay\n    returns: {to: thread}\n")
	members, outage := []identity.Account{support1}, error(nil)
	d.rewire(func(c *approvals.Config) {
		c.SendResult = func(*store.Tx, approvals.Request, *approvals.Parcel) {}
		c.Members = func(context.Context, string) ([]identity.Account, bool, error) { return members, true, outage }
	})
	r := d.submitFrom(approvals.Origin{Channel: "C0PRIVATE"}, "get_ticket", `{"ticket_id":"TKT-1"}`)
	require.Equal(t, approvals.Approved, r.State, r.Reason)

	outage = assert.AnError
	_, refusal, err := d.CheckRecipient(d.ctx, r.ID)
	require.ErrorIs(t, err, outage)
	assert.Empty(t, refusal)

	members, outage = append(members, finance1), nil
	_, refusal, err = d.CheckRecipient(d.ctx, r.ID)
	require.NoError(t, err)
	assert.Contains(t, refusal, "not everyone here is one: finance1")
}
