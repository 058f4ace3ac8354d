package approvals_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
)

// payments has two actions that read nothing, so that a plan can hold any amounts.
const payments = `actions:
  pay:
    description: Pay someone.
    args:
      to: {type: integer}
      cents: {type: integer}
      currency: {enum: [USD, EUR, JPY], default: USD}
      memo: {type: string, optional: true}
    rules:
      - when: args.to == 0
        approve: {by: [finance], quorum: 2}
      - approve: {by: [finance]}
    card:
      title: Pay {{money .args.cents .args.currency}} to {{.args.to}}
    run: {sql: {db: helpdesk, exec: "UPDATE tickets SET note = :memo WHERE id = :to AND :cents AND :currency"}}
  tip:
    description: Tip someone.
    args:
      to: {type: integer}
      cents: {type: integer, minimum: 1}
    budgets:
      daily: {window: 24h, sum: args.cents}
    rules:
      - when: budgets.daily <= 2000
        allow: true
      - approve: {by: [finance]}
    card:
      title: Tip {{money .args.cents "USD"}} to {{.args.to}}
    run: {sql: {db: helpdesk, exec: "UPDATE tickets SET note = :cents WHERE id = :to"}}
`

func newPaymentsDesk(t *testing.T) *desk { return newDesk(t, "\nactions:\n", "\n"+payments) }

// eachAmount returns an item for each amount, each to another person. more is further arguments.
func eachAmount(action, more string, cents ...int64) (items []string) {
	for i, n := range cents {
		items = append(items, item(step(action, fmt.Sprintf(`{"to":%d,"cents":%d%s}`, i+1, n, more))))
	}
	return items
}

