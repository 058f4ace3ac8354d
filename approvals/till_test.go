package approvals_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A payout's rule depends on what its account has been paid, so one step can change another's.
const (
	payoutAction = `actions:
  payout:
    args: {account: {type: string}, cents: {type: integer}, ref: {type: string}}
    facts:
      account: {sql: {db: helpdesk, for_update: false, query: "SELECT CAST(coalesce(sum(cents), 0) AS BIGINT) AS paid FROM payouts WHERE account = :account"}}
    once_per: args.ref
    rules:
      - {when: facts.account.paid + args.cents > 300, deny: Too much for one account.}
      - {when: facts.account.paid + args.cents > 200, approve: {by: [finance], quorum: 2}}
      - {when: facts.account.paid + args.cents > 100, approve: {by: [finance], expires: 48h}}
      - {when: args.cents > 50, approve: {by: [leads], expires: 24h}}
      - allow: true
    run: {sql: {db: helpdesk, exec: "INSERT INTO payouts (account, cents, ref) VALUES (:account, :cents, :ref)"}}
`
	payoutsTable = `CREATE TABLE payouts (account TEXT NOT NULL, cents BIGINT NOT NULL CHECK (cents <> 13), ref TEXT NOT NULL,
  ticket TEXT REFERENCES tickets (id) DEFERRABLE INITIALLY DEFERRED)`

	// These amounts are decided by nobody, by one lead, and by one or two from finance.
	byRule, byLead, byFinance, byTwo = 10, 60, 110, 210

	leadsTerms = "by: [leads], expires: 24h"
)

// newTill is a desk with the action payout.
func newTill(t *testing.T, edits ...string) *desk {
	t.Helper()
	d := newDesk(t, append([]string{"actions:\n", payoutAction}, edits...)...)
	d.exec(payoutsTable)
	return d
}

// payoutArguments takes the account from the first letter of ref, so "a1" and "a2" share one.
func payoutArguments(ref string, cents int) string {
	return fmt.Sprintf(`{"account":%q,"cents":%d,"ref":%q}`, ref[:1], cents, ref)
}

func payout(ref string, cents int) string { return step("payout", payoutArguments(ref, cents)) }

func notBefore(at time.Time, plan string) string {
	return `{"not_before":"` + at.UTC().Format(time.RFC3339) + `",` + strings.TrimPrefix(plan, "{")
}

func (d *desk) column(query string) (values []string) {
	d.t.Helper()
	rows, err := d.db.QueryContext(d.ctx, query)
	require.NoError(d.t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		require.NoError(d.t, rows.Scan(&value))
		values = append(values, value)
	}
	require.NoError(d.t, rows.Err())
	return values
}

func (d *desk) paidOut() string {
	return strings.Join(d.column("SELECT ref FROM payouts ORDER BY ref"), " ")
}

// stepStates words the states of a plan's steps, as in "applied failed | pending".
func stepStates(plan approvals.Request) string {
	var items []string
	for _, item := range plan.Items {
		var words []string
		for _, step := range item {
			words = append(words, string(step.State))
		}
		items = append(items, strings.Join(words, " "))
	}
	return strings.Join(items, " | ")
}

func (d *desk) pendingPlan(items ...string) approvals.Request {
	d.t.Helper()
	plan := d.submitPlan(planOf(items...))
	require.Equal(d.t, approvals.Pending, plan.State, plan.Reason)
	return plan
}

func (d *desk) approvedPlan(by identity.Account, items ...string) approvals.Request {
	d.t.Helper()
	plan := d.pendingPlan(items...)
	d.must(by, approvals.Approve, plan)
	return plan
}

// redrawn skips the wait between two redraws of a plan, in jumps too short to let it expire.
func (d *desk) redrawn(plan approvals.Request, wanted func(approvals.Request) bool) approvals.Request {
	d.t.Helper()
	return d.hurryBy(2*time.Second, plan, wanted)
}

func isSettled(r approvals.Request) bool { return r.State.Settled() }

func (d *desk) untilSteps(plan approvals.Request, want string) approvals.Request {
	d.t.Helper()
	return d.redrawn(plan, func(r approvals.Request) bool { return stepStates(r) == want })
}

func (d *desk) view(fn func(*store.Tx)) {
	d.t.Helper()
	require.NoError(d.t, d.store.View(d.ctx, func(tx *store.Tx) error { fn(tx); return nil }))
}

// alsoServe adds "pay", with no once_per, to the desk's actions.
func (d *desk) alsoServe(f *farEnd, edits ...func(*approvals.Definition)) {
	others := d.Actions()
	d.serve(f, append(edits, func(def *approvals.Definition) { def.OncePer = "" })...)
	policy := *d.policy.Load()
	policy.Actions = slices.Concat(others, policy.Actions)
	d.policy.Store(&policy)
}

// rewire gives the desk a service with more in its Config. No job may be running.
func (d *desk) rewire(edit func(*approvals.Config)) {
	require.NoError(d.t, d.store.Close())
	d.wire = edit
	d.open()
}
