package approvals_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

const grantRule = `- when: args.priority == "urgent"
        approve: {by: [finance], grant: {resource: args.ticket_id, times: 9}}
      - approve: {by: [leads], grant: {resource: args.ticket_id, for: 30m, times: 2}}`

// granted returns a desk on which lead1 has just given a grant for TKT-1. Nothing has run.
func granted(t *testing.T) (*desk, approvals.Request) {
	d := newDesk(t, priorityRule, grantRule)
	d.thread = "thread"
	giver := d.propose("set_priority", raise, support1)
	d.must(lead1, approvals.ApproveAndGrant, giver)
	require.True(t, d.get(giver).Grant.Live())
	return d, giver
}

func TestAGrantCoversSoManyRequestsAndNoMore(t *testing.T) {
	d, giver := granted(t)
	d.work()
	d.settled(giver)
	for _, to := range []string{"medium", "low"} {
		r := d.settled(d.submit("set_priority", priority(1, to), support1))
		assert.Equal(t, approvals.Applied, r.State, r.Reason)
		assert.Equal(t, giver.ID, r.Under)
		assert.Equal(t, "lead1", r.Votes[0].Person)
		assert.False(t, r.Gated())
	}
	d.propose("set_priority", raise, support1)
	assert.Equal(t, "It has been used up.", d.get(giver).Grant.Ended)
	assert.Len(t, d.audited("grant_given"), 1)
	assert.Len(t, d.audited("grant_ended"), 1)
}

func TestACardSaysWhyItOffersNoGrant(t *testing.T) {
	d := newDesk(t, priorityRule, "- approve: {by: [leads], grant: {resource: args.note, times: 2}}")
	noted := func(size int) approvals.Request {
		return d.propose("set_priority", `{"ticket_id":"TKT-1","priority":"high","note":"`+strings.Repeat("x", size)+`"}`, support1)
	}
	fits, long := noted(200), noted(201)
	assert.NotNil(t, fits.Grant)
	assert.Nil(t, long.Grant)
	require.Len(t, long.Card.Fields, len(fits.Card.Fields)+1)
	assert.Contains(t, long.Card.Fields[len(fits.Card.Fields)].Spans[0].Text, "resource is over 200 bytes")
}

func TestAGrantDoesNotCover(t *testing.T) {
	covered := func(d *desk) approvals.Request { return d.submit("set_priority", raise, support1) }
	for name, try := range map[string]func(d *desk, giver approvals.Request) approvals.Request{
		"another resource": func(d *desk, _ approvals.Request) approvals.Request {
			d.exec("UPDATE tickets SET priority = 'low'")
			return d.submit("set_priority", priority(2, "high"), support1)
		},
		"another rule": func(d *desk, _ approvals.Request) approvals.Request {
			return d.submit("set_priority", priority(1, "urgent"), support1)
		},
		"its own giver": func(d *desk, _ approvals.Request) approvals.Request {
			return d.submit("set_priority", raise, support1, lead1Alt)
		},
		"another thread": func(d *desk, _ approvals.Request) approvals.Request { d.thread = "another"; return covered(d) },
		"a later time": func(d *desk, _ approvals.Request) approvals.Request {
			d.clock.Advance(30 * time.Minute)
			return covered(d)
		},
		"an edited action": func(d *desk, _ approvals.Request) approvals.Request {
			d.reconfigure("times: 2", "times: 3")
			return covered(d)
		},
		"a deactivated giver": func(d *desk, _ approvals.Request) approvals.Request { d.deactivate(lead1); return covered(d) },
		"a giver who lost the role and has it back": func(d *desk, _ approvals.Request) approvals.Request {
			d.reconfigure("leads: [lead1, lead2]", "leads: [lead2]")
			require.NoError(d.t, d.ReviewGrants(d.ctx))
			d.reconfigure("leads: [lead2]", "leads: [lead1, lead2]")
			return covered(d)
		},
		"anything once revoked": func(d *desk, giver approvals.Request) approvals.Request {
			assert.Equal(d.t, approvals.LacksRole, d.refusal(finance1, approvals.Revoke, giver))
			d.must(support1, approvals.Revoke, giver)
			assert.Equal(d.t, approvals.NoGrant, d.refusal(lead2, approvals.Revoke, giver))
			return covered(d)
		},
		"a resource for which something was denied": func(d *desk, _ approvals.Request) approvals.Request {
			d.must(finance1, approvals.Deny, d.propose("set_priority", priority(1, "urgent"), support1))
			return covered(d)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, giver := granted(t)
			require.Equal(t, giver.ID, covered(d).Under)
			r := try(d, giver)
			assert.Equal(t, approvals.Pending, r.State, r.Reason)
			assert.Empty(t, r.Votes)
		})
	}
}

