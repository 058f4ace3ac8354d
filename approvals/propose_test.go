package approvals_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
)

func TestArgumentsThatDoNotFitAreRefusedWithTheCause(t *testing.T) {
	d := newDesk(t)
	for arguments, cause := range map[string]string{
		``:                      "EOF",
		`[]`:                    "expected a JSON object",
		smallRefund + `{}`:      "more after",
		`{"ticket_id":"TKT-1"}`: "amount_cents is missing",
		`{"ticket_id":"TKT-1","amount_cents":null}`:                    "amount_cents is missing",
		`{"ticket_id":"TKT-1","amount_cents":"100"}`:                   "amount_cents must be a whole number",
		`{"ticket_id":"TKT-1","amount_cents":1.5}`:                     "amount_cents must be a whole number",
		`{"ticket_id":"TKT-1","amount_cents":0}`:                       "amount_cents must be at least 1, but is 0",
		`{"ticket_id":"TKT-1\n","amount_cents":1}`:                     "ticket_id must match the pattern",
		`{"ticket_id":"TKT-1","amount_cents":1,"approved":true}`:       `no argument "approved"`,
		`{"ticket_id":"TKT-1","amount_cents":1,"amount_cents":4000}`:   "duplicate",
		`{"ticket_id":"TKT-1","amount_cents":1,"amount_\u0063ents":2}`: "duplicate",
		`{"ticket_id":"TKT-1","amount_cents":9223372036854775808}`:     "cannot be kept exactly",
		`{"ticket_id":"TKT-1","amount_cents":9007199254740993.0}`:      "cannot be kept exactly",
		`{"ticket_id":"TKT-1","amount_cents":1e999999999}`:             "cannot be kept exactly",
		"{\"ticket_id\":\"\xff\"}":                                     "invalid UTF-8",
		`{"x":` + strings.Repeat("[", 40):                              "nested more than",
		`{"x":"` + strings.Repeat("x", 256<<10) + `"}`:                 "larger than 256 KiB",
	} {
		r := d.submit("refund", arguments, support1)
		assert.Equal(t, approvals.Refused, r.State)
		assert.Contains(t, r.Reason, cause, "%.80s", arguments)
	}
}

// probe adds an action whose arguments and rule a test chooses.
func probe(args, rest string) []string {
	return []string{"actions:\n", fmt.Sprintf(`actions:
  probe:
    description: A probe.
    args: {%s}
    %s
    run: {sql: {db: helpdesk, exec: "INSERT INTO refunds VALUES ('TKT-1', :n)"}}
`, args, rest)}
}

const askLeads = "rules: [{approve: {by: [leads]}}]"

func TestWhatIsShownIsWhatRuns(t *testing.T) {
	for arguments, want := range map[string]string{
		`{}`:                     "42",
		`{"n":null}`:             "42",
		`{"n":1e3}`:              "1000",
		`{"n":7.0}`:              "7",
		`{"n":9007199254740993}`: "9007199254740993",
	} {
		t.Run(arguments, func(t *testing.T) {
			d := newDesk(t, probe("n: {type: integer, default: 42}", askLeads)...)
			r := d.propose("probe", arguments, support1)
			assert.Equal(t, []approvals.Field{{Label: "n", Spans: []approvals.Span{{Text: want, Author: approvals.FromData}}}}, r.Card.Arguments)
			d.must(lead2, approvals.Approve, r)
			d.work()
			require.Equal(t, approvals.Applied, d.settled(r).State)

			var ran string
			require.NoError(t, d.db.QueryRowContext(d.ctx, "SELECT amount_cents FROM refunds").Scan(&ran))
			assert.Equal(t, want, ran)
			assert.Equal(t, `{"n":`+want+`}`, string(d.audited("applied")[0].Arguments))
		})
	}
}

