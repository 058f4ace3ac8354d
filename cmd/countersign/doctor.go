package main

import (
	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Try the tokens, scopes, people, channels, databases and model", Args: cobra.NoArgs,
		Long: `Try everything that the configuration names, and say how to fix each failure.
This runs no action, prints no secret and is safe beside a running server.

  Configuration  Validates it as check does, but a missing secret is a failure.
  Store          Opens it for reading, or checks that it can be created.
  Databases      Has each one plan the SQL of the facts and actions. That finds
                 missing tables, columns and rights. It does not find mistakes
                 that depend on values, or mistakes in a CALL.
  Back ends      Fetches each HTTP service's token and reaches its host. Starts
                 each MCP server and looks for its tools. Looks for each
                 command's program.
  Console        Tries the identity provider and the client's secret.
  Model          Asks for a tool call, and returns a result. Starts an ACP agent
                 and asks it for a tool call.
  Slack          Checks the tokens, scopes, groups and channels.
  People         Looks up each one. Slack allows about 100 a minute, or 50 by
                 e-mail address, so a large directory takes a while.

It cannot try the signing secret, the Home tab, the slash command's name or the
event subscriptions. It does not check that an e-mail address still leads to
the account that it was first matched with.`,
	}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return doctor.Run(cmd.Context(), *path, cmd.OutOrStdout()) }
	return cmd
}
