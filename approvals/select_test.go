package approvals_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
)

const chained = `facts:
      ticket:
        sql: {db: helpdesk, query: "SELECT * FROM tickets WHERE id = :n"}
        select: '{"order": value.order_id}'
      order:
        bind: false
        sql: {db: helpdesk, query: "SELECT total_cents FROM orders WHERE id = :facts.ticket.order"}
    ` + askLeads

func TestFactsAreTrimmedAndChained(t *testing.T) {
	d := newDesk(t, probe("n: {type: string}", chained)...)
	d.reconfigure("VALUES ('TKT-1', :n)", "VALUES (:n, :facts.order.total_cents)")
	r := d.propose("probe", `{"n":"TKT-2"}`, support1)
	assert.Equal(t, []string{"ticket.order: data(ORD-2)", "order.total_cents: data(24000)"}, sketch(r.Card.Facts))
	assert.Equal(t, []string{"ticket: operator((none))", "order: operator((none))"}, sketch(d.propose("probe", `{"n":"TKT-9"}`, support1).Card.Facts))

	d.exec("UPDATE tickets SET subject = 'unrelated'; UPDATE orders SET total_cents = 1")
	d.must(lead2, approvals.Approve, r)
	d.work()
	require.Equal(t, approvals.Applied, d.settled(r).State)
	var paid int
	require.NoError(t, d.db.QueryRowContext(d.ctx, "SELECT amount_cents FROM refunds").Scan(&paid))
	assert.Equal(t, 24000, paid, "the value that was shown")
}

func TestAFactWhoseSelectFailsRefusesTheProposal(t *testing.T) {
	d := newDesk(t, probe("n: {type: string}", strings.Replace(chained, "value.order_id", "value.nothing", 1))...)
	assert.Contains(t, d.submit("probe", `{"n":"TKT-2"}`, support1).Reason, "select: no such key: nothing")
}

func TestAFactTooDeepToReadAgainRefusesTheProposal(t *testing.T) {
	d := newDesk(t)
	for depth, want := range map[int]approvals.Verdict{30: approvals.VerdictApprove, 31: approvals.VerdictInvalid} {
		ticket := `{"priority":"low","deep":` + strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth) + "}"
		_, verdict, err := d.Rehearse(d.ctx, approvals.Case{
			Action: "set_priority", Arguments: []byte(raise), Facts: map[string]json.RawMessage{"ticket": []byte(ticket)},
			Origin: approvals.Origin{Requesters: []identity.Person{{Name: "support1"}}},
		})
		assert.NoError(t, err)
		assert.Equal(t, want, verdict, depth)
	}
}

func TestAResultIsTrimmedOrWithheld(t *testing.T) {
	for expression, want := range map[string]string{
		`value.rows.map(r, {"id": r.id, "big": 9007199254740993, "none": null, "half": 0.5})`: `[{"big":9007199254740993,"half":0.5,"id":"TKT-1","none":null}]`,
		`value.nothing`: "",
		`{1: value}`:    "",
		`0.0 / 0.0`:     "",
		`b"bytes"`:      "",
	} {
		t.Run(expression, func(t *testing.T) {
			d := newDesk(t, "    run:\n", "    run:\n      select: '"+expression+"'\n")
			d.work()
			r := d.settled(d.submit("get_ticket", `{"ticket_id":"TKT-1"}`, support1))
			assert.Equal(t, approvals.Applied, r.State)
			assert.Equal(t, want, string(r.Result))
			assert.Equal(t, want == "", strings.Contains(r.Reason, "withheld"))
		})
	}
}

func TestOneAtATimeHoldsBackOnlyTheSameValue(t *testing.T) {
	d := newDesk(t, "  helpdesk:\n", "  away: {sqlite: away.db}\n  helpdesk:\n", "actions:\n", `actions:
  stuck:
    args: {n: {type: integer}}
    one_at_a_time: args.n
    rules: [{allow: true}]
    run: {sql: {db: away, exec: "DELETE FROM nothing"}}
`)
	// With a card they may wait for a week. Without one, hurry could use up their hour.
	d.reconfigure(probe("n: {type: integer}", "one_at_a_time: args.n\n    "+askLeads)...)
	d.work()
	first := d.submit("stuck", `{"n":1}`, support1)
	behind, beside := d.propose("probe", `{"n":1}`, support1), d.propose("probe", `{"n":2}`, support1)
	d.must(lead2, approvals.Approve, behind)
	d.must(lead2, approvals.Approve, beside)

	require.Equal(t, approvals.Applied, d.settled(beside).State)
	d.hurry(first, func(r approvals.Request) bool { return r.Reason != "" })
	assert.Equal(t, approvals.Approved, d.get(behind).State)

	d.hurry(first, func(r approvals.Request) bool { return r.State.Settled() })
	d.clock.Advance(time.Minute)
	assert.Equal(t, approvals.Applied, d.settled(behind).State)
}

func TestAValueCannotMoveALink(t *testing.T) {
	d := newDesk(t, probe(`n: {type: string, pattern: '^[!-~]+$', optional: true}`, askLeads+"\n    card: {links: {Diff: 'https://git.example/c/{{.args.n}}/diff'}}")...)
	assert.Equal(t, []approvals.Link{{Label: "Diff", URL: "https://git.example/c/..%2Fx%3Fy%23%40z/diff"}}, d.propose("probe", `{"n":"../x?y#@z"}`, support1).Card.Links)
	assert.Empty(t, d.propose("probe", `{}`, support1).Card.Links)
	assert.Contains(t, d.submit("probe", `{"n":".."}`, support1).Reason, "its link Diff")
}

func TestOnlyWhatFitsATableWholeIsOne(t *testing.T) {
	d := newDesk(t, probe("n: {}", askLeads+"\n    card: {tables: [n]}")...)
	for value, want := range map[string]*approvals.Table{
		`[1,"1"]`:              {Columns: []string{"n"}, Rows: [][]string{{"1"}, {`"1"`}}},
		`[{"a":null},{"b":1}]`: {Columns: []string{"a", "b"}, Rows: [][]string{{"null", ""}, {"", "1"}}},
		`[{"n":1},1]`:          nil,
		`[{"Approved by":1}]`:  nil,
		`[]`:                   nil,
		`{"a":1}`:              nil,
	} {
		assert.Equal(t, want, d.propose("probe", `{"n":`+value+`}`, support1).Card.Arguments[0].Table, value)
	}
}
