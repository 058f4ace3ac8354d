package proof

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

const planAction = "countersign_plan"

func (a *ask) isPlan() bool  { return a.action == planAction }
func (a *ask) steps() []*ask { return slices.Concat(a.items...) }

// planRef names a plan after its first step.
func planRef(firstStep string) string { return strings.Replace(firstStep, "REF", "PLAN", 1) }

func step(action string, amount int) *ask { return &ask{action: action, order: order{Amount: amount}} }

func newPlan(items ...[]*ask) *ask {
	plan := &ask{action: planAction, items: items}
	for _, step := range plan.steps() {
		step.plan = plan
	}
	return plan
}

func (a *ask) planText() string {
	type stepText struct {
		Action    string `json:"action"`
		Arguments order  `json:"arguments"`
	}
	type itemText struct {
		Steps []stepText `json:"steps"`
	}
	plan := struct {
		Items     []itemText `json:"items"`
		NotBefore time.Time  `json:"not_before,omitzero"`
	}{make([]itemText, len(a.items)), a.notBefore}
	for i, item := range a.items {
		for _, step := range item {
			plan.Items[i].Steps = append(plan.Items[i].Steps, stepText{step.action, step.order})
		}
	}
	text, _ := json.Marshal(plan) // it holds only plain values
	return planAction + " " + string(text)
}

// followUp enters what a suggestion or an undo would make of a. It has a ref of its own, so
// that the targets tell the two apart.
func (w *world) followUp(a *ask, action string, amount int) *ask {
	return w.enter(&ask{order: order{Payee: a.Payee, Amount: amount}, action: action, user: a.user, root: a.root, follows: a})
}

// changes are the words of a suggestion that leads to a.
func (a *ask) changes() string { return fmt.Sprintf("ref=%s amount=%d", a.Ref, a.Amount) }
