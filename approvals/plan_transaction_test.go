package approvals_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/sqlaction"
	"github.com/countersign-dev/countersign/store"
)

func TestATransactionIsAppliedWholeOrNotAtAll(t *testing.T) { testTransactions(t, newTill) }

func testTransactions(t *testing.T, newTill func(*testing.T, ...string) *desk) {
	for name, c := range map[string]struct {
		last         string // after a1 and b1
		edits        []string
		meanwhile    string
		want, reason string
	}{
		"all is well":                    {last: payout("c1", byRule), want: "applied applied applied"},
		"an earlier step moves a fact":   {last: payout("b2", byRule), want: "applied applied applied"},
		"and so another rule applies":    {last: payout("a2", 50), want: "skipped skipped stale", reason: "It now needs 1 person from finance"},
		"and so a rule denies":           {last: payout("a2", 50), edits: []string{"> 300", "> 105"}, want: "skipped skipped refused", reason: "Too much"},
		"and so its once_per changes":    {last: payout("b2", byRule), edits: []string{"once_per: args.ref", "once_per: args.ref + string(facts.account.paid)"}, want: "skipped skipped stale", reason: "changed its once_per"},
		"and so it spends more":          {last: payout("b2", byRule), edits: []string{"once_per: args.ref", "budgets: {all: {window: 1h, sum: facts.account.paid}}"}, want: "skipped skipped stale", reason: "takes from a budget"},
		"the first step's facts moved":   {last: payout("c1", byRule), meanwhile: "INSERT INTO payouts VALUES ('a', 1, '', NULL)", want: "stale skipped skipped", reason: "facts changed"},
		"the last step's facts moved":    {last: payout("c1", byRule), meanwhile: "INSERT INTO payouts VALUES ('c', 1, '', NULL)", want: "skipped skipped stale", reason: "facts changed"},
		"the last statement fails":       {last: payout("c1", 13), want: "skipped skipped failed", reason: "Step 3 (payout): It could not be carried out"},
		"its once_per is in the ledger":  {last: payout("c1", byRule), meanwhile: "UPDATE countersign_applied SET action = 'payout', once_key = 'c1'", want: "skipped skipped refused", reason: "only once"},
		"a deferred constraint is unmet": {last: payout("c1", byRule), edits: []string{"ref) VALUES (:account, :cents, :ref)", "ref, ticket) VALUES (:account, :cents, :ref, nullif(:account, 'a'))"}, want: "failed skipped skipped", reason: "could not be carried out"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newTill(t, c.edits...)
			d.work()
			d.settled(d.submit("refund", smallRefund, support1)) // which makes the ledger
			plan := d.pendingPlan(item(payout("a1", byLead), payout("b1", byRule), c.last))
			require.True(t, plan.Items[0][0].Step.Atomic)
			if c.meanwhile != "" {
				d.exec(c.meanwhile)
			}
			d.must(lead1, approvals.Approve, plan)
			plan = d.settled(plan)
			assert.Equal(t, c.want, stepStates(plan))
			assert.Contains(t, plan.Reason, c.reason)

			applied := map[bool]int{true: 3}[plan.State == approvals.Applied]
			assert.Len(t, d.column("SELECT ref FROM payouts WHERE ref <> ''"), applied)
			assert.Len(t, d.column("SELECT request FROM countersign_applied"), 1+applied)
			assert.Equal(t, 1+applied, d.count("approvals.reservations"), "once_per is given back")
		})
	}
}

// Its facts are read on other connections, which cannot see what the transaction has written.
func TestStepsThatReachADatabaseByAnotherNameAreNoTransaction(t *testing.T) {
	const twice = "databases:\n  again: {sqlite: helpdesk.db}\n"
	t.Run("to read", func(t *testing.T) {
		d := newTill(t, "databases:\n", twice, "account: {sql: {db: helpdesk", "account: {sql: {db: again")
		d.work()
		plan := d.submitPlan(planOf(item(payout("a1", 50), payout("a2", 50), payout("a3", 50))))
		assert.Equal(t, "applied stale skipped", stepStates(d.settled(plan)))
	})
	t.Run("to write", func(t *testing.T) {
		d := newTill(t, "databases:\n", twice, "run: {sql: {db: helpdesk", "run: {sql: {db: again")
		d.work()
		plan := d.settled(d.submitPlan(planOf(item(payout("a", byRule), step("refund", smallRefund)))))
		assert.Equal(t, "applied applied", stepStates(plan))
		assert.False(t, plan.Items[0][0].Step.Atomic)
	})
	t.Run("after an edit", func(t *testing.T) {
		d := newTill(t, "databases:\n", twice)
		plan := d.submitPlan(planOf(item(payout("a", byRule), step("refund", smallRefund))))
		d.edit("run: {sql: {db: helpdesk", "run: {sql: {db: again")
		d.work()
		assert.Contains(t, d.settled(plan).Reason, "can no longer be one transaction")
		assert.Empty(t, d.paidOut())
	})
}