func TestPolicyDeniesUnlessARuleSaysOtherwise(t *testing.T) {
	const args = "n: {type: number}, flag: {optional: true}"
	for name, c := range map[string]struct{ when, arguments, reason string }{
		"a match":                   {"args.n * 2.0 < 5", `{"n":2}`, ""},
		"no match":                  {"args.n < 2", `{"n":2}`, "No rule allows this"},
		"a missing argument":        {"args.flag", `{"n":2}`, "could not be evaluated"},
		"neither true nor false":    {"args.flag", `{"n":2,"flag":"yes"}`, "neither true nor false"},
		"an overflow":               {"args.flag + 1 < 0", `{"n":2,"flag":9223372036854775807}`, "overflow"},
		"too costly":                {"args.flag.all(a, args.flag.all(b, args.flag.all(c, a == c)))", `{"n":2,"flag":[` + strings.Repeat("1,", 200) + `1]}`, "cost limit"},
		"a guarded missing one too": {"!has(args.flag)", `{"n":2}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, probe(args, fmt.Sprintf("rules: [{when: %q, allow: true}]", c.when))...)
			r := d.submit("probe", c.arguments, support1)
			assert.Contains(t, r.Reason, c.reason)
			assert.Equal(t, c.reason == "", r.State == approvals.Approved)
		})
	}
}

func TestABrokenRuleDoesNotFallThroughToTheNext(t *testing.T) {
	d := newDesk(t, probe("n: {optional: true}", "rules: [{when: args.n > 5, deny: Too much.}, {allow: true}]")...)
	assert.Contains(t, d.submit("probe", `{}`, support1).Reason, "Rule 1 could not be evaluated")
}

func TestNobodyIsAskedToReadOver32KiB(t *testing.T) {
	d := newDesk(t, probe("n: {type: string}", `rules: [{when: 'args.n.startsWith("a")', allow: true}, {approve: {by: [leads]}}]`)...)
	sized := func(letter string, size int) string {
		return `{"n":"` + strings.Repeat(letter, size-len(`{"n":""}`)) + `"}`
	}
	assert.Equal(t, approvals.Pending, d.submit("probe", sized("b", 32<<10), support1).State)
	assert.Contains(t, d.submit("probe", sized("b", 32<<10+1), support1).Reason, "too long to ask a person to read")
	assert.Equal(t, approvals.Approved, d.submit("probe", sized("a", 32<<10+1), support1).State)
}

func TestThePolicyVersionFollowsTheDefinition(t *testing.T) {
	d := newDesk(t)
	version := func() string { return d.Actions()[2].Version() }
	seen := map[string]bool{version(): true}

	d.reconfigure("# at most one pending", "# no more than one pending", "[finance1, finance2]", "[finance1, finance2, lead2]")
	assert.True(t, seen[version()], "comments and people are no part of it")
	for _, edit := range [][]string{
		{"minimum: 1", "minimum: 2"},
		{"AS ticket_refunds", "+ 0 AS ticket_refunds"},
		{"      order:\n", "      order:\n        bind: false\n"},
		{"once_per: args.ticket_id", "once_per: facts.order.id"},
		{"<= 20000", "<= 20001"},
		{"quorum: 2", "quorum: 3"},
		{"by: [finance]}", "by: [leads]}"},
		{"by: [leads]}\n", "by: [leads], expires: 1h}\n"},
		{"title: Refund", "title: Repay"},
		{"Customer:", "Client:"},
		{"VALUES (:ticket_id, :amount_cents)", "VALUES (:ticket_id, -:amount_cents)"},
		{"sqlite: helpdesk.db", "sqlite: other.db"},
	} {
		d.reconfigure(edit...)
		assert.False(t, seen[version()], edit[1])
		seen[version()] = true
	}
}

func TestEachPolicyVersionIsAuditedOnceWithItsText(t *testing.T) {
	d := newDesk(t)
	r := d.propose("set_priority", raise, support1)
	d.propose("set_priority", raise, support1)
	audited := d.audited("policy")
	require.Len(t, audited, 1)
	assert.Equal(t, r.PolicyVersion, audited[0].PolicyVersion)
	assert.Contains(t, string(audited[0].Definition), "UPDATE tickets SET priority")
}
