package main

import (
	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/demo"
)

func demoCommand() *cobra.Command {
	var opts demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try the bot in a browser, with no account, key or network",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.Out, opts.Log = cmd.OutOrStdout(), cmd.ErrOrStderr()
			return demo.Run(cmd.Context(), opts)
		},
	}
	cmd.Flags().StringVar(&opts.Listen, "listen", "127.0.0.1:8080", "the loopback `ADDR` of the page")
	cmd.Flags().StringVar(&opts.Data, "data", "", "keep the store and the sample database in `DIR` (default: a temporary folder)")
	cmd.Flags().StringVar(&opts.Config, "config", "", "run your own configuration `FILE`; its databases and its model are the real ones")
	return cmd
}
