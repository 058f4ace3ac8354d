package dryrun

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
)

func (r Result) headline() string {
	if r.Request.Rule == 0 {
		return string(r.Verdict)
	}
	return fmt.Sprintf("%s (rule %d)", r.Verdict, r.Request.Rule)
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
	return strings.Join(names, ", ")
}

// Explain says how a's rules came to r and who could decide, and shows the card.
func (r Result) Explain(a *approvals.Action) string {
	text := strings.Join(r.reasoning(a), "\n") + "\n"
	if r.Verdict == approvals.VerdictApprove {
		text += "\n" + terminal.Card(r.Request)
	}
	return text
}

func (r Result) reasoning(a *approvals.Action) []string {
	lines := []string{"Verdict: " + r.headline()}
	if r.Request.Reason != "" {
		lines = append(lines, "Reason: "+strconv.Quote(r.Request.Reason))
	}
	if r.Verdict == approvals.VerdictInvalid {
		return lines
	}
	for _, total := range r.Request.Budgets {
		lines = append(lines, "Budget, with this request: "+total.String())
	}
	for i, condition := range a.Conditions() {
		outcome := "no match"
		if matched := r.Request.Rule; matched == i+1 {
			outcome = "DECIDES"
		} else if matched != 0 && matched <= i {
			outcome = "not tried"
		}
		lines = append(lines, fmt.Sprintf("  Rule %d  %-9s  %s", i+1, outcome, cmp.Or(strings.Join(strings.Fields(condition), " "), "(always)")))
	}
	if len(r.Request.Needs) > 0 && r.Verdict != approvals.VerdictError { // after an error, no deciders were looked up
		lines = append(lines, "Needs: "+r.needs(), "Could decide: "+cmp.Or(r.deciders(), "nobody"))
	}
	return lines
}
