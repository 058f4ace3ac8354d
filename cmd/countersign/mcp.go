package main

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "mcp", Short: "Offer a running server's actions as MCP tools, on standard input and output", Args: cobra.NoArgs,
	}
	server := connectionOf(cmd)
	conversation := cmd.Flags().String("conversation", "mcp", "the `NAME` of the conversation, which has its own Slack thread")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		api, err := server.open("an admin makes one with `countersign tokens create`")
		if err != nil {
			return err
		}
		if err := api.Relay(cmd.Context(), *conversation, &mcp.StdioTransport{}); cmd.Context().Err() == nil {
			return err
		}
		return nil // a signal is how a client stops it
	}
	return cmd
}
