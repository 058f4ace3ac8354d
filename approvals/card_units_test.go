package approvals_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
)

const (
	amountArgs = "n: {type: integer}, code: {enum: [usd, jpy], default: usd}, gold: {type: boolean, default: false}"
	inDollars  = `{{money .args.n "USD"}}`
)

func titled(template string) string { return "\n    card: {title: '" + template + "'}" }

func TestAChangedAmountKeepsItsUnit(t *testing.T) {
	d := newDesk(t)
	d.thread = "thread"
	d.must(finance1, approvals.Deny, d.propose("refund", oneRefund, support1))
	r := d.propose("refund", `{"ticket_id":"TKT-2","amount_cents":22000}`, support1)
	assert.Contains(t, terminal.Card(r), "`$240.00` → `$220.00`")

	d.exec("UPDATE orders SET refunded_cents = 1050")
	d.must(finance1, approvals.Approve, r)
	d.work()
	r = d.settled(r)
	require.Equal(t, approvals.Stale, r.State)
	assert.Contains(t, terminal.Card(r), "`$0.00` → `$10.50`")
	assert.Equal(t, "1050", r.Changes[0].New.Text, "programs still get the number")
}

func TestTheAmountsOfARowThatIsGoneKeepTheirUnit(t *testing.T) {
	d := newDesk(t)
	r := d.propose("refund", oneRefund, support1)
	d.exec("UPDATE tickets SET id = 'TKT-9' WHERE id = 'TKT-2'")
	d.must(finance1, approvals.Approve, r)
	d.work()
	assert.Contains(t, terminal.Card(d.settled(r)), "order.total_cents changed: `$240.00` → (none)")
}

func TestAnArgumentHasAUnitOnlyIfTheTemplatesLeaveNoDoubt(t *testing.T) {
	const byChoice = `{{if .args.gold}}{{money .args.n "EUR"}}{{else}}{{.args.n}} points{{end}}`
	d := newDesk(t, probe(amountArgs, askLeads+titled("TITLE"))...)
	title := "TITLE"
	for _, c := range []struct{ title, args, want string }{
		{inDollars, `{"n":5}`, "$0.05"},
		{`{{money .args.n .args.code}}`, `{"n":5,"code":"jpy"}`, "5 JPY"},
		{`{{if .args.n}}` + inDollars + `{{end}}`, `{"n":0}`, "$0.00"},
		{byChoice, `{"n":5,"gold":true}`, "€0.05"},
		{byChoice, `{"n":5}`, ""},
		{inDollars + ` or {{money .args.n "EUR"}}`, `{"n":5}`, ""},
		{`{{.args.n}} USD`, `{"n":5}`, ""},
	} {
		d.reconfigure(titled(title), titled(c.title))
		title = c.title
		assert.Equal(t, c.want, d.propose("probe", c.args, support1).Card.Arguments[0].Spans[0].Money, c.title)
	}
}

func TestAFactBesideTheCardAndAGrantKeepTheirUnit(t *testing.T) {
	d := newDesk(t, `        Order total: '{{money .facts.order.total_cents "USD"}}'`+"\n", "",
		"      fields:\n        Customer", "      result: 'Of {{money .facts.order.total_cents \"USD\"}}'\n      fields:\n        Customer",
		"approve: {by: [finance]}", "approve: {by: [finance], grant: {resource: args.amount_cents, times: 2}}")
	card := terminal.Card(d.propose("refund", oneRefund, support1))
	assert.Regexp(t, "order.total_cents:? `\\$240.00`", card)
	assert.Contains(t, card, "on `$240.00`")
}

func TestABudgetStatesItsUnitAndItsLimit(t *testing.T) {
	const ask = "{approve: {by: [leads]}}"
	const tiers = "{when: budgets.b <= 5000, allow: true}, {when: 100000 < budgets.b, deny: No.}, " + ask
	for name, c := range map[string]struct{ budget, rules, title, args, want string }{
		"over":             {"sum: args.n", tiers, inDollars, `{"n":18900}`, "b at $189.00, over its limit of $50.00"},
		"at the limit":     {"sum: args.n", tiers, inDollars, `{"n":5000}`, "b at $50.00 of $50.00"},
		"none stated":      {"sum: args.n + args.n", ask, inDollars, `{"n":100}`, "b at $2.00"},
		"a count":          {"per: requester", "{when: budgets.b >= 4, deny: No.}, " + ask, inDollars, `{"n":100}`, "b at 1 of 3"},
		"worked out":       {"sum: args.n", `{when: "budgets.b > (args.gold ? 900 : 300)", deny: No.}, ` + ask, inDollars, `{"n":100}`, "b at $1.00 of $3.00"},
		"for others":       {"sum: args.n", "{when: args.gold && budgets.b <= 9000, allow: true}, " + tiers, inDollars, `{"n":18900}`, "b at $189.00, over its limit of $50.00"},
		"scaled":           {"sum: args.n / 100", tiers, inDollars, `{"n":18900}`, "b at 189 of 5000"},
		"mixed currencies": {"sum: args.n", ask, `{{money .args.n .args.code}}`, `{"n":7}`, "b at 7"},
		"mixed by a test":  {"sum: args.n", ask, `{{if .args.gold}}{{money .args.n "EUR"}}{{else}}` + inDollars + `{{end}}`, `{"n":7}`, "b at 7"},
		"per currency":     {"sum: args.n, per: args.code", tiers, `{{money .args.n .args.code}}`, `{"n":7,"code":"jpy"}`, "b at 7 JPY of 5,000 JPY"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, probe(amountArgs, "budgets: {b: {window: 24h, "+c.budget+"}}\n    rules: ["+c.rules+"]"+titled(c.title))...)
			r := d.submit("probe", c.args, support1)
			require.Len(t, r.Budgets, 1, r.Reason)
			assert.Contains(t, terminal.Card(r), c.want)
			assert.Equal(t, c.want, r.Budgets[0].String())
		})
	}
}

func TestAnOpenRequestShowsAnEditedLimit(t *testing.T) {
	d := newDesk(t, probe(amountArgs, "budgets: {b: {window: 24h, sum: args.n}}\n    rules: [{when: budgets.b > 700, deny: No.}, {approve: {by: [leads], quorum: 2}}]"+titled(inDollars))...)
	r := d.propose("probe", `{"n":100}`, support1)
	d.reconfigure("budgets.b > 700", "budgets.b > 800")
	d.must(lead1, approvals.Approve, r)
	assert.Equal(t, "b at $1.00 of $8.00", d.get(r).Budgets[0].String())
}