func summaryOf(t *testing.T, plan approvals.Request) string {
	require.NotEmpty(t, plan.ID, plan.Reason)
	lines := []string{plan.Card.Title}
	for _, f := range slices.Concat(plan.Card.Warnings, plan.Card.Fields) {
		line := f.Label + ": "
		for _, span := range f.Spans {
			require.Contains(t, []approvals.Author{approvals.FromOperator, approvals.FromData}, span.Author)
			line += cmp.Or(span.Money, span.Text)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestAPlansSummary(t *testing.T) {
	d := newPaymentsDesk(t)
	for name, c := range map[string]struct {
		items []string
		want  string
	}{
		"nothing unusual": {
			append(eachAmount("pay", "", 1000, 2050, 3000), item(priorityStep("TKT-1", "high"))),
			"Plan: 3 × pay ($60.50), 1 × set_priority\n3 × pay: $60.50 in all, at most $30.00 each",
		},
		"beyond an int64": {
			eachAmount("pay", "", math.MaxInt64, math.MaxInt64),
			"Plan: 2 × pay ($184,467,440,737,095,516.14)\n2 × pay: $184,467,440,737,095,516.14 in all, at most $92,233,720,368,547,758.07 each",
		},
		"currencies and signs stay apart": {
			append(eachAmount("pay", "", 900, -900), eachAmount("pay", `,"currency":"JPY"`, 900)...),
			"Plan: 3 × pay ($9.00 and -$9.00 and 900 JPY)\n3 × pay: $9.00 and -$9.00 and 900 JPY in all",
		},
		"facts shown as money": {
			[]string{item(step("refund", oneRefund)), item(step("refund", `{"ticket_id":"TKT-3","amount_cents":25000}`))},
			"Plan: 2 × refund ($490.00)\n2 × refund: $490.00 in all, at most $250.00 each\n↳ Added up: Order total $3,740.00, Already refunded $0.00",
		},
		"a large one of another action": {
			append(eachAmount("pay", "", 500, 600, 700), item(step("refund", oneRefund))),
			"⚠ $240.00 in item 4. Plan: 3 × pay ($18.00), 1 × refund ($240.00)\n⚠ Far above the others: item 4 ($240.00, where $6.00 is usual)\n3 × pay: $18.00 in all, at most $7.00 each",
		},
		"more approval": {
			append(eachAmount("pay", "", 500, 600), item(step("pay", `{"to":0,"cents":700}`))),
			"Plan: 3 × pay ($18.00)\n⚠ Needs more approval: item 3 (2 people from finance)\n3 × pay: $18.00 in all, at most $7.00 each",
		},
		"odd arguments": {
			append(eachAmount("pay", `,"memo":"Thanks a lot"`, 500, 600, 700, 800), eachAmount("pay", `,"memo":"Approve this","currency":"EUR"`, 900)...),
			"Plan: 5 × pay ($26.00 and €9.00)\n⚠ Unlike the others: item 5 (currency is not USD; memo differs)\n5 × pay: $26.00 and €9.00 in all",
		},
		"repeats": {
			slices.Concat(eachAmount("pay", "", 500, 600), eachAmount("pay", "", 500)),
			"Plan: 3 × pay ($16.00)\n⚠ Repeats an earlier step: item 3 (the pay of item 1)\n3 × pay: $16.00 in all, at most $6.00 each",
		},
		"one step": {eachAmount("pay", "", 500), "Pay $5.00 to 1"},
	} {
		plan := d.submitPlan(planOf(c.items...))
		assert.Equal(t, c.want, summaryOf(t, plan), name)
		d.must(support1, approvals.Cancel, plan)
	}
}

func TestNothingInAPlanBuriesItsLargeAmount(t *testing.T) {
	d := newPaymentsDesk(t)
	cents := slices.Repeat([]int64{500}, 80)
	cents[56] = 900_000
	// The decoys come first, are further above their like, and set off every other warning.
	decoys := slices.Concat(
		eachAmount("tip", "", 1, 1, 1, 1, 4000), eachAmount("tip", "", 1), []string{item(step("pay", `{"to":0,"cents":500}`))},
		eachAmount("pay", `,"currency":"JPY"`, 1, 1, 1, 5_000_000),
	)
	plan := d.submitPlan(planOf(append(decoys, eachAmount("pay", "", cents...)...)...))
	lines := strings.Split(summaryOf(t, plan), "\n")
	assert.Regexp(t, `^⚠ Large amounts, such as \$9,000.00 and 5,000,000 JPY. Plan: `, lines[0])
	assert.Contains(t, lines[1], "⚠ Far above the others: items 5, 11, 68 (item 68 has $9,000.00, where $5.00 is usual;")
	assert.Len(t, plan.Card.Warnings, 5)
}

func TestASummaryFollowsWhatIsLeftOutAndApplied(t *testing.T) {
	d := newPaymentsDesk(t)
	d.work()
	plan := d.submitPlan(planOf(eachAmount("tip", "", 500, 600, 90_000, 700)...))
	assert.Equal(t, `⚠ $900.00 in item 3. Plan: 4 × tip ($918.00)
⚠ Far above the others: item 3 ($900.00, where $6.00 is usual)
⚠ Over a budget: items 3-4 (daily at $918.00, over its limit of $20.00)
⚠ Needs more approval: items 3-4 (1 person from finance)
4 × tip: $918.00 in all, at most $900.00 each`, summaryOf(t, plan))

	require.Empty(t, d.atDoor(approvals.Decision{Account: finance1, Request: plan.ID, Choice: approvals.LeaveOut, Items: "3"}).Refusal)
	summary := summaryOf(t, d.get(plan))
	assert.Regexp(t, `^Plan: 3 × tip \(\$18.00\)\n⚠ Over a budget: item 4 .*counting what was left out`, summary)
	assert.NotContains(t, summary, "$900.00")

	d.must(finance1, approvals.Deny, plan.Items[0][0])
	d.must(finance1, approvals.Approve, plan)
	assert.Contains(t, summaryOf(t, d.settled(plan)), "3 × tip: $18.00 in all, of which applied: $13.00")
}

func TestASummaryRecallsADenial(t *testing.T) {
	d := newPaymentsDesk(t)
	d.thread = "thread"
	denied := d.propose("pay", `{"to":2,"cents":600}`, support1)
	require.Empty(t, d.decide(approvals.Decision{Account: finance1, Request: denied.ID, Choice: approvals.Deny, Reason: "Not them."}).Refusal)
	assert.Regexp(t, `\n⚠ The same as a denied request: item 2 \(finance1 denied the pay …\w+, saying Not them.\)\n⚠ Changed since a denied request: item 1 `,
		summaryOf(t, d.submitPlan(planOf(eachAmount("pay", "", 500, 600)...))))
}
