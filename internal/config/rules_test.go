package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const lastRefundRule = "- approve: {by: [finance], quorum: 2}"

func TestMistakesInRulesAreNamed(t *testing.T) {
	for rule, want := range map[string]string{
		`{when: args.amount_cents == "100", allow: true}`:                                     "'(int, string)'",
		`{when: args.amount_cents * "2" > 100, allow: true}`:                                  "'_*_'",
		`{when: args.ticket_id, allow: true}`:                                                 "this gives string",
		`{when: budgets.daily > 1, allow: true}`:                                              "budgets.daily is not defined",
		`{when: 'requesters.all(r, r.role == "leads")', allow: true}`:                         "a requester has no role",
		`{when: now > 18, allow: true}`:                                                       "no matching overload",
		`approve: {people: args.ticket_id}`:                                                   "undeclared reference to 'args'",
		`approve: {by: [leads], all: [{by: [finance]}]}`:                                      "inside its items",
		`approve: {all: []}`:                                                                  "expected a list",
		`approve: {by: [leads], reason: true}`:                                                "required",
		`approve: {by: [leads], remind: 8d}`:                                                  "shorter than `expires`",
		`approve: {by: [leads], escalate: {after: 2h, to: [finance]}, expires: 1h}`:           "shorter than `expires`",
		`approve: {by: [leads], escalate: {after: 2h, to: [finanse]}}`:                        `did you mean "finance"`,
		`approve: {by: [leads], send_to: ["#approvals"]}`:                                     "not a channel's ID",
		`approve: {by: [leads], grant: {times: 3}}`:                                           "resource is missing",
		`approve: {by: [leads], grant: {resource: args.ticket_id, times: 3, for: 2h}}`:        "at most an hour",
		`approve: {by: [leads], grant: {resource: args.amount_cents > 1, times: 3, for: 1h}}`: "a string or an integer",
	} {
		problems := refuse(t, t.TempDir(), edit(t, lastRefundRule, "- "+rule), env())
		require.Len(t, problems, 1, rule)
		assert.Contains(t, problems[0].Message, want, rule)
	}
	assert.ErrorContains(t, refuse(t, t.TempDir(), edit(t, "money .args.amount_cents", "money .args.ticket_id"), env()), "money needs an integer")
}

func TestDoubtfulRulesAreWarnedOf(t *testing.T) {
	const total = "facts.order.refunded_cents + args.amount_cents"
	for rule, want := range map[string]string{
		`{when: ` + total + ` <= 50000, approve: {by: [leads]}}`:                                                 "because rule 5 matches",
		`{when: ` + total + ` < 100000 && channel == "C1", allow: true}`:                                         "because rule 5 matches",
		`{when: facts.order==null || ` + total + ` > 5, deny: Never.}`:                                           "",
		`{when: facts.order==null, deny: Again.}`:                                                                "because rule 1 matches",
		`{when: ` + total + ` <= 100001, approve: {by: [leads]}}`:                                                "",
		`{when: ` + total + ` >= 100000, approve: {by: [leads]}}`:                                                "",
		`{when: 'args.ticket_id in ["TKT-1", "tkt-2"]', deny: Not these.}`:                                       `can never be "tkt-2"`,
		`{when: 'requesters.all(r, "lead" in r.roles)', allow: true}`:                                            `there is no role "lead"`,
		`{when: '"vip" in facts.order.roles && has(args.ticket_id)', deny: X}`:                                   "",
		`{when: channel == "C1", approve: {all: [{by: [leads], quorum: 2}, {by: [leads, finance], quorum: 3}]}}`: "it takes 5 different people",
	} {
		warnings := load(t, t.TempDir(), edit(t, lastRefundRule, "- "+rule+"\n      "+lastRefundRule), env()).Warnings
		if want == "" {
			assert.Empty(t, warnings, rule)
		} else if assert.Len(t, warnings, 1, rule) {
			assert.Contains(t, warnings[0].Message, want, rule)
		}
	}
}

func TestMistakesInTriggersAreNamed(t *testing.T) {
	good := edit(t, "people:\n", "people:\n  alerts: {bot: B0ALERTS}\n", "actions:\n",
		"triggers:\n  down: {from: alerts, channel: C0ALERTS, match: FIRING, prompt: Look., actions: [get_ticket]}\nactions:\n")
	require.Len(t, load(t, t.TempDir(), good, env()).Triggers, 1)
	for want, change := range map[string][2]string{
		"there is no service in people": {"from: alerts", "from: lead1"},
		"not a bot's ID":                {"B0ALERTS", "U0ALERTS"},
		"a service has only":            {"bot: B0ALERTS", "bot: B0ALERTS, email: a@example.com"},
		"can hold no role":              {"leads: [lead1", "leads: [alerts, lead1"},
		"not a regular expression":      {"FIRING", `"("`},
		"actions is missing":            {", actions: [get_ticket]", ""},
	} {
		assert.ErrorContains(t, refuse(t, t.TempDir(), strings.Replace(good, change[0], change[1], 1), env()), want)
	}
}

func TestMistakesInMinorDigitsAreNamed(t *testing.T) {
	const title = "title: Refund"
	for digits, want := range map[string]string{
		"{isk: 2}": "capitals", "{ISK: two}": "how many digits", "{ISK: 1.5}": "how many digits", "{ISK: -1}": "0 to 18", "{ISK: 19}": "0 to 18",
	} {
		problems := refuse(t, t.TempDir(), edit(t, title, "minor_digits: "+digits+"\n      "+title), env())
		require.Len(t, problems, 1, digits)
		assert.Contains(t, problems[0].Message, want, digits)
	}
}
