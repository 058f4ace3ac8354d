package chat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/agent/plantool"
)

// withPlan adds the tool that proposes a plan of actions, if there is one.
func (a *Agent) withPlan(tools []Tool, actions []*approvals.Action) []Tool {
	define := plantool.For
	// On some routes to it, Gemini leaves an object empty unless its properties are listed.
	if strings.Contains(strings.ToLower(a.cfg.Model), "gemini") {
		define = plantool.WithTextArguments
	}
	if plan, offered := define(actions); offered {
		return append(tools, Tool{Name: plan.Name, Description: plan.Description, Schema: plan.Schema, plan: true})
	}
	return tools
}

func callsPlan(reply Reply, tools []Tool) bool {
	return slices.ContainsFunc(reply.Calls, func(call Call) bool {
		return slices.ContainsFunc(tools, func(t Tool) bool { return t.plan && t.Name == call.Name })
	})
}

// mendSteps mends the arguments of each step as if its action had been called by itself.
func (m *mender) mendSteps(plan json.RawMessage, tools []Tool) json.RawMessage {
	actions := slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return t.plan })
	mendStep := func(step map[string]json.RawMessage) {
		call := Call{Arguments: string(step["arguments"])}
		if call.Arguments == "" || json.Unmarshal(step["action"], &call.Name) != nil {
			return
		}
		if mended := mendArguments(call, actions); mended != call.Arguments {
			step["arguments"], m.changed = json.RawMessage(mended), true
		}
	}
	return editMembers(plan, inEach("items", inEach("steps", mendStep)))
}

// inEach returns an edit of an object, which edits each object in one of its lists.
func inEach(list string, edit func(map[string]json.RawMessage)) func(map[string]json.RawMessage) {
	return func(members map[string]json.RawMessage) {
		if value, found := members[list]; found {
			members[list] = editItems(value, func(_ int, item json.RawMessage) json.RawMessage { return editMembers(item, edit) })
		}
	}
}
