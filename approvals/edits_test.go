package approvals_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// edit changes the configuration as a reload does, and waits until it has reached every open request.
func (d *desk) edit(edits ...string) {
	d.t.Helper()
	d.reconfigure(edits...)
	require.NoError(d.t, approvals.ReviewNow(d.ctx, d.Service))
}

func (d *desk) inbox(account identity.Account) (ids []string) {
	require.NoError(d.t, d.store.View(d.ctx, func(tx *store.Tx) error {
		for _, r := range d.Waiting(tx, account, approvals.Page{Limit: 100}) {
			ids = append(ids, r.ID)
		}
		return nil
	}))
	return ids
}

func namesOf(people []identity.Person) (names []string) {
	for _, p := range people {
		names = append(names, p.Name)
	}
	return names
}

func TestAnEditOfWordingLeavesRequestsOpen(t *testing.T) {
	for name, edits := range map[string][]string{
		"description":               {"Refund part or all", "Repay part or all"},
		"an argument's description": {"type: integer, minimum: 1", "type: integer, minimum: 1, description: In cents."},
		"title":                     {"title: Refund", "title: Repay"},
		"a denial's words":          {"has no order", "lacks an order"},
		"reminders and where to":    {"{by: [finance]}", "{by: [finance], remind: [1h], send_to: [C0OTHER]}"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			r := d.propose("refund", oneRefund, support1)
			d.edit(edits...)
			after := d.get(r)
			assert.Equal(t, r.Card, after.Card)
			assert.Equal(t, r.Revision, after.Revision, "there is nothing to redraw")
			assert.Equal(t, []string{r.ID}, d.inbox(finance1))

			d.must(finance1, approvals.Approve, r)
			d.work()
			assert.Equal(t, approvals.Applied, d.settled(r).State)
			policies := d.audited("policy")
			require.Len(t, policies, 2)
			assert.Equal(t, policies[1].PolicyVersion, d.audited("applied")[0].PolicyVersion)
		})
	}
}

func TestAnEditOfWhatRunsEndsRequestsAtOnce(t *testing.T) {
	for part, edits := range map[string][]string{
		"its arguments": {"type: integer, minimum: 1", "type: integer, minimum: 2"},
		"facts":         {"SELECT o.id,", "SELECT 1 AS one, o.id,"},
		"once_per":      {"once_per: args.ticket_id", "once_per: args.ticket_id + 'x'"},
		"what it runs":  {"+ :amount_cents", "+ 2 * :amount_cents"},
		"budgets":       {"    once_per:", "    budgets: {daily: {window: 24h}}\n    once_per:"},
		"one_at_a_time": {"    once_per:", "    one_at_a_time: args.ticket_id\n    once_per:"},
		"removed":       {"  refund:", "  repay:"},
	} {
		t.Run(part, func(t *testing.T) {
			d := newDesk(t)
			waiting, queued := d.propose("refund", oneRefund, support1), d.submit("refund", smallRefund, support1)
			d.edit(edits...)
			for _, r := range []approvals.Request{d.get(waiting), d.get(queued)} {
				assert.Equal(t, approvals.Stale, r.State)
				assert.Contains(t, r.Reason, part)
				assert.True(t, r.ActionChanged)
			}
			d.edit(edits[1], edits[0])
			d.propose("refund", oneRefund, support1) // once_per is free again
		})
	}
}

func TestAnEditOfRulesJudgesRequestsAgain(t *testing.T) {
	const one = "{by: [finance]}"
	for name, c := range map[string]struct {
		edits    []string
		state    approvals.State
		deciders []string
	}{
		"a denial":                  {[]string{"facts.order.ticket_refunds > 0", "true"}, approvals.Refused, nil},
		"a broken rule":             {[]string{"facts.order.ticket_refunds > 0", "facts.order.nothing > 0"}, approvals.Refused, nil},
		"an allow":                  {[]string{"<= 20000", "<= 50000"}, approvals.Pending, []string{"finance1", "finance2"}},
		"another role":              {[]string{one, "{by: [leads]}"}, approvals.Pending, []string{"lead1", "lead2"}},
		"other people":              {[]string{"[finance1, finance2]", "[lead2]"}, approvals.Pending, []string{"lead2"}},
		"nobody is left":            {[]string{"[finance1, finance2]", "[]"}, approvals.Pending, nil},
		"an allow, and nobody left": {[]string{"<= 20000", "<= 50000", "[finance1, finance2]", "[]"}, approvals.Stale, nil},
		"an expiry passed":          {[]string{one, "{by: [finance], expires: 1h}"}, approvals.Expired, nil},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			r := d.propose("refund", oneRefund, support1)
			d.clock.Advance(2 * time.Hour)
			d.edit(c.edits...)
			d.work()
			r = d.until(r, func(r approvals.Request) bool { return r.State == c.state })
			if c.state == approvals.Pending {
				assert.Equal(t, c.deciders, namesOf(r.Deciders))
				assert.Equal(t, c.deciders == nil, strings.Contains(r.Reason, "Too few people"))
				assert.Equal(t, slices.Contains(c.deciders, "lead2"), len(d.inbox(lead2)) == 1)
			}
			assert.Zero(t, d.refunds())
		})
	}
}

