package approvals_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// manyPayouts returns so many items of one step, each to an account of its own.
func manyPayouts(n, cents int) (items []string) {
	for i := range n {
		items = append(items, item(step("payout", fmt.Sprintf(`{"account":"n%d","cents":%d,"ref":"n%[1]d"}`, i, cents))))
	}
	return items
}

func TestABadPlanIsRefusedWholeAndHoldsNothing(t *testing.T) {
	d := newTill(t, "actions:\n", bonusAction, "    description: Change a ticket's priority.\n", "    alone: true\n")
	d.exec("UPDATE orders SET customer = printf('%.*c', 30000, 'x')")
	good := step("bonus", payoutArguments("a1", byLead))
	after := func(steps ...string) string { return planOf(item(good), item(steps...)) }
	dated := func(date string) string { return `{"not_before":` + date + `,"items":[` + item(good) + `]}` }
	for plan, want := range map[string]string{
		``:                        "must be a JSON object",
		`[]`:                      "must be a JSON object",
		planOf(item(good)) + "{}": "must be a JSON object",
		`{"items":[]}`:            `"items" must be a list that is not empty`,
		`{"items":[],"items":[]}`: `"items" is given twice`,
		`{"steps":[]}`:            `no field "steps"`,
		after():                   `item 2: "steps" must be a list`,
		after(`null`):             "item 2: step 2: it must be a JSON object",
		after(`{"action":7}`):     `step 2: "action" must name`,

		after(`{"action":"payout","args":{}}`):                `step 2: it has no field "args"`,
		after(`{"action":"payout","action":"bonus"}`):         `step 2: "action" is given twice`,
		after(step("nothing", "{}")):                          "Step 2 (nothing): There is no such action.",
		after(step(approvals.PlanAction, planOf(item(good)))): "Step 2 (countersign_plan): There is no such action.",
		after(step("payout", `{"cents":1,"cents":2}`)):        "Step 2 (payout): The arguments do not fit",
		after(step("payout", `[]`)):                           "Step 2 (payout): The arguments do not fit",
		after(payout("b", 301), payout("c", 302)):             "Step 2 (payout): Too much for one account.\nStep 3 (payout): Too much",
		after(good):                          "Step 2 (bonus): This can be done only once, and step 1 does it already.",
		after(priorityStep("TKT-1", "high")): "Step 2 (set_priority): This action cannot share a plan.",

		after(slices.Repeat([]string{good}, 100)...):                    "step 101: a plan can have at most 100 steps",
		after(payout(strings.Repeat("b", 256<<10), 1)):                  "larger than 256 KiB",
		after(slices.Repeat([]string{step("refund", oneRefund)}, 9)...): "The plan is too large: by step",

		dated(`"tomorrow"`):                  `"not_before" must be a date and time`,
		dated(`"9999-12-31T23:59:59-23:00"`): `"not_before" must be a date and time`,
		dated(`"2001-01-01T00:00:00Z"`):      "not_before is in the past",
		dated(`"9999-01-01T00:00:00Z"`):      "not_before is too far ahead",
	} {
		r := d.submitPlan(plan)
		assert.Equal(t, approvals.Refused, r.State, want)
		assert.Contains(t, r.Reason, want)
	}
	for _, table := range []string{"requests", "open", "reservations", "charges", "tallies", "lists"} {
		assert.Zero(t, d.count("approvals."+table), table)
	}
	assert.Equal(t, approvals.Pending, d.submitPlan(planOf(item(priorityStep("TKT-1", "high")))).State, "by itself it is not sharing")
}

func TestAPlanCannotUseAnActionThatItsAgentLacks(t *testing.T) {
	d := newTill(t)
	p, err := d.PreparePlan(d.ctx, approvals.Origin{}, []byte(planOf(item(payout("a", byRule)))), nil)
	require.NoError(t, err)
	require.NoError(t, d.store.Update(d.ctx, p.Locks("thread"), func(tx *store.Tx) error {
		assert.Contains(t, d.Submit(tx, p, approvals.Origin{Thread: "thread"}).Reason, "Step 1 (payout): There is no such action.")
		return nil
	}))
}

func TestAPlanIsOneOpenRequest(t *testing.T) {
	d := newTill(t, "idle_end: 24h", "idle_end: 24h\n  max_pending: 2")
	d.thread = "thread"
	first := d.pendingPlan(manyPayouts(5, byLead)...)
	d.propose("refund", oneRefund, support1)
	assert.Contains(t, d.submit("set_priority", raise, support1).Reason, approvals.PlanAction)
	assert.Contains(t, d.submitPlan(planOf(item(payout("a", byLead)))).Reason, "2 open requests")
	assert.Contains(t, d.submitPlan(notBefore(d.clock.Now().Add(time.Hour), planOf(item(payout("a", byRule))))).Reason, "2 open requests")
	d.must(support1, approvals.Cancel, first)
	d.pendingPlan(manyPayouts(5, byLead)...)
}

func TestAPlanThatNobodyDecidesCountsAsItsWrites(t *testing.T) {
	d := newTill(t, "idle_end: 24h", "idle_end: 24h\n  max_proposals: 4")
	d.thread = "thread"
	d.pendingPlan(item(payout("a", byLead), payout("b", byLead), payout("c", byRule)))
	assert.Contains(t, d.submitPlan(planOf(manyPayouts(4, byRule)...)).Reason, "Its 4 writes would take this session past its limit")
	assert.Equal(t, approvals.Approved, d.submitPlan(planOf(manyPayouts(3, byRule)...)).State)
	assert.Contains(t, d.submitPlan(planOf(item(payout("d", byLead)))).Reason, "4 requests, which is its limit")
}

func TestAllowedStepsWaitOnlyIfAnotherNeedsPeople(t *testing.T) {
	d := newTill(t)
	d.work()
	waits := d.pendingPlan(item(payout("a", byRule)), item(payout("b", byLead)))
	runs := d.submitPlan(planOf(item(payout("c", byRule)), item(payout("d", byRule))))
	assert.False(t, runs.Gated())
	assert.Equal(t, approvals.Applied, d.settled(runs).State)
	assert.Equal(t, "pending | pending", stepStates(d.get(waits)))
	assert.Equal(t, approvals.LacksRole, d.refusal(finance1, approvals.Approve, waits))
	assert.Equal(t, "c d", d.paidOut())
}

func TestAPlanNeitherOffersNorUsesAGrant(t *testing.T) {
	d, _ := granted(t)
	plan := d.pendingPlan(item(priorityStep("TKT-1", "medium")))
	assert.Nil(t, plan.Items[0][0].Grant)
	assert.Equal(t, approvals.NoGrant, d.refusal(lead1, approvals.ApproveAndGrant, plan))
}
