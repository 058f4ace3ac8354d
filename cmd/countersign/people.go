package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/admin/operator"
)

func peopleCommand() *cobra.Command {
	return group("people", "Manage the sign-ins and linked accounts of the console", listLoginsCommand(),
		changeLoginCommand("unlink", "End the link between a sign-in and a Slack account", operator.Unlink,
			"%s has no linked Slack account any more, and may link another.\n"),
		changeLoginCommand("reset", "Forget a sign-in, with its sessions, link, groups and tokens", operator.ResetLogin,
			"The sign-in of %s is forgotten. The next sign-in with that address takes its place.\n"))
}

func listLoginsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List all who have signed in", Args: cobra.NoArgs}
	load, out := storeConfig(cmd), outputOf(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		logins, err := operator.ListLogins.Call(cmd.Context(), cfg, operator.None{})
		if err != nil {
			return err
		}
		var rows [][]string
		for _, l := range logins {
			rows = append(rows, []string{l.Email, cmp.Or(l.Person, "-"), cmp.Or(string(l.Linked), "-"), minute(l.Last), cmp.Or(strings.Join(l.Groups, ", "), "-")})
		}
		return emit(out, logins, listing("Nobody has signed in.", []string{"ADDRESS", "PERSON", "LINKED", "LAST SIGN-IN", "GROUPS"}, rows))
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
