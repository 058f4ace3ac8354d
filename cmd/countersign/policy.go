package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/admin/dryrun"
	"github.com/countersign-dev/countersign/internal/config"
)

func policyCommand() *cobra.Command {
	return group("policy", "Try the rules without running anything", policyTestCommand(), policyExplainCommand(), policyReplayCommand())
}

func withRunner(cmd *cobra.Command, path string, fn func(*config.Config, *dryrun.Runner) error) error {
	cfg, err := config.Load(path, config.Options{Lenient: true})
	if err != nil {
		return err
	}
	runner, err := dryrun.Open(cmd.Context(), cfg, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
	if err != nil {
		return err
	}
	return errors.Join(fn(cfg, runner), runner.Close())
}

func policyTestCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "test CASES.yaml...", Short: "Run cases through the rules, offline", Args: cobra.MinimumNArgs(1)}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		return withRunner(cmd, *path, func(_ *config.Config, runner *dryrun.Runner) error {
			var report dryrun.Report
			for _, file := range files {
				if err := runner.Test(cmd.Context(), file, &report); err != nil {
					return err
				}
			}
			total := fmt.Sprintf("%d passed, %d failed.", report.Passed, len(report.Failures))
			_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(slices.Concat(report.Failures, report.UnusedRules(runner.Actions()), []string{total}), "\n"))
			if len(report.Failures) > 0 {
				return errors.New("some cases failed; correct the rules or the cases listed above")
			}
			return err
		})
	}
	return cmd
}

func policyExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain ACTION", Short: "Say which rule would match and who could decide, and show the card", Args: cobra.ExactArgs(1),
		Example: `  countersign policy explain refund --requester support1 --args '{"ticket_id": "TKT-2", "amount_cents": 24000}'
  countersign policy explain countersign_plan --requester support1 --args '{"items": [{"steps": [{"action": "get_ticket", "arguments": {"ticket_id": "TKT-2"}}]}]}'`,
	}
	path, flags := configFlag(cmd), cmd.Flags()
	c := config.Case{Case: approvals.Case{Read: &approvals.Supposed{}}}
	arguments := flags.String("args", "{}", "the arguments or the plan, as a `JSON` object")
	facts := flags.String("facts", "{}", "facts to suppose, as a `JSON` object, or for a plan a list with one for each step; the others are read from their systems")
	requesters := flags.StringArray("requester", nil, "the `PERSON` who asks, by name or e-mail address; repeat it for several")
	flags.StringVar(&c.Origin.Channel, "channel", "", "the channel's `ID`")
	flags.TimeVar(&c.At, "at", time.Time{}, []string{time.RFC3339}, "the `TIME`, such as 2026-03-14T09:30:00Z (default now)")
	flags.StringToInt64Var(&c.Spent, "spent", nil, "what others have spent, as `BUDGET=AMOUNT`")
	flags.StringToStringVar(&c.Read.Origins, "origin", nil, "where an argument came from, as `ARG=ORIGIN`: typed, trusted, untrusted or agent (default agent)")
	flags.BoolVar(&c.Read.Untrusted, "untrusted", false, "suppose that the agent has read untrusted text")
	flags.StringSliceVar(&c.Read.Labels, "label", nil, "a `LABEL` that the thread has; repeat it for several")
	cobra.CheckErr(cmd.MarkFlagRequired("requester"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c.Action, c.Arguments = args[0], json.RawMessage(*arguments)
		if slices.ContainsFunc(slices.Collect(maps.Values(c.Spent)), func(n int64) bool { return n < 0 }) {
			return errors.New("--spent cannot be negative")
		}
		return withRunner(cmd, *path, func(cfg *config.Config, runner *dryrun.Runner) error {
			for _, requester := range *requesters {
				name, found := cfg.FindPerson(requester)
				if !found {
					return fmt.Errorf("%q is not in people", requester)
				}
				c.Origin.Requesters = append(c.Origin.Requesters, identity.Person{Name: name})
			}
			for _, label := range c.Read.Labels {
				if _, found := cfg.Labels[label]; !found {
					return fmt.Errorf("%q is not in labels", label)
				}
			}
			if err := suppose(cfg, runner, &c.Case, *facts); err != nil {
				return err
			}
			result, err := runner.Run(cmd.Context(), c)
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), runner.Explain(result))
			if result.Verdict == approvals.VerdictInvalid || result.Verdict == approvals.VerdictError {
				return errors.New("the proposal could not be judged; the reason is above")
			}
			return err
		})
	}
	return cmd
}

// suppose gives c, or the steps of the plan that it is, the value of --facts.
func suppose(cfg *config.Config, runner *dryrun.Runner, c *approvals.Case, facts string) error {
	if runner.Action(c.Action) != nil {
		if err := json.Unmarshal([]byte(facts), &c.Facts); err != nil {
			return fmt.Errorf(`--facts must be a JSON object such as {"ticket": null}: %w`, err)
		}
		return nil
	}
	if c.Action != approvals.PlanAction {
		return fmt.Errorf("there is no action %q; `countersign check` lists them, and a plan is %s", c.Action, approvals.PlanAction)
	}
	var ofSteps []map[string]json.RawMessage
	if facts != "{}" && json.Unmarshal([]byte(facts), &ofSteps) != nil {
		return errors.New(`for a plan, --facts must be a JSON list with an object for each step, such as [{"ticket": null}, {}]`)
	}
	return cfg.SupposePlan(c, ofSteps)
}
