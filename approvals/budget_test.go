package approvals_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
)

// newBudgetDesk adds an action that is allowed up to 100 a day, and needs a lead up to 200.
func newBudgetDesk(t *testing.T, budget string) *desk {
	return newDesk(t, "actions:\n", creditAction(budget))
}

func creditAction(budget string) string {
	return `actions:
  credit:
    args: {cents: {type: integer}, order: {type: string, default: a}}
    budgets: {daily: {window: 24h, ` + budget + `}}
    rules:
      - {when: budgets.daily <= 100, allow: true}
      - {when: budgets.daily <= 200, approve: {by: [leads]}}
    run: {sql: {db: helpdesk, exec: "UPDATE orders SET total_cents = total_cents + :cents"}}
`
}

func (d *desk) credit(cents int64, by ...identity.Account) approvals.Request {
	d.t.Helper()
	return d.submit("credit", fmt.Sprintf(`{"cents":%d}`, cents), by...)
}

func spent(r approvals.Request) int64 { return r.Budgets[0].Amount }

func TestParallelRequestsCannotOverrunABudget(t *testing.T) {
	d := newBudgetDesk(t, "sum: args.cents")
	d.work()
	var applied, pending atomic.Int32
	var all sync.WaitGroup
	for range 30 {
		all.Go(func() {
			if r := d.credit(10, support1); r.State == approvals.Pending {
				pending.Add(1)
			} else if r.State == approvals.Approved && d.settled(r).State == approvals.Applied {
				applied.Add(1)
			}
		})
	}
	all.Wait()
	assert.EqualValues(t, 10, applied.Load(), "and later requests spoil none of the earlier")
	assert.EqualValues(t, 10, pending.Load())
}

func TestAShareIsHeldWhileOpenAndForAWindowOnceApplied(t *testing.T) {
	d := newBudgetDesk(t, "sum: args.cents")
	d.work()
	d.must(support1, approvals.Cancel, d.credit(200, support1))
	slow := d.propose("credit", `{"cents":150}`, support1)
	assert.EqualValues(t, 150, spent(slow), "nothing was applied of the first")

	d.clock.Advance(48 * time.Hour)
	assert.Equal(t, approvals.Refused, d.credit(51, support1).State)
	d.must(lead1, approvals.Approve, slow)
	assert.Equal(t, approvals.Applied, d.settled(slow).State)

	d.clock.Advance(23 * time.Hour)
	d.reconfigure("<= 200,", "<= 199,")
	assert.Equal(t, approvals.Refused, d.credit(51, support1).State, "editing the action does not reset it")
	d.clock.Advance(time.Hour)
	assert.EqualValues(t, 51, spent(d.credit(51, support1)))
}

func TestBudgetsPerRequesterAndPerValue(t *testing.T) {
	d := newBudgetDesk(t, "sum: args.cents, per: requester")
	assert.EqualValues(t, 60, spent(d.credit(60, lead1)))
	assert.EqualValues(t, 10, spent(d.credit(10, support1)))
	assert.EqualValues(t, 65, spent(d.credit(5, lead1Alt, support1)), "company does not lower it")
	assert.EqualValues(t, 16, spent(d.credit(1, support1)))

	d.reconfigure("sum: args.cents, per: requester", "per: args.order")
	for i, order := range []string{"a", "a", "b"} {
		assert.EqualValues(t, []int{1, 2, 1}[i], spent(d.submit("credit", `{"cents":9,"order":"`+order+`"}`, support1)))
	}
}

func TestNoAmountWindsABudgetBack(t *testing.T) {
	d := newBudgetDesk(t, "sum: args.cents")
	d.credit(100, support1)
	assert.Contains(t, d.credit(-100, support1).Reason, "The budget daily could not be evaluated")
	assert.Equal(t, "No rule allows this.", d.credit(1<<63-1, support1).Reason)
}
