package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/internal/audit/report"
	"github.com/countersign-dev/countersign/internal/spell"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show how the cards of each action and rule were decided",
		Long: `Show how many cards each action and rule asked for, how they ended and how long people
took. It points out rules that are always approved within seconds, and approvers who
carry most of the load.`,
		Args: cobra.NoArgs,
	}
	load, out := storeConfig(cmd), outputOf(cmd)
	since := cmd.Flags().String("since", "", "requests proposed from this `TIME`: 2026-03-01 (UTC) or 2026-03-01T09:00:00+01:00")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := refuseEmpty(cmd, "since"); err != nil {
			return err
		}
		from, _, err := audit.Period(*since, "")
		if err != nil {
			return err
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		r, err := operator.Report.Call(cmd.Context(), cfg, operator.ReportOptions{Since: from})
		if err != nil {
			return err
		}
		if r.Unreadable > 0 {
			cmd.PrintErrf("note: records that could not be read, and are not counted: %d\n", r.Unreadable)
		}
		return emit(out, r, reportText(r))
	}
	return cmd
}

func reportText(r report.Report) string {
	period := "in the audit log"
	if !r.Since.IsZero() {
		period = "since " + r.Since.Format(time.RFC3339)
	}
	if len(r.Actions) == 0 {
		return "There are no requests " + period + ".\n"
	}
	sections := []string{"Requests " + period + ":\n", figuresText(r), rulesText(r)}
	if len(r.Approvers) > 0 {
		rows := [][]string{{"APPROVER", "DECISIONS"}}
		for _, a := range r.Approvers {
			rows = append(rows, []string{a.Name, countAndShare(a.Decisions, a.Percent)})
		}
		sections = append(sections, columns(rows))
	}
	var findings strings.Builder
	for _, f := range r.Findings {
		findings.WriteString(spell.Line(f.Text) + "\n")
	}
	return strings.Join(append(sections, cmp.Or(findings.String(), r.NoFindings()+"\n")), "\n")
}

func figuresText(r report.Report) string {
	head := []string{"ACTION", "RULE", "CARDS"}
	for _, share := range r.Total.Shares() {
		head = append(head, strings.ToUpper(share.Name))
	}
	rows := [][]string{append(head, "MEDIAN", "P90", "ALLOWED", "GRANTED"), figuresRow("(all)", "all", r.Total)}
	for _, action := range r.Actions {
		if len(action.Rules) > 1 {
			rows = append(rows, figuresRow(action.Name, "all", action.Figures))
		}
		for _, rule := range action.Rules {
			rows = append(rows, figuresRow(action.Name, ruleLabel(rule), rule.Figures))
		}
	}
	return columns(rows)
}

func figuresRow(action, rule string, f report.Figures) []string {
	row := []string{action, rule, strconv.Itoa(f.Cards)}
	for _, share := range f.Shares() {
		row = append(row, countAndShare(share.Cards, share.Percent))
	}
	median, p90 := "-", "-"
	if f.Time != nil {
		median, p90 = f.Time.Median.String(), f.Time.P90.String()
	}
	return append(row, median, p90, strconv.Itoa(f.Allowed), strconv.Itoa(f.Granted))
}

// rulesText is a table of its own, since a condition can be long.
func rulesText(r report.Report) string {
	rows := [][]string{{"ACTION", "RULE", "NEEDS", "WHEN"}}
	for _, action := range r.Actions {
		for _, rule := range action.Rules {
			rows = append(rows, []string{action.Name, ruleLabel(rule), cmp.Or(rule.Needs, "-"), cmp.Or(rule.When, "-")})
		}
	}
	return columns(rows)
}

func ruleLabel(r report.Rule) string {
	if r.Former {
		return fmt.Sprint("former ", r.Number)
	}
	return strconv.Itoa(r.Number)
}

func countAndShare(n, percent int) string {
	if n == 0 {
		return "0"
	}
	return fmt.Sprintf("%d (%d%%)", n, percent)
}
