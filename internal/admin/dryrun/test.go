package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/config"
)

// A Report sums up files of cases.
type Report struct {
	Passed   int
	Failures []string
	matched  map[string][]int // the rules that decided a case, by action
}

// Test runs a file's cases and adds them to report.
func (r *Runner) Test(ctx context.Context, path string, report *Report) error {
	cases, err := r.cfg.LoadCases(path)
	if err != nil {
		return err
	}
	if report.matched == nil {
		report.matched = map[string][]int{}
	}
	for _, c := range cases {
		result, err := r.Run(ctx, c)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, c.Line, err)
		}
		for _, r := range append(result.steps(), result) {
			report.matched[r.Request.Action] = append(report.matched[r.Request.Action], r.Request.Rule)
		}
		line, wrong := result.mistakes(c)
		if len(wrong) == 0 {
			report.Passed++
			continue
		}
		about := strings.TrimSpace(c.Action + " " + quoteIfSet(c.Name))
		report.Failures = append(report.Failures, fmt.Sprintf("%s:%d: %s: %s", path, line, about, strings.Join(wrong, "; ")))
	}
	return nil
}

func quoteIfSet(text string) string {
	if text == "" {
		return ""
	}
	return strconv.Quote(text)
}

// mistakes returns how r and its steps differ from what c expects, and the line of the first.
func (r Result) mistakes(c config.Case) (line int, wrong []string) {
	if wrong = r.differences(c.Expectation); len(wrong) > 0 {
		line = c.Line
	}
	steps := r.steps()
	for i, expected := range c.ExpectSteps {
		step := Result{Verdict: r.Verdict, Request: approvals.Request{Reason: r.Request.Reason}} // if the plan was refused unjudged
		if i < len(steps) {
			step = steps[i]
		}
		for _, difference := range step.differences(expected) {
			line, wrong = cmp.Or(line, expected.Line), append(wrong, fmt.Sprintf("step %d: %s", i+1, difference))
		}
	}
	return line, wrong
}

func (r Result) differences(c config.Expectation) (wrong []string) {
	if c.Expect != "" && r.Verdict != c.Expect {
		return []string{strings.TrimSpace(fmt.Sprintf("expected %s, got %s %s", c.Expect, r.headline(), quoteIfSet(r.Request.Reason)))}
	}
	compare := func(given bool, what, want, got string) {
		if given && want != got {
			wrong = append(wrong, fmt.Sprintf("expected %s %q, got %q", what, want, got))
		}
	}
	compare(c.Rule != 0, "rule", strconv.Itoa(c.Rule), strconv.Itoa(r.Request.Rule))
	compare(!strings.Contains(r.Request.Reason, c.Reason), "a reason with", c.Reason, r.Request.Reason)
	compare(c.Needs != "", "needs", c.Needs, r.needs())
	compare(c.Title != "", "title", c.Title, r.Request.Card.Title)
	compare(c.Deciders != nil, "deciders", strings.Join(slices.Sorted(slices.Values(c.Deciders)), ", "), r.deciders())
	compare(!c.RunsAt.IsZero(), "runs_at", stamp(c.RunsAt), stamp(r.runsAt()))
	return wrong
}

// UnusedRules lists, for each action, the rules that decided no case.
func (r *Report) UnusedRules(actions []*approvals.Action) (lines []string) {
	for _, a := range actions {
		var numbers []string
		for i := range a.Conditions() {
			if !slices.Contains(r.matched[a.Name()], i+1) {
				numbers = append(numbers, strconv.Itoa(i+1))
			}
		}
		if len(numbers) > 0 {
			lines = append(lines, fmt.Sprintf("%s: rules with no case: %s", a.Name(), strings.Join(numbers, ", ")))
		}
	}
	return lines
}