func TestDenyRulesApplyUnderAGrant(t *testing.T) {
	d, _ := granted(t)
	d.exec("UPDATE tickets SET priority = 'urgent'")
	assert.Contains(t, d.submit("set_priority", raise, support1).Reason, "cannot be downgraded")
}

func TestAGrantIsCheckedAgainAtTheWrite(t *testing.T) {
	for name, spoil := range map[string]func(*desk, approvals.Request){
		"revoked":   func(d *desk, giver approvals.Request) { d.must(lead2, approvals.Revoke, giver) },
		"run out":   func(d *desk, _ approvals.Request) { d.clock.Advance(59 * time.Minute) },
		"role lost": func(d *desk, _ approvals.Request) { d.reconfigure("leads: [lead1, lead2]", "leads: [lead2]") },
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, priorityRule, grantRule, "      ticket:\n", "      ticket:\n        bind: false\n")
			d.thread = "thread"
			giver := d.propose("set_priority", raise, support1)
			d.must(lead1, approvals.ApproveAndGrant, giver)
			r := d.submit("set_priority", priority(1, "medium"), support1)
			require.Equal(t, giver.ID, r.Under, r.Reason)
			spoil(d, giver)
			d.work()
			assert.Equal(t, approvals.Stale, d.settled(r).State)
		})
	}
}

func TestADenialEndsTheGrantForItsResourceWhateverItsRuleOffers(t *testing.T) {
	for name, terms := range map[string]string{"no grant": "", "another kind of resource": ", grant: {resource: args.priority, times: 9}"} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, priorityRule, grantRule, ", grant: {resource: args.ticket_id, times: 9}", terms)
			d.thread = "thread"
			d.exec("UPDATE tickets SET priority = 'low'")
			giver := d.propose("set_priority", raise, support1)
			d.must(lead1, approvals.ApproveAndGrant, giver)
			d.must(finance1, approvals.Deny, d.propose("set_priority", priority(2, "urgent"), support1))
			assert.True(t, d.get(giver).Grant.Live())
			d.must(finance1, approvals.Deny, d.propose("set_priority", priority(1, "urgent"), support1))
			assert.False(t, d.get(giver).Grant.Live())
		})
	}
}

func TestDenyingAHeldRequestEndsTheGrantThatCoveredIt(t *testing.T) {
	d, giver := granted(t)
	r := d.submit("set_priority", raise, support1)
	require.Equal(t, giver.ID, r.Under)
	d.order(approvals.Order{Account: lead1})
	d.work()
	d.must(lead2, approvals.Deny, d.until(r, held))
	assert.Equal(t, "A request for the same resource was denied.", d.get(giver).Grant.Ended)
}

func TestAGrantTakesTheWholeQuorum(t *testing.T) {
	d := newDesk(t, priorityRule, "- approve: {by: [leads], quorum: 2, grant: {resource: args.ticket_id, times: 2}}")
	d.thread = "thread"
	r := d.propose("set_priority", raise, support1)
	d.must(lead1, approvals.ApproveAndGrant, r)
	d.must(lead2, approvals.Approve, r)
	assert.Equal(t, approvals.Approved, d.get(r).State)
	assert.False(t, d.get(r).Grant.Live())

	assert.Equal(t, approvals.NoGrant, d.refusal(finance1, approvals.ApproveAndGrant, d.propose("refund", oneRefund, support1)))
}

func TestAGrantIsListedUntilItEndsByItself(t *testing.T) {
	d, giver := granted(t)
	listed := func() (counts []int) {
		d.update(giver.ID, func(tx *store.Tx) {
			page := approvals.Page{Limit: 5}
			counts = []int{len(approvals.Granted(tx, "thread")), len(d.Revocable(tx, lead2, page)), len(d.Revocable(tx, finance1, page))}
		})
		return counts
	}
	assert.Equal(t, []int{1, 1, 0}, listed())
	d.clock.Advance(30 * time.Minute)
	d.work()
	d.until(giver, func(r approvals.Request) bool { return r.Grant.Ended == "Its time is up." })
	assert.Equal(t, []int{0, 0, 0}, listed())
}
