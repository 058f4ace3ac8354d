package dryrun

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
)

func (r Result) headline() string {
	if r.Request.Rule == 0 {
		return string(r.Verdict)
	}
	return fmt.Sprintf("%s (rule %d)", r.Verdict, r.Request.Rule)
}

// steps returns the results of a plan's steps, in order. There are none if it was refused unjudged.
func (r Result) steps() (steps []Result) {
	for _, step := range slices.Concat(r.Request.Items...) {
		if step.Verdict == approvals.VerdictAllow { // it waits for the deciders of the others, but its rule needs nobody
			step.Needs, step.Deciders = nil, nil
		}
		steps = append(steps, Result{step.Verdict, step})
	}
	return steps
}

func (r Result) needs() string {
	var needs []string
	for _, need := range r.Request.Needs {
		needs = append(needs, need.String())
	}
	return strings.Join(needs, " and ")
}

func (r Result) deciders() string {
	var names []string
	for _, p := range r.Request.Deciders {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// runsAt is when it would begin, if it were approved at once.
func (r Result) runsAt() time.Time { return cmp.Or(r.Request.RunsAt, r.Request.Created) }

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Explain says how the rules came to result and who could decide, and shows the card.
func (r *Runner) Explain(result Result) string {
	lines := r.reasoning(result)
	for _, step := range result.steps() {
		lines = append(lines, "", fmt.Sprintf("Step %d, in item %d: %s", step.Request.Step.Number, step.Request.Step.Item, step.Request.Action))
		for _, line := range r.reasoning(step) {
			lines = append(lines, "  "+line)
		}
	}
	text := strings.Join(lines, "\n") + "\n"
	if result.Verdict == approvals.VerdictApprove {
		text += "\n" + terminal.Card(result.Request)
	}
	return text
}

func (r *Runner) reasoning(result Result) []string {
	request, lines := result.Request, []string{"Verdict: " + result.headline()}
	// A plan that is refused for its steps only repeats their reasons.
	if request.Reason != "" && !slices.ContainsFunc(result.steps(), func(step Result) bool { return step.Request.Reason != "" }) {
		lines = append(lines, "Reason: "+strconv.Quote(request.Reason))
	}
	if result.Verdict == approvals.VerdictInvalid {
		return lines
	}
	for _, total := range request.Budgets {
		lines = append(lines, "Budget, with this request: "+total.String())
	}
	if action := r.Action(request.Action); action != nil {
		lines = append(lines, ruleLines(action, request.Rule)...)
	}
	if len(request.Needs) > 0 && result.Verdict != approvals.VerdictError { // after an error, no deciders were looked up
		needs := result.needs()
		if request.Steps > 1 && len(request.Needs) > 1 {
			needs += "; one person can count for several steps"
		}
		lines = append(lines, "Needs: "+needs, "Could decide: "+cmp.Or(result.deciders(), "nobody"))
	}
	if w := request.Window; w != nil {
		lines = append(lines, fmt.Sprintf("Window: %q in %s, for %s", w.Cron, w.Zone, w.For))
	}
	if result.runsAt().After(request.Created) {
		lines = append(lines, "Would wait until: "+stamp(request.RunsAt))
	}
	return lines
}

func ruleLines(action *approvals.Action, matched int) (lines []string) {
	for i, condition := range action.Conditions() {
		outcome := "no match"
		if matched == i+1 {
			outcome = "DECIDES"
		} else if matched != 0 && matched <= i {
			outcome = "not tried"
		}
		lines = append(lines, fmt.Sprintf("  Rule %d  %-9s  %s", i+1, outcome, cmp.Or(strings.Join(strings.Fields(condition), " "), "(always)")))
	}
	return lines
}
