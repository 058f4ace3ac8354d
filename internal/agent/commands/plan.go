package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/session"
)

const (
	planWord  = "plan"
	planUsage = "`plan [not_before=…] COMMAND then COMMAND; COMMAND …`"
	planHelp  = "Asks for several commands on one card. Put each on its own line, or after a semicolon. " +
		"One that follows `then` runs only if the one before it was applied."
)

type plan struct {
	Items     []item    `json:"items"`
	NotBefore time.Time `json:"not_before,omitzero"`
}

type item struct {
	Steps []step `json:"steps"`
}

type step struct {
	Action    string          `json:"action"`
	Arguments json.RawMessage `json:"arguments"`
}

// proposePlan takes a message that starts with planWord.
func proposePlan(ctx context.Context, turn *session.Turn, text string, actions []*approvals.Action) (string, error) {
	arguments, err := parsePlan(text, actions, turn.Input().Time)
	if err != nil {
		mistake := fmt.Sprintf("I could not read that plan, so none of it was proposed. %s. Write the command like this:\n\n%s %s", escape(err.Error()), planUsage, planHelp)
		if !strings.Contains(text, "=") { // a sentence that starts with the word
			mistake += introduction(actions)
		}
		return mistake, nil
	}
	return propose(ctx, turn, approvals.PlanAction, arguments)
}

// parsePlan returns a typed plan as JSON. A not_before may be a time to wait from now.
func parsePlan(text string, actions []*approvals.Action, now time.Time) (string, error) {
	typed, err := splitPlan(text[len(planWord):])
	if err != nil {
		return "", err
	}
	var p plan
	if p.NotBefore, err = parseTime(typed.notBefore, now); err != nil {
		return "", err
	}
	for i, command := range typed.commands {
		s, err := command.parse(actions)
		if err != nil {
			return "", mistakeAt(command.line, fmt.Errorf("in step %d, %w", i+1, err))
		}
		if !command.follows {
			p.Items = append(p.Items, item{})
		}
		last := &p.Items[len(p.Items)-1]
		last.Steps = append(last.Steps, s)
	}
	data, err := json.Marshal(p)
	return string(data), err
}

func (c typedCommand) parse(actions []*approvals.Action) (step, error) {
	i := indexOf(actions, c.action)
	if i < 0 {
		return step{}, fmt.Errorf("there is no action %.64q", c.action)
	}
	arguments, err := schemaOf(actions[i]).parse(strings.Join(c.values, " "))
	return step{actions[i].Name(), json.RawMessage(arguments)}, err
}

func parseTime(typed typedValue, now time.Time) (time.Time, error) {
	if typed.line == 0 {
		return time.Time{}, nil
	} else if wait, err := time.ParseDuration(typed.text); err == nil && wait > 0 {
		return now.Add(wait).Truncate(time.Second), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if at, err := time.Parse(layout, typed.text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, mistakeAt(typed.line, errors.New("not_before must be a time with its zone, such as 2027-01-09T22:00Z, or a time to wait, such as 90m or 2h"))
}

// rawPlan returns the JSON of a message that starts with the tool's name. Marks inside it are
// its own, and not formatting.
func rawPlan(message string) string {
	_, unformatted := spell.CutWord(spell.Unformat(message))
	candidates := []string{unformatted}
	if start, end := strings.Index(message, "{"), strings.LastIndex(message, "}")+1; 0 <= start && start < end {
		if _, around := spell.CutWord(spell.Unformat(message[:start] + "{}" + message[end:])); around == "{}" {
			candidates = slices.Insert(candidates, 0, message[start:end])
		}
	}
	for _, text := range candidates {
		if !strings.Contains(text, `"`) {
			text = strings.NewReplacer("“", `"`, "”", `"`).Replace(text) // phones and Macs curl them
		}
		// Slack keeps the indentation of pasted text with no-break spaces.
		for _, text := range []string{text, strings.ReplaceAll(text, "\u00a0", " ")} {
			if json.Valid([]byte(text)) {
				return text
			}
		}
	}
	return unformatted // for the server to refuse
}
