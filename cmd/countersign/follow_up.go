package main

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
)

// suggestCommand asks first, because a suggestion may come to count as an approval.
func suggestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "suggest ID", Short: "Deny a request, and suggest values that you would approve", Args: cobra.ExactArgs(1),
		Example: `  countersign requests suggest 7QC7AB --args '{"amount_cents": 15000}'`,
	}
	decider := carefulDeciderOf(cmd)
	arguments := cmd.Flags().String("args", "", "the values to change, as a `JSON` object; null takes one out")
	reason := cmd.Flags().String("reason", "", "why; the agent and the card's readers see it")
	cobra.CheckErr(cmd.MarkFlagRequired("args"))
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if values := jsontext.Value(*arguments); !values.IsValid() || values.Kind() != '{' {
			return errors.New(`--args must be a JSON object with each name once, such as '{"amount_cents": 15000}'`)
		}
		return decider.decide(args[0], wire.Decision{Choice: approvals.Suggest, Arguments: []byte(*arguments), Reason: *reason}, func(r wire.Request) string {
			if r.State.Settled() || r.Steps > 0 {
				return ""
			}
			return "Your changes:\n" + terminal.Quote(*arguments) + "Type yes to deny this, and to approve it with your changes if a requester accepts them: "
		})
	}
	return cmd
}

func acceptCommand() *cobra.Command {
	return followUpCommand(approvals.Accept, "Propose the values that a decider suggested for your request", "Type yes to propose the suggested values in your name: ")
}

func undoCommand() *cobra.Command {
	return followUpCommand(approvals.Undo, "Propose undoing an applied request", "Type yes to propose undoing this in your name, which may run at once: ")
}

func followUpCommand(choice approvals.Choice, short, question string) *cobra.Command {
	cmd := &cobra.Command{Use: string(choice) + " ID", Short: short, Args: cobra.ExactArgs(1)}
	decider := carefulDeciderOf(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return decider.decide(args[0], wire.Decision{Choice: choice}, func(r wire.Request) string {
			if r.State.Settled() && r.Offer != choice {
				return ""
			}
			return question
		})
	}
	return cmd
}

func leaveOutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "leave-out ID ITEMS...", Short: "Leave items out of a plan, without approving the rest", Args: cobra.MinimumNArgs(2),
		Example: "  countersign requests leave-out 7QC7AB 2 5-7",
	}
	server, out := connectionOf(cmd), outputOf(cmd)
	reason := cmd.Flags().String("reason", "", "what is wrong; the agent and the card's readers see it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		api, err := server.open(personalAdvice)
		if err != nil {
			return err
		}
		return decide(cmd.Context(), api, out, args[0], wire.Decision{Choice: approvals.LeaveOut, Items: strings.Join(args[1:], " "), Reason: *reason})
	}
	return cmd
}
