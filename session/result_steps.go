package session

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// These keep the outcome of the largest plan within a model's window. All are in bytes.
const (
	stepArguments = 200
	stepReason    = 300
	// planDetails is for the comments, changes and data of all steps together.
	planDetails = 32 << 10
)

// A StepResult says what became of one step of a plan. Its fields mean what a [Result]'s do.
type StepResult struct {
	Number int             `json:"step"`
	Item   int             `json:"item"`
	Action string          `json:"action"`
	State  approvals.State `json:"state"`
	// Arguments has their start. It is empty if the step was applied.
	Arguments string `json:"arguments,omitempty"`
	// Reason and Comment are empty where they would repeat those of the plan. A comment on
	// several steps is given with the first.
	Reason   string                   `json:"reason,omitempty"`
	ClosedBy string                   `json:"closed_by,omitempty"`
	Comment  string                   `json:"comment,omitempty"`
	Changes  []approvals.Change       `json:"changes,omitempty"`
	Data     json.RawMessage          `json:"data,omitzero"`
	Delivery approvals.ResultDelivery `json:"result_delivery,omitzero"`
	// Omitted is set if there was no room for its Comment, Changes and Data.
	Omitted bool `json:"details_omitted_for_length,omitzero"`
}

func stepResults(plan approvals.Request) (steps []StepResult) {
	comments, room := []string{""}, planDetails
	if plan.Closing != nil {
		comments = append(comments, plan.Closing.Reason)
	}
	for _, r := range slices.Concat(plan.Items...) {
		step := StepResult{Number: r.Step.Number, Item: r.Step.Item, Action: r.Action, State: r.State, Changes: r.Changes, Data: r.Result, Delivery: deliveryOf(r)}
		if r.State != approvals.Applied {
			step.Arguments = clip(string(r.Arguments), stepArguments)
		}
		if r.Reason != plan.Reason {
			step.Reason = clip(r.Reason, stepReason)
		}
		if r.Closing != nil {
			if step.ClosedBy = r.Closing.Person; !slices.Contains(comments, r.Closing.Reason) {
				step.Comment, comments = r.Closing.Reason, append(comments, r.Closing.Reason)
			}
		}
		if size := step.detailsSize(); size <= room {
			room -= size
		} else {
			step.Comment, step.Changes, step.Data, step.Omitted = "", nil, nil, true
		}
		steps = append(steps, step)
	}
	return steps
}

func (s StepResult) detailsSize() int {
	size := len(s.Comment) + len(s.Data)
	for _, c := range s.Changes {
		size += len(c.Name) + len(c.Old.Text) + len(c.New.Text)
	}
	return size
}

// hasComment reports whether r holds any words of a decider's.
func (r Result) hasComment() bool {
	return r.Comment != "" || len(r.Suggested) > 0 || slices.ContainsFunc(r.Steps, func(s StepResult) bool { return s.Comment != "" })
}

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