func TestAnEditIsJudgedAtTheTimeOfTheProposal(t *testing.T) {
	d := newDesk(t)
	closing := d.store.Now().Add(time.Hour).Format(time.RFC3339)
	d.reconfigure("facts.order.ticket_refunds > 0", `now > timestamp("`+closing+`")`)
	r := d.propose("refund", oneRefund, support1)
	d.clock.Advance(2 * time.Hour)
	d.edit("Refund part or all", "Repay part or all")
	assert.Equal(t, approvals.Pending, d.get(r).State)
}

func TestAnEditIsJudgedWithTheTypesOfTheFacts(t *testing.T) {
	d := newDesk(t, "SELECT o.id,", "SELECT 20.0 AS price, o.id,", "facts.order.ticket_refunds > 0", "facts.order.price / 8 != 2.5")
	r := d.propose("refund", oneRefund, support1)
	d.edit("Refund part or all", "Repay part or all")
	assert.Equal(t, approvals.Pending, d.get(r).State, "as an integer, 20 / 8 would be 2")
}

func TestALowerQuorumStartsNothingUntilSomeoneConfirms(t *testing.T) {
	d := newDesk(t)
	r := d.propose("refund", twoRefund, support1)
	d.must(finance1, approvals.Approve, r)
	d.edit("quorum: 2", "quorum: 1")
	require.Equal(t, approvals.Pending, d.get(r).State)
	assert.Contains(t, d.get(r).Reason, "approve again to confirm")
	assert.Equal(t, []string{r.ID}, d.inbox(finance1))

	d.must(finance1, approvals.Approve, r)
	d.work()
	r = d.settled(r)
	assert.Equal(t, approvals.Applied, r.State)
	assert.Len(t, r.Votes, 1)
}

func TestStricterTermsTakeAnApprovalBack(t *testing.T) {
	for name, c := range map[string]struct {
		terms string
		next  approvals.Decision
	}{
		"a larger quorum": {"quorum: 2", approvals.Decision{Account: finance2}},
		"a reason":        {"reason: required", approvals.Decision{Account: finance1, Reason: "It is broken."}},
	} {
		for when, change := range map[string]func(*desk, ...string){"at the reload": (*desk).edit, "at the write": (*desk).reconfigure} {
			t.Run(name+" "+when, func(t *testing.T) {
				d := newDesk(t)
				r := d.propose("refund", oneRefund, support1)
				d.must(finance1, approvals.Approve, r)
				change(d, "{by: [finance]}", "{by: [finance], "+c.terms+"}")
				d.work()
				require.Equal(t, approvals.Pending, d.until(r, func(r approvals.Request) bool { return r.State != approvals.Approved }).State)

				c.next.Request, c.next.Choice = r.ID, approvals.Approve
				require.Empty(t, d.decide(c.next).Refusal)
				assert.Equal(t, approvals.Applied, d.settled(r).State)
				assert.Equal(t, 1, d.refunds())
			})
		}
	}
}

func TestARuleThatNowAllowsDoesNotReplaceALostApprover(t *testing.T) {
	d := newDesk(t)
	r := d.propose("refund", oneRefund, support1)
	d.edit("<= 20000", "<= 50000")
	d.must(finance1, approvals.Approve, r)
	d.deactivate(finance1)
	d.work()
	assert.Equal(t, approvals.Pending, d.until(r, func(r approvals.Request) bool { return r.State != approvals.Approved }).State)
}

