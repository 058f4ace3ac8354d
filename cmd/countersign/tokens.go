package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/internal/spell"
)

func tokensCommand() *cobra.Command {
	return group("tokens", "Manage the tokens of the API and the MCP gateway", tokensCreateCommand(), tokensListCommand(), tokensRevokeCommand())
}

func tokensCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Create a token for an outside agent", Args: cobra.ExactArgs(1),
		Long: `Create a token for an outside agent, and print it once. It can propose, and never decide.

No command creates a personal token. People get their own with /countersign token in Slack, or in the console.`,
		Example: "  countersign tokens create ci --owner ann --channel C0123456789 --actions deploy,roll_back",
	}
	var order operator.TokenOrder
	load, out := storeConfig(cmd), outputOf(cmd)
	cmd.Flags().StringVar(&order.Owner, "owner", "", "the `PERSON` who counts as requester of all that it proposes")
	cmd.Flags().StringVar(&order.Channel, "channel", "", "the `ID` of the channel for its threads")
	cmd.Flags().StringSliceVar(&order.Actions, "actions", nil, "the `NAMES` of all that it may propose")
	expires := cmd.Flags().String("expires", "90d", "how long it lasts, as a `DURATION` such as 12h or 30d")
	for _, name := range []string{"owner", "channel", "actions"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		life, err := config.ParseDuration(*expires)
		if order.Name, order.Seconds = args[0], int64(life.Seconds()); err != nil || order.Seconds <= 0 {
			return fmt.Errorf("--expires takes a duration such as 12h or 30d, not %.40q", *expires)
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		issued, err := operator.CreateToken.Call(cmd.Context(), cfg, order)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Token %s expires %s. Its secret is shown only this once.\n", issued.Token.ID, minute(issued.Token.Expires))
		if !cfg.API.HTTP && !cfg.API.MCP {
			cmd.PrintErrln("It will not work until the configuration has `api: {http: true}` or `api: {mcp: true}`.")
		}
		return emit(out, issued, issued.Secret+"\n")
	}
	return cmd
}

func tokensListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List agent and personal tokens, newest first", Args: cobra.NoArgs}
	load, out := storeConfig(cmd), outputOf(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		tokens, err := operator.ListTokens.Call(cmd.Context(), cfg, operator.None{})
		if err != nil {
			return err
		}
		var rows [][]string
		for _, t := range tokens {
			rows = append(rows, []string{
				t.ID, string(t.Kind), t.Name, t.Owner.Name, string(t.Status), minute(t.Expires), cmp.Or(t.Channel, "-"), cmp.Or(strings.Join(t.Actions, ","), "-"),
			})
		}
		return emit(out, tokens, listing("There are no tokens.", []string{"ID", "KIND", "NAME", "OWNER", "STATUS", "EXPIRES", "CHANNEL", "ACTIONS"}, rows))
	}
	return cmd
}

func tokensRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke ID", Short: "Revoke a token of either kind, at once", Args: cobra.ExactArgs(1)}
	load, out := storeConfig(cmd), outputOf(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		t, err := operator.RevokeToken.Call(cmd.Context(), cfg, args[0])
		if err != nil {
			return err
		}
		text := fmt.Sprintf("Token %s (%s, owned by %s) is revoked.", t.ID, t.Name, t.Owner.Name)
		if t.Kind == credential.Agent {
			text += " Its pending requests can still be approved; deny any that should not be."
		}
		return emit(out, t, spell.Line(text)+"\n")
	}
	return cmd
}
