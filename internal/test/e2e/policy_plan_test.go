package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// Priorities change on Sunday nights, and refunds have a budget.
var windowAndBudget = []string{
	"expires: 72h}", `window: {cron: "0 22 * * 7", zone: Europe/Berlin, for: 4h}}`,
	"    rules:\n      - when: facts.order == null", `    budgets: {daily: {sum: args.amount_cents, window: 24h}}
    rules:
      - {when: budgets.daily > 1000, deny: Over the budget.}
      - when: facts.order == null`,
}

func TestPolicyTestJudgesEachStepOfAPlan(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Edits: windowAndBudget})
	run := func(cases ...string) string {
		path := filepath.Join(r.Dir, "cases.yaml")
		require.NoError(t, os.WriteFile(path, []byte("cases:\n- "+strings.Join(cases, "\n- ")), 0o600))
		output, _ := r.Run("policy", "test", "--config", r.ConfigPath, path)
		return output
	}
	const (
		monday = "{requester: support1, at: 2027-01-04T09:00:00Z, "
		raise  = "action: set_priority, args: {ticket_id: TKT-1, priority: high}, facts: {ticket: {priority: low}}"
		order  = "facts: {order: {id: 1, customer: A, total_cents: 900, refunded_cents: 0, ticket_refunds: 0}}"
		first  = "action: refund, args: {ticket_id: TKT-1, amount_cents: 400}, " + order
		second = "action: refund, args: {ticket_id: TKT-2, amount_cents: 400}, " + order
	)
	output := run(
		monday+raise+", expect: approve, runs_at: 2027-01-10T22:00:00+01:00}",
		monday+"expect: approve, runs_at: 2027-01-04T09:00:00Z, deciders: [lead1, lead2], items: [{steps: [{"+first+", expect: allow, deciders: []}]}, "+
			"{steps: [{"+second+", runs_at: 2027-01-10T21:00:00Z}, {"+raise+", expect: approve, rule: 4}]}]}",
		monday+"expect: allow, not_before: 2027-01-05T09:00:00Z, runs_at: 2027-01-05T09:00:00Z, items: [{steps: [{"+first+"}, {"+second+"}]}]}",
		monday+"expect: deny, spent: {daily: 300}, items: [{steps: [{"+first+", expect: allow}, {"+second+", expect: deny, reason: budget}]}]}",
		monday+"expect: blocked, reason: only once, items: [{steps: [{"+first+"}]}, {steps: [{"+first+"}]}]}",
		monday+"expect: allow, items: [{steps: [{"+first+"},\n    {"+second+", expect: approve}]}]}",
		monday+raise+", expect: approve, runs_at: 2027-01-04T09:00:00Z}",
	)
	for _, want := range []string{
		"cases.yaml:8: countersign_plan: step 2: expected approve, got allow (rule 5)",
		`cases.yaml:9: set_priority: expected runs_at "2027-01-04T09:00:00Z", got "2027-01-10T21:00:00Z"`,
		"refund: rules with no case: 2, 3, 4, 6, 7", "5 passed, 2 failed.",
	} {
		assert.Contains(t, output, want)
	}

	output = run(
		monday+"expect: allow, items: [{"+first+"}]}",
		monday+"expect: allow, action: countersign_plan}",
		monday+"expect: allow, spent: {weekly: 1}, items: [{steps: [{"+first+"}]}]}",
		"{requester: support1, expect: allow, not_before: 2027-01-05T09:00:00Z, items: [{steps: [{action: refund}]}]}",
	)
	for _, want := range []string{":2: cases.items: steps is missing", ":3: cases.action: for a plan, give `items`", `no step's action has a budget "weekly"`, "order is missing", "at is missing"} {
		assert.Contains(t, output, want)
	}
}

func TestPolicyExplainShowsEachStepAndWhenItWouldRun(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Edits: windowAndBudget})
	const ask = `policy explain countersign_plan --requester support1 --at 2027-01-04T09:00:00Z --args {"items":[` +
		`{"steps":[{"action":"refund","arguments":{"ticket_id":"TKT-1","amount_cents":400}}]},` +
		`{"steps":[{"action":"set_priority","arguments":{"ticket_id":"TKT-2","priority":"high"}}]}]}`
	output, code := r.Run(strings.Fields(ask)...)
	assert.Zero(t, code)
	for _, want := range []string{
		"Verdict: approve\n", "Step 1, in item 1: refund\n  Verdict: allow (rule 5)", "Step 2, in item 2: set_priority\n  Verdict: approve (rule 4)",
		"  Would wait until: 2027-01-10T21:00:00Z", "Waiting for approval",
	} {
		assert.Contains(t, output, want)
	}
	runWell(t, r, ask+` --facts [{},{"ticket":null}]`, "Verdict: deny (rule 1)\n  Reason: \"There is no such ticket.\"")
	runWell(t, r, ask+` --spent daily=700`, "Over the budget.")
	runBadly(t, r, ask+` --facts [{"ticket":null}]`, "step 1: facts.ticket is not defined")
	runBadly(t, r, ask+` --facts {"ticket":null}`, "a JSON list with an object for each step")
	runBadly(t, r, ask+"]", "The plan cannot be read")
}