func TestTheSecondCheckUsesThePolicyInForceThen(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*desk, *farEnd)
		want approvals.State
	}{
		"the role is removed":   {func(d *desk, far *farEnd) { d.reconfigure("[finance1, finance2]", "[finance2]"); d.serve(far) }, approvals.Pending},
		"the action is removed": {func(d *desk, _ *farEnd) { d.reconfigure() }, approvals.Stale},
		"the wording changes": {func(d *desk, far *farEnd) {
			d.serve(far, func(def *approvals.Definition) { def.Description = "New." })
		}, approvals.Applied},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			far := new(farEnd).then(func(_ context.Context, e approvals.Effect) error {
				assert.Equal(t, d.Actions()[0].Version(), e.PolicyVersion)
				return nil
			})
			r := d.approvedPayment(far)
			waiting, resume := readsBlocked(far)
			d.work()
			<-waiting
			c.edit(d, far)
			resume()
			assert.Equal(t, c.want, d.until(r, func(r approvals.Request) bool { return r.State != approvals.Approved }).State)
			assert.Equal(t, c.want == approvals.Applied, far.calls.Load() == 1)
		})
	}
}

func TestOnlyVotesThatCountAreNamed(t *testing.T) {
	for name, leavesAfter := range map[string]int{"before the quorum": 1, "before the write": 3} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			var claims token.Claims
			d.serve(new(farEnd).then(func(ctx context.Context, e approvals.Effect) error {
				assert.Equal(t, []string{"finance2", "lead2"}, e.Approvers)
				signed, err := e.Sign(ctx, approvals.Aim{})
				payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(signed, ".")[1])
				return errors.Join(err, json.Unmarshal(payload, &claims))
			}), func(def *approvals.Definition) {
				def.Rules[1].Approve = append(def.Rules[1].Approve, approvals.Need{Roles: []string{"leads"}, Count: 1})
			})
			r := d.propose("pay", `{"to":1}`, support1)
			for i, approver := range []identity.Account{finance1, finance2, lead2} {
				if d.must(approver, approvals.Approve, r); i+1 == leavesAfter {
					d.deactivate(finance1)
				}
			}
			d.work()
			require.Equal(t, approvals.Applied, d.settled(r).State)
			assert.Equal(t, []string{"finance2", "lead2"}, claims.Approvers)
			assert.Equal(t, []string{"finance2", "lead2"}, d.audited("applied")[0].Approvers)
		})
	}
}

// onCallDesk has refunds decided by whoever the note of TKT-3 names, which starts as finance1.
func onCallDesk(t *testing.T) (d *desk, handOver func(to string)) {
	d = newDesk(t, "{by: [finance]}", "{people: facts.oncall.who}",
		"      order:\n", "      oncall:\n        bind: false\n        sql: {db: helpdesk, query: \"SELECT note AS who FROM tickets WHERE id = 'TKT-3'\"}\n      order:\n")
	handOver = func(to string) { d.exec("UPDATE tickets SET note = '" + to + "' WHERE id = 'TKT-3'") }
	handOver("finance1")
	return d, handOver
}

func TestDecidersFollowAnUnboundFact(t *testing.T) {
	approve := func(d *desk, account identity.Account, r approvals.Request) approvals.Refusal {
		decision := approvals.Decision{Account: account, Request: r.ID, Choice: approvals.Approve}
		_, err := d.PrepareDecision(d.ctx, &decision, nil)
		require.NoError(d.t, err)
		return d.decide(decision).Refusal
	}
	isLead2s := func(r approvals.Request) bool { return slices.Equal(namesOf(r.Deciders), []string{"lead2"}) }
	for name, untilNoticed := range map[string]func(*desk, approvals.Request, func()){
		"at a decision": func(d *desk, r approvals.Request, handOver func()) {
			handOver()
			assert.Equal(d.t, approvals.LacksRole, approve(d, finance1, r))
			d.work()
		},
		"while it waits": func(d *desk, r approvals.Request, handOver func()) {
			handOver()
			d.work()
			d.hurry(r, isLead2s)
			assert.Equal(d.t, []string{r.ID}, d.inbox(lead2))
			assert.Empty(d.t, d.inbox(finance1))
		},
		"at the write": func(d *desk, r approvals.Request, handOver func()) {
			assert.Empty(d.t, approve(d, finance1, r))
			handOver()
			d.work()
			assert.Equal(d.t, approvals.Pending, d.until(r, func(r approvals.Request) bool { return r.State != approvals.Approved }).State)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, handOver := onCallDesk(t)
			r := d.propose("refund", oneRefund, support1)
			untilNoticed(d, r, func() { handOver("lead2") })
			require.Empty(t, approve(d, lead2, r))
			assert.Equal(t, approvals.Applied, d.settled(r).State)
			assert.Equal(t, []string{"lead2"}, d.audited("applied")[0].Approvers)
		})
	}
}
