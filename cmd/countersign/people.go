package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/operator"
	"github.com/countersign-dev/countersign/render"
)

func peopleCommand() *cobra.Command {
	return group("people", "Manage the sign-ins and linked accounts of the console", listLoginsCommand(),
		changeLoginCommand("unlink", "End the link between a sign-in and a Slack account", operator.Unlink,
			"%s has no linked Slack account any more, and may link another.\n"),
		changeLoginCommand("reset", "Forget a sign-in, with its sessions, link and groups", operator.ResetLogin,
			"The sign-in of %s is forgotten. The next to sign in with that address takes it.\n"))
}

func listLoginsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List all who have signed in", Args: cobra.NoArgs}
	load := storeConfig(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		logins, err := operator.ListLogins.Call(cmd.Context(), cfg, operator.None{})
		if err != nil {
			return err
		} else if *asJSON {
			return json.MarshalWrite(cmd.OutOrStdout(), logins)
		}
		cell := func(text string) string { return render.TextLine(cmp.Or(text, "-")) }
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "ADDRESS\tPERSON\tLINKED\tLAST SIGN-IN\tGROUPS") // Flush reports a failure
		for _, l := range logins {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
				cell(l.Email), cell(l.Person), cell(string(l.Linked)), l.Last.Format(time.RFC3339), cell(strings.Join(l.Groups, ", ")))
		}
		return table.Flush()
	}
	return cmd
}

func changeLoginCommand(name, short string, op operator.Op[string, identity.Login], done string) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " WHO", Short: short, Args: cobra.ExactArgs(1),
		Long: short + ".\n\nWHO is a person's name, their e-mail address or the Slack account that they linked.",
	}
	load := storeConfig(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		login, err := op.Call(cmd.Context(), cfg, args[0])
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), done, login.Email)
		}
		return err
	}
	return cmd
}