func TestALaterStepRunsWithWhatWasShownUnlessItsItemChangedThat(t *testing.T) {
	d := newTill(t, "    facts:\n", "    facts:\n      rate: {bind: false, sql: {db: helpdesk, query: \"SELECT total_cents AS n FROM orders WHERE id = 'ORD-1'\"}}\n",
		":cents, :ref)", ":cents, :facts.rate.n || '/' || :facts.account.paid)")
	plan := d.approvedPlan(lead1, item(payout("a1", byLead), payout("a2", byRule)))
	d.exec("UPDATE orders SET total_cents = 1")
	d.work()
	d.settled(plan)
	assert.Equal(t, "4500/0 4500/60", d.paidOut())
}

func (d *desk) approvedTransaction() approvals.Request {
	return d.approvedPlan(lead1, item(payout("a", byLead), step("refund", smallRefund), payout("b", byRule)))
}

func TestATransactionThatLostItsRecordGoesByTheLedger(t *testing.T) { testLostRecords(t, newTill) }

func testLostRecords(t *testing.T, newTill func(*testing.T, ...string) *desk) {
	for name, lands := range map[string]bool{"it was committed": true, "it was not": false} {
		t.Run(name, func(t *testing.T) {
			d := newTill(t)
			plan := d.approvedTransaction()
			d.crashAtCommit(lands)
			require.Equal(t, lands, d.paidOut() != "")
			if lands { // a step that was written must not be taken for one that has yet to run
				d.order(approvals.Order{Account: lead1, Action: "refund"})
			}
			d.work()
			assert.Equal(t, "applied applied applied", stepStates(d.redrawn(plan, isSettled)))
			assert.Equal(t, "a b", d.paidOut())
			assert.Equal(t, 1, d.refunds())
			assert.Len(t, d.audited("applied"), 4, "the steps and the plan")
		})
	}
}

func TestATransactionWhoseLedgerIsAwayIsUnknownAsAWhole(t *testing.T) {
	for choice, want := range map[approvals.Choice]string{approvals.WasApplied: "applied applied applied", approvals.WasNotApplied: "failed failed failed"} {
		for _, by := range []int{0, 2} {
			t.Run(string(choice), func(t *testing.T) {
				d := newTill(t)
				plan := d.approvedTransaction()
				d.crashAtCommit(true)
				file := filepath.Join(filepath.Dir(d.path), "helpdesk.db")
				require.NoError(t, os.Rename(file, file+".away"))
				d.reconfigure()
				d.work()
				plan = d.hurry(plan, func(r approvals.Request) bool { return r.Items[0][2].State == approvals.Unknown })
				assert.Equal(t, "unknown unknown unknown", stepStates(plan))
				assert.False(t, plan.State.Settled())
				assert.Equal(t, []string{plan.Items[0][0].ID}, d.inbox(lead2))
				assert.Equal(t, approvals.OwnRequest, d.refusal(support1, choice, plan.Items[0][by]))

				d.must(lead2, choice, plan.Items[0][by])
				plan = d.get(plan)
				assert.Equal(t, want, stepStates(plan))
				assert.True(t, plan.State.Settled())
				assert.Empty(t, d.inbox(lead2))
			})
		}
	}
}

// aroundDatabase has around take the place of each call to the desk's database.
func (d *desk) aroundDatabase(around func(call func() error) error) {
	for _, ledger := range d.policy.Load().Ledgers {
		ledger.(*sqlaction.Database).AroundCall = around
	}
}

func TestANoToAnyStepStopsItsTransactionUntilTheWrite(t *testing.T) {
	nos := map[string]func(*desk, approvals.Request) approvals.Refusal{
		"deny": func(d *desk, plan approvals.Request) approvals.Refusal { return d.refusal(lead2, approvals.Deny, plan) },
		"cancel": func(d *desk, plan approvals.Request) approvals.Refusal {
			return d.refusal(support1, approvals.Cancel, plan)
		},
		"leave out": func(d *desk, plan approvals.Request) approvals.Refusal {
			return d.decide(approvals.Decision{Account: lead2, Request: plan.ID, Choice: approvals.LeaveOut, Items: "1"}).Refusal
		},
		"deny the last step": func(d *desk, plan approvals.Request) approvals.Refusal {
			return d.refusal(lead2, approvals.Deny, plan.Items[0][2])
		},
	}
	for name, no := range nos {
		stopped := func(d *desk, plan approvals.Request) {
			plan = d.redrawn(plan, isSettled)
			assert.Contains(d.t, []approvals.State{approvals.Denied, approvals.Cancelled}, plan.State)
			assert.NotNil(d.t, plan.Closing)
			assert.Empty(d.t, d.paidOut())
		}
		t.Run(name+" as the target is opened", func(t *testing.T) {
			d := newTill(t)
			plan := d.approvedTransaction()
			sayNo := sync.OnceFunc(func() { assert.Empty(t, no(d, plan)) })
			d.aroundDatabase(func(call func() error) error { sayNo(); return call() })
			stop := d.workUntilStopped()
			d.settled(plan)
			stop()
			stopped(d, plan)
		})
		t.Run(name+" during a write that comes to nothing", func(t *testing.T) {
			d := newTill(t)
			plan := d.approvedTransaction()
			d.crashAtCommit(false)
			no(d, plan)
			d.work()
			stopped(d, plan)
		})
		t.Run(name+" after the commit", func(t *testing.T) {
			d := newTill(t)
			plan := d.approvedTransaction()
			d.crashAtCommit(true)
			no(d, plan)
			d.work()
			plan = d.redrawn(plan, isSettled)
			assert.Equal(t, approvals.Applied, plan.State)
			assert.Nil(t, plan.Closing)
		})
	}
}

