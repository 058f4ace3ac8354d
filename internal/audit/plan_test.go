package audit_test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit"
)

func ofPlan(r fields) fields {
	r["request"], r["action"] = "P1", approvals.PlanAction
	return r
}

func ofStep(r fields) fields {
	r["request"], r["action"], r["plan"], r["item"], r["step"] = "S3", "refund", "P1", 2, 3
	return r
}

func ofRequest(r fields) fields {
	r["request"], r["action"] = "R2", "refund"
	return r
}

func TestStatementsOfPlansSuggestionsAndUndo(t *testing.T) {
	t.Parallel()
	const step = "the refund request S3 (step 3 of the plan P1)"
	prompt := func(choice string) fields { return fields{"choice": choice, "request": "R1", "person": "bob"} }
	cases := map[string]fields{
		"ann approved the plan P1":               ofPlan(fields{"event": "decision", "choice": "approve", "person": "ann"}),
		"ann approved " + step:                   ofStep(fields{"event": "decision", "choice": "approve", "person": "ann"}),
		"ann left out items 2, 5 of the plan P1": ofPlan(fields{"event": "decision", "choice": "leave_out", "person": "ann", "left_out": []int{2, 5}}),
		"ann left out item 2 of the plan P1":     ofPlan(fields{"event": "decision", "choice": "leave_out", "person": "ann", "left_out": []int{2}}),
		"ann left out " + step:                   ofStep(fields{"event": "decision", "choice": "leave_out", "person": "ann"}),

		// A no that came too late is in the plan's last record, and is not why it was applied.
		"Countersign applied every step of the plan P1":                  ofPlan(fields{"event": "applied", "person": "ann"}),
		"Countersign closed the plan P1 as denied, with no step applied": ofPlan(fields{"event": "denied"}),

		"The agent tried to propose a plan, and was refused":                     {"event": "proposal_refused", "action": approvals.PlanAction},
		"The agent tried to propose refund as step 3 of a plan, and was refused": {"event": "proposal_refused", "action": "refund", "step": 3},

		"bob proposed the refund request R2 in place of request R1, which needs approval": ofRequest(fields{"event": "proposed", "prompt": prompt("accept")}),
		"bob proposed the refund request R2 to undo request R1, which a rule allowed":     ofRequest(fields{"event": "allowed", "prompt": prompt("undo")}),

		"Countersign counted what ann suggested on request R1 as their approval of the refund request R2": ofRequest(fields{"event": "decision", "choice": "approve", "person": "ann", "carried_from": "R1"}),
	}
	var want []string
	var records []fields
	for sentence, record := range cases {
		want, records = append(want, sentence), append(records, record)
	}
	for i, s := range statementsOf(t, records...) {
		assert.Equal(t, want[i], plain(s.Actor, s.Act))
	}
}

func TestAPlanIsFoundWithItsSteps(t *testing.T) {
	t.Parallel()
	s := logOf(t,
		ofPlan(fields{"event": "proposed"}),
		ofStep(fields{"event": "applied", "approvers": []string{"ann"}}),
		ofRequest(fields{"event": "decision", "choice": "suggest", "arguments": fields{"plan": "P1"}}),
		ofRequest(fields{"event": "decision_refused", "choice": "suggest"}),
		ofRequest(fields{"event": "proposed", "prompt": fields{"choice": "undo", "request": "S3"}}),
	)
	for _, c := range []struct {
		filter audit.Filter
		want   []uint64
	}{
		{audit.Filter{Requests: []string{"P1"}}, []uint64{2, 1}},
		{audit.Filter{Requests: []string{"S3"}}, []uint64{5, 2}},
		{audit.Filter{Events: []string{"suggested"}}, []uint64{3}},
	} {
		page, err := audit.Search(t.Context(), s, audit.Query{Filter: c.filter, Limit: 10})
		require.NoError(t, err)
		assert.Equal(t, c.want, numbers(page.Records), "%+v", c.filter)
	}

	text := export(t, s, audit.Filter{Requests: []string{"P1"}, Events: []string{"applied"}}, audit.CSV)
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 2)
	for column, want := range map[string]string{"plan": "P1", "item": "2", "step": "3", "approvers": "ann", "other": ""} {
		assert.Equal(t, want, rows[1][slices.Index(rows[0], column)], column)
	}
	assert.Equal(t, 20, slices.Index(rows[0], "hash"), "a released column has moved")
}
