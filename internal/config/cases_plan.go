package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
)

// casePlan is the JSON in which an agent would propose the plan of a case.
type casePlan struct {
	Items     []caseItem `json:"items"`
	NotBefore time.Time  `json:"not_before,omitzero"`
}

type caseItem struct {
	Steps []caseStep `json:"steps"`
}

type caseStep struct {
	Action    string          `json:"action"`
	Arguments json.RawMessage `json:"arguments"`
}

func (l *loader) readCasePlan(n *node, c *Case) {
	if _, taken := l.cfg.action(approvals.PlanAction); taken {
		n.fail("plans are off, because an action is named %s", approvals.PlanAction)
	}
	plan := casePlan{NotBefore: n.get("not_before").timestamp()}
	for _, item := range n.get("items").filledList("item") {
		if !item.object("steps") {
			continue
		}
		var steps []caseStep
		for _, step := range item.need("steps", "list them below `- steps:`").filledList("step") {
			if !step.object(slices.Concat(proposalKeys, expectationKeys)...) {
				continue
			}
			supposed := l.readCaseProposal(step, c.Expect == approvals.VerdictInvalid)
			c.Steps, c.ExpectSteps = append(c.Steps, supposed), append(c.ExpectSteps, l.readExpectation(step))
			steps = append(steps, caseStep{supposed.Action, supposed.Arguments})
		}
		plan.Items = append(plan.Items, caseItem{steps})
	}
	c.Action, c.Arguments = approvals.PlanAction, encode(plan)
	if err := l.cfg.shareSpent(&c.Case); err != nil && !n.failed {
		n.get("spent").fail("%v", err)
	}
}

// SupposePlan gives the steps of the plan c their facts, in order, and their part of c.Spent.
// Steps beyond facts have theirs read. A plan that cannot be read is left for the server's reader.
func (c *Config) SupposePlan(plan *approvals.Case, facts []map[string]json.RawMessage) error {
	var text struct {
		Items []caseItem `json:"items"`
	}
	if json.Unmarshal(plan.Arguments, &text) != nil {
		return nil //nolint:nilerr // see above
	}
	for _, item := range text.Items {
		for _, step := range item.Steps {
			plan.Steps = append(plan.Steps, approvals.Case{Action: step.Action})
		}
	}
	if len(facts) > len(plan.Steps) {
		return fmt.Errorf("there are facts for %d steps, and the plan has %d", len(facts), len(plan.Steps))
	}
	for i := range facts {
		plan.Steps[i].Facts = facts[i]
	}
	return c.shareSpent(plan)
}

// shareSpent gives what was spent of a budget to each step whose action has one of that name.
func (c *Config) shareSpent(plan *approvals.Case) error {
	unused := maps.Clone(plan.Spent)
	for i, step := range plan.Steps {
		action, _ := c.action(step.Action)
		plan.Steps[i].Spent = map[string]int64{}
		for _, budget := range action.definition.Budgets {
			plan.Steps[i].Spent[budget.Name] = plan.Spent[budget.Name]
			delete(unused, budget.Name)
		}
	}
	if len(unused) > 0 {
		return fmt.Errorf("no step's action has a budget %.60q", slices.Sorted(maps.Keys(unused))[0])
	}
	return nil
}

func (c *Config) action(name string) (Action, bool) {
	i := slices.IndexFunc(c.Actions, func(a Action) bool { return a.Name() == name })
	if i < 0 {
		return Action{}, false
	}
	return c.Actions[i], true
}