func TestAPauseOnAnyStepHoldsItsTransaction(t *testing.T) {
	pause := approvals.Order{Account: lead1, Action: "refund"}
	for name, when := range map[string]func(*desk){
		"before it begins": func(d *desk) { d.order(pause) },
		"as the target is opened": func(d *desk) {
			order := sync.OnceFunc(func() { d.order(pause) })
			d.aroundDatabase(func(call func() error) error { order(); return call() })
		},
		"during a write that comes to nothing": func(d *desk) { d.crashAtCommit(false); d.order(pause) },
	} {
		t.Run(name, func(t *testing.T) {
			d := newTill(t)
			plan := d.approvedTransaction()
			when(d)
			d.work()
			assert.Contains(t, d.redrawn(plan, held).Reason, "paused")
			assert.Empty(t, d.paidOut())
			d.order(approvals.Order{Account: lead1, Action: "refund", Resume: true})
			assert.Equal(t, approvals.Applied, d.settled(plan).State)
		})
	}
}

func TestAMixedItemRunsInOrderAndStopsAtItsFirstFailure(t *testing.T) {
	d := newTill(t)
	var outcomes []approvals.State
	d.rewire(func(cfg *approvals.Config) {
		cfg.Changed = func(_ *store.Tx, r approvals.Request, e approvals.Event) {
			if e == approvals.OnSettled {
				outcomes = append(outcomes, r.State)
			}
		}
	})
	far := answering(0).then(func(context.Context, approvals.Effect) error {
		assert.Equal(t, []string{"a"}, d.column("SELECT ref FROM payouts WHERE ref <> 'c'"))
		return errTurned
	})
	d.alsoServe(far)
	plan := d.approvedPlan(finance1, item(payout("a", byRule), step("pay", `{"to":1}`), payout("b", byRule)), item(payout("c", byRule)))
	stop := d.workUntilStopped()
	plan = d.settled(plan)
	stop()
	assert.Equal(t, "applied failed skipped | applied", stepStates(plan))
	assert.Equal(t, "2 of its 4 steps were applied.", plan.Reason)
	assert.Equal(t, []approvals.State{approvals.Partial}, outcomes)
	assert.Equal(t, "a c", d.paidOut())
}

func TestAMixedItemBeginsOnlyOnceEachStepIsApproved(t *testing.T) {
	d := newTill(t)
	d.alsoServe(answering(0, nil))
	plan := d.approvedPlan(lead1, item(payout("a", byLead), step("pay", `{"to":1}`)), item(payout("b", byLead)))
	stop := d.workUntilStopped()
	d.until(plan.Items[1][0], isSettled) // a job of the first item would have begun before this one
	stop()
	assert.Equal(t, "approved pending | applied", stepStates(d.get(plan)))
	assert.Equal(t, "b", d.paidOut())
}

func TestAnUnknownStepHoldsTheRestOfItsItem(t *testing.T) {
	for name, c := range map[string]struct {
		denied bool
		choice approvals.Choice
		want   string
	}{
		"it was applied":           {false, approvals.WasApplied, "applied applied | applied"},
		"it was not":               {false, approvals.WasNotApplied, "failed skipped | applied"},
		"the rest is denied first": {true, approvals.WasApplied, "applied denied | applied"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newTill(t)
			d.alsoServe(answering(0, errors.New("no answer")))
			plan := d.approvedPlan(finance1, item(step("pay", `{"to":1}`), payout("a", byRule)), item(payout("b", byRule)))
			d.work()
			d.untilSteps(plan, "unknown approved | applied")
			if c.denied {
				d.must(finance2, approvals.Deny, plan)
			}
			assert.False(t, d.get(plan).State.Settled())
			assert.Equal(t, "b", d.paidOut())
			d.must(finance2, c.choice, plan.Items[0][0])
			assert.Equal(t, c.want, stepStates(d.settled(plan)))
		})
	}
}

func TestDenyEndsAllThatHasNotBegun(t *testing.T) {
	d := newTill(t)
	call, begun, finish := blockedCall()
	d.alsoServe(answering(0).then(call))
	plan := d.approvedPlan(finance1, item(step("pay", `{"to":1}`), payout("a", byRule)), item(payout("b", byTwo)))
	d.work()
	<-begun
	assert.Contains(t, d.decide(approvals.Decision{Account: finance2, Request: plan.ID, Choice: approvals.Deny}).Message, "can no longer be stopped: 1.")
	finish()
	plan = d.settled(plan)
	assert.Equal(t, "applied denied | denied", stepStates(plan))
	assert.Equal(t, "finance2", plan.Closing.Person)
}
