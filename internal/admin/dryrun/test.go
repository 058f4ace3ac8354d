package dryrun

import (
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
		report.matched[c.Action] = append(report.matched[c.Action], result.Request.Rule)
		if wrong := result.differences(c); len(wrong) == 0 {
			report.Passed++
		} else {
			about := strings.TrimSpace(c.Action + " " + quoteIfSet(c.Name))
			report.Failures = append(report.Failures, fmt.Sprintf("%s:%d: %s: %s", path, c.Line, about, strings.Join(wrong, "; ")))
		}
	}
	return nil
}

func quoteIfSet(text string) string {
	if text == "" {
		return ""
	}
	return strconv.Quote(text)
}

func (r Result) differences(c config.Case) (wrong []string) {
	if r.Verdict != c.Expect {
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
			lines = append(lines, fmt.Sprintf("%s: no case reaches rule %s", a.Name(), strings.Join(numbers, ", ")))
		}
	}
	return lines
}
