package approvals_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
)

// The command line can still set these, as in -rapid.seed 0 -rapid.checks 500.
func init() {
	for name, value := range map[string]string{"rapid.seed": "3", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

const bonusAction = `actions:
  bonus:
    args: {account: {type: string}, cents: {type: integer}, ref: {type: string}}
    once_per: args.ref
    budgets:
      all: {window: 24h, sum: args.cents}
      mine: {window: 24h, sum: args.cents, per: requester}
      each: {window: 24h, per: args.account}
    rules:
      - {when: budgets.all > 500, deny: The budget is spent.}
      - {when: budgets.each > 2, approve: {by: [finance], quorum: 2}}
      - {when: budgets.mine > 150, approve: {by: [leads]}}
      - allow: true
    run: {sql: {db: helpdesk, exec: "INSERT INTO payouts (account, cents, ref) VALUES (:account, :cents, :ref)"}}
`

type drawnStep struct {
	Action, Account, Ref string
	Cents                int
}

func (s drawnStep) arguments() string {
	return fmt.Sprintf(`{"account":%q,"cents":%d,"ref":%q}`, s.Account, s.Cents, s.Ref)
}

// drawnSteps have accounts and refs that begin with prefix.
func drawnSteps(prefix string, refs int, actions ...string) *rapid.Generator[drawnStep] {
	return rapid.Custom(func(t *rapid.T) drawnStep {
		return drawnStep{
			Action:  rapid.SampledFrom(actions).Draw(t, "action"),
			Account: prefix + rapid.SampledFrom([]string{"a", "b"}).Draw(t, "account"),
			Ref:     fmt.Sprint(prefix, rapid.IntRange(1, refs).Draw(t, "ref")),
			Cents:   rapid.SampledFrom([]int{50, byLead, byRule, 100, byFinance, byTwo}).Draw(t, "cents"),
		}
	})
}

func drawnPlan(items [][]drawnStep) string {
	var texts []string
	for _, steps := range items {
		var parts []string
		for _, s := range steps {
			parts = append(parts, step(s.Action, s.arguments()))
		}
		texts = append(texts, item(parts...))
	}
	return planOf(texts...)
}

// Nothing runs here. The steps are proposed as a plan, and then one by one from the same state.
func TestAPlanIsJudgedAsItsStepsWouldBeSingly(t *testing.T) {
	d := newTill(t, "actions:\n", bonusAction)
	cancel := func(requests ...approvals.Request) {
		for _, r := range requests {
			if r.ID != "" {
				d.must(r.Requesters[0].Accounts[0], approvals.Cancel, r)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		steps := drawnSteps("", 40, "bonus", "bonus", "payout")
		for _, s := range rapid.SliceOfN(steps, 0, 2).Draw(t, "open already") {
			defer cancel(d.submit(s.Action, s.arguments(), rapid.SampledFrom([]identity.Account{support2, support1}).Draw(t, "by")))
		}
		items := rapid.SliceOfN(rapid.SliceOfN(steps, 1, 3), 1, 3).Draw(t, "items")
		plan := d.submitPlan(drawnPlan(items))
		cancel(plan)

		var singles []approvals.Request
		defer func() { cancel(singles...) }()
		for i, s := range slices.Concat(items...) {
			single := d.submit(s.Action, s.arguments(), support1)
			singles = append(singles, single)
			require.Equal(t, single.State == approvals.Refused, strings.Contains(plan.Reason, fmt.Sprintf("Step %d (", i+1)), "%s\n%s", single.Reason, plan.Reason)
		}
		refused := slices.ContainsFunc(singles, func(r approvals.Request) bool { return r.State == approvals.Refused })
		require.Equal(t, refused, plan.State == approvals.Refused, plan.Reason)
		for i, step := range slices.Concat(plan.Items...) {
			require.Equal(t, singles[i].Budgets, step.Budgets)
			require.Equal(t, singles[i].Rule, step.Rule)
			require.Equal(t, slices.ContainsFunc(singles, approvals.Request.Gated), step.State == approvals.Pending, "all wait, or none")
			if singles[i].Gated() {
				require.Equal(t, singles[i].Needs, step.Needs)
			}
		}
	})
}

// mayBePaid is the rules of payout, for an account that has been paid so much.
func mayBePaid(paid, cents int, approvers []string) bool {
	from := func(role string) int { return strings.Count(strings.Join(approvers, " "), role) }
	switch total := paid + cents; {
	case total > 300:
		return false
	case total > 200:
		return from("finance") >= 2
	case total > 100:
		return from("finance") >= 1
	}
	return cents <= 50 || from("lead") >= 1
}

// Each write that the target holds is judged again, with the writes before it as its facts.
func TestNoStepIsWrittenThatItsRuleWouldStopSingly(t *testing.T) {
	d := newTill(t)
	d.work()
	d.settled(d.submit("payout", payoutArguments("z", byRule), support1)) // which makes the ledger
	var round int
	seen := map[approvals.State]int{}
	rapid.Check(t, func(t *rapid.T) {
		round++
		prefix := fmt.Sprint(round, "-")
		items := rapid.SliceOfN(rapid.SliceOfN(drawnSteps(prefix, 1<<30, "payout"), 1, 4), 1, 2).Draw(t, "items")
		for i, item := range items {
			for j := range item {
				item[j].Ref += fmt.Sprint("-", i, j)
			}
		}
		plan := d.submitPlan(drawnPlan(items))
		require.NotEmpty(t, plan.ID, plan.Reason)
		var pressed []string
		for _, account := range []identity.Account{support1, lead1, lead1Alt, finance1, finance2} {
			if rapid.IntRange(0, 3).Draw(t, "presses") < 3 && d.refusal(account, approvals.Approve, plan) == "" {
				pressed = append(pressed, strings.ToLower(strings.TrimSuffix(string(account[2:]), "ALT")))
			}
		}
		for _, step := range slices.Concat(d.get(plan).Items...) {
			if step.State == approvals.Pending {
				d.decide(approvals.Decision{Account: support1, Request: step.ID, Choice: approvals.Cancel})
			}
		}
		plan = d.settled(plan)

		paid, written := map[string]int{}, map[string]bool{}
		for _, row := range d.column(`SELECT json_object('Account', account, 'Cents', cents, 'Request', request, 'Approvers', json(approvers))
			FROM payouts JOIN countersign_applied ON once_key = ref WHERE ref LIKE '` + prefix + `%' ORDER BY payouts.rowid`) {
			var write struct {
				Account, Request string
				Cents            int
				Approvers        []string
			}
			require.NoError(t, json.Unmarshal([]byte(row), &write))
			require.True(t, mayBePaid(paid[write.Account], write.Cents, write.Approvers), "%s after %d", row, paid[write.Account])
			require.Subset(t, pressed, write.Approvers)
			require.Equal(t, plan.Gated(), len(write.Approvers) > 0, row)
			paid[write.Account] += write.Cents
			written[write.Request] = true
		}
		for _, item := range plan.Items {
			for _, step := range item {
				seen[step.State]++
				require.Equal(t, written[step.ID], step.State == approvals.Applied, "the plan says what was applied")
				require.Equal(t, written[item[0].ID], written[step.ID], "an item is applied whole or not at all")
			}
		}
	})
	for _, state := range []approvals.State{approvals.Applied, approvals.Stale, approvals.Refused, approvals.Skipped} {
		require.Positive(t, seen[state], "no step ended as %s", state)
	}
}
