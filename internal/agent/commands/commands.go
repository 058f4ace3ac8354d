// Package commands is the agent that needs no model. It proposes what a person
// types as `ACTION name=value …`, or a plan of those, and reports each outcome. It is
// trusted no more than any other agent.
package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/agent/plantool"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/session"
)

// Agent implements [session.Agent].
type Agent struct{}

// Respond takes one turn.
func (Agent) Respond(ctx context.Context, turn *session.Turn) (string, error) {
	input := turn.Input()
	if input.Kind == session.Settled {
		return subject(input) + report(input.Result, turn.Actions()), nil
	}
	actions := turn.Actions()
	if input.Kind == session.Asked {
		actions = slices.DeleteFunc(actions, func(a *approvals.Action) bool { return !a.Reads() })
	}
	text := spell.Unformat(input.Text)
	name, rest := spell.CutWord(text)
	i := indexOf(actions, name)
	if i < 0 && input.Kind == session.Asked {
		return noAnswer(actions), nil
	} else if i < 0 && name == approvals.PlanAction {
		return propose(ctx, turn, name, rawPlan(input.Text))
	} else if strings.EqualFold(name, planWord) && takesPlans(actions) {
		return proposePlan(ctx, turn, text, actions)
	} else if i < 0 && strings.Contains(rest, "=") {
		return fmt.Sprintf("There is no action %s. %s", escape(fmt.Sprintf("%.64q", name)), catalogue(actions)), nil
	} else if i < 0 {
		return catalogue(actions) + introduction(actions), nil
	}
	schema := schemaOf(actions[i])
	arguments, err := schema.parse(rest)
	if err != nil {
		mistake := fmt.Sprintf("I could not read that: %s. Write the command like this:\n\n%s", escape(err.Error()), schema.usage(actions[i].Name()))
		if !strings.Contains(rest, "=") { // a sentence that starts with an action's name
			return mistake + introduction(actions), nil
		}
		return mistake, nil
	}
	return propose(ctx, turn, actions[i].Name(), arguments)
}

func propose(ctx context.Context, turn *session.Turn, action, arguments string) (string, error) {
	result, err := turn.Call(ctx, action, arguments)
	if err != nil {
		return "", err
	}
	return report(result, turn.Actions()), nil
}

func indexOf(actions []*approvals.Action, name string) int {
	return slices.IndexFunc(actions, func(a *approvals.Action) bool { return strings.EqualFold(a.Name(), name) })
}

// takesPlans is false if an action of the admin's has the word for its name.
func takesPlans(actions []*approvals.Action) bool {
	_, offered := plantool.For(actions)
	return offered && indexOf(actions, planWord) < 0
}

// introduction answers ordinary words. It comes last, where a phone shows it.
func introduction(actions []*approvals.Action) string {
	return "\n\n" + strings.TrimSpace("I stand in for a model, so I do not understand ordinary words. "+example(actions))
}

func catalogue(actions []*approvals.Action) string {
	if len(actions) == 0 {
		return "No actions are configured."
	}
	text := listed("I take commands. Put quotes around a value that has spaces.", actions)
	if takesPlans(actions) {
		text += "\n- " + planUsage + " " + planHelp
	}
	return text
}

// noAnswer is for a decider whose question is no command.
func noAnswer(reads []*approvals.Action) string {
	const text = "I only pass on commands, so I know no more than the card shows. A requester will have to answer that."
	if len(reads) == 0 {
		return text
	}
	return listed(text+" To look something up, ask me one of these:", reads)
}

func listed(opening string, actions []*approvals.Action) string {
	lines := []string{opening, ""}
	for _, a := range actions {
		lines = append(lines, "- "+schemaOf(a).usage(a.Name())+" "+escape(a.Description()))
	}
	return strings.Join(lines, "\n")
}
