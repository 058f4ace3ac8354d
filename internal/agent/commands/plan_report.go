package commands

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/session"
)

// maxLines keeps the report on a large plan to one message.
const maxLines = 10

// reportSteps lists the steps that were not applied, one line for those that ended alike,
// and then what its reads found.
func reportSteps(r session.Result, actions []*approvals.Action) string {
	var endings, lines []string
	numbers := map[string][]string{}
	var found string
	for _, step := range r.Steps {
		if shown := returned(actions, step.Action, step.Data); shown != "" {
			found += fmt.Sprintf("\n\nStep %d, `%s`:%s", step.Number, step.Action, shown)
		} else if sent := step.Delivery.String(); sent != "" {
			found += fmt.Sprintf("\n\nStep %d, `%s`: %s", step.Number, step.Action, escape(sent))
		} else if step.Omitted && step.State == approvals.Applied {
			found += fmt.Sprintf("\n\nStep %d, `%s`: there is no room for its result.", step.Number, step.Action)
		}
		if step.State == approvals.Applied && step.Reason != "" {
			found += fmt.Sprintf("\n\nStep %d, `%s`: %s", step.Number, step.Action, escape(step.Reason))
		}
		if step.State == approvals.Applied || r.State != approvals.Partial {
			continue
		}
		ending := endingOf(step)
		if !slices.Contains(endings, ending) {
			endings = append(endings, ending)
		}
		numbers[ending] = append(numbers[ending], strconv.Itoa(step.Number))
	}
	for _, ending := range endings {
		label := "Step"
		if len(numbers[ending]) > 1 {
			label = "Steps"
		}
		lines = append(lines, fmt.Sprintf("%s %s: %s", label, strings.Join(numbers[ending], ", "), ending))
	}
	return shortList(lines) + found
}

func endingOf(step session.StepResult) string {
	ending := strings.ReplaceAll(string(step.State), "_", " ")
	switch step.State {
	case approvals.Skipped:
		return "skipped, since another step of the same item was not applied."
	case approvals.LeftOut, approvals.Denied, approvals.Cancelled:
		if step.ClosedBy != "" {
			return ending + " by " + escape(step.ClosedBy) + "."
		}
	}
	return strings.TrimSpace(ending + ". " + escape(step.Reason))
}

// reportRefusal keeps apart the reasons of a plan, which come one to a line.
func reportRefusal(r session.Result) string {
	lines := strings.Split(r.Reason, "\n")
	for i, line := range lines {
		lines[i] = escape(line)
	}
	return lines[0] + shortList(lines[1:])
}

func shortList(lines []string) string {
	if len(lines) == 0 {
		return ""
	} else if more := len(lines) - maxLines; more > 1 {
		lines = append(lines[:maxLines], fmt.Sprintf("And %d more.", more))
	}
	return "\n\n- " + strings.Join(lines, "\n- ")
}
