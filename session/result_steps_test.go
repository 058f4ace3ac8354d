package session

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
)

func TestTheLargestPlansOutcomeIsBoundedAndNamesEveryStep(t *testing.T) {
	long := json.RawMessage(`"` + strings.Repeat("é", 4000) + `"`)
	plan := approvals.Request{ID: "1", Action: approvals.PlanAction, State: approvals.Partial}
	for i := range approvals.MaxSteps {
		step := approvals.Request{Step: &approvals.Step{Item: i + 1, Number: i + 1}, Action: "act", State: approvals.Applied, Arguments: long, Result: long}
		if i >= 10 {
			step.State, step.Reason, step.Result = approvals.Failed, string(long), nil
		}
		plan.Items = append(plan.Items, []approvals.Request{step})
	}
	result := resultOf(plan)
	require.Len(t, result.Steps, approvals.MaxSteps)
	assert.Equal(t, long, result.Steps[3].Data)
	assert.Equal(t, StepResult{Number: 5, Item: 5, Action: "act", State: approvals.Applied, Omitted: true}, result.Steps[4])
	assert.Equal(t, approvals.Failed, result.Steps[99].State)
	encoded, err := json.Marshal(result)
	require.NoError(t, err)
	assert.Less(t, len(encoded), 96<<10)
}

func TestAdviceSaysUntilWhenARequestWaits(t *testing.T) {
	at := time.Date(2027, 1, 9, 22, 0, 0, 0, time.UTC)
	for _, state := range []approvals.State{approvals.Pending, approvals.Approved} {
		assert.Contains(t, resultOf(approvals.Request{State: state, RunsAt: at}).Advice(), "waits until 2027-01-09T22:00:00Z")
		assert.NotContains(t, resultOf(approvals.Request{State: state}).Advice(), "waits until")
	}
}
