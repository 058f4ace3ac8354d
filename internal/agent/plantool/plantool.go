// Package plantool defines the tool that proposes a plan. Every kind of agent uses it.
//
// Its schema uses only what every provider accepts. Each part has one type, and there is no
// $ref, anyOf, format or limit on a list. The schema names the actions but not their arguments,
// which their own tools describe. So it grows by only one name for each action. The server
// checks the arguments.
package plantool

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// A Tool is what a model is told about plans.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// For returns the tool for an agent that is offered these actions. There is none if no step
// could write, or if an action of the admin's has its name.
func For(offered []*approvals.Action) (Tool, bool) {
	// Servers that hold a model to the schema take an object without additionalProperties for an empty one.
	return toolWith(offered, `{"type":"object","additionalProperties":true,"description":"Exactly what that action's own tool takes."}`)
}

// WithTextArguments is [For] for a model that cannot fill in an object whose properties are not
// listed. The caller must turn each step's arguments into an object before it proposes the plan.
func WithTextArguments(offered []*approvals.Action) (Tool, bool) {
	return toolWith(offered, `{"type":"string","description":"Exactly what that action's own tool takes, as the text of a JSON object."}`)
}

// Named reports whether a call of this name proposes a plan. An action from before plans may
// have the same name, and keeps it.
func Named(name string, actions []*approvals.Action) bool {
	return name == approvals.PlanAction && !slices.ContainsFunc(actions, func(a *approvals.Action) bool { return a.Name() == name })
}

func toolWith(offered []*approvals.Action, arguments string) (Tool, bool) {
	steps := slices.DeleteFunc(slices.Clone(offered), (*approvals.Action).HandsOver)
	if !Named(approvals.PlanAction, offered) || !slices.ContainsFunc(steps, (*approvals.Action).Writes) {
		return Tool{}, false
	}
	var names []string
	for _, action := range steps {
		names = append(names, action.Name())
	}
	enum, _ := json.Marshal(names) // strings always can be
	return Tool{approvals.PlanAction, fmt.Sprintf(description, approvals.MaxSteps), fmt.Appendf(nil, schema, enum, arguments)}, true
}

// The example is for servers that drop the nested parts of a schema. Some providers refuse
// a description of more than 1,024 characters.
const description = `Proposes a whole job as one plan, which people decide on one card. Use it in place of separate calls whenever a job takes more than one write, or must wait until a given time.
A plan is a list of items, and an item is a list of steps. Items are independent. An item's steps run in order, and stop at the first that is not applied. So give each customer, order or user its own item, and put a step that depends on another after it in the same item.
No step can use another's result, so read what you need first. A plan has at most %d steps. If any step is refused, nothing is done and you get each reason. You get one outcome for the whole plan.
The form is: {"items":[{"steps":[{"action":"NAME","arguments":{...}},{"action":"NAME","arguments":{...}}]},{"steps":[...]}]}`

const schema = `{"type":"object","required":["items"],"properties":{` +
	`"items":{"type":"array","description":"The independent parts of the job.","items":{"type":"object","required":["steps"],"properties":{` +
	`"steps":{"type":"array","description":"In the order in which they must run.","items":{"type":"object","required":["action","arguments"],"properties":{` +
	`"action":{"type":"string","enum":%s},"arguments":%s}}}}}},` +
	`"not_before":{"type":"string","description":"Only if someone asked for it to wait: the earliest time to run, with its zone, such as 2027-01-09T22:00:00Z. If you do not know their time zone, ask."}}}`
