package main

import (
	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Try the tokens, scopes, people, channels, databases and model", Args: cobra.NoArgs}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return doctor.Run(cmd.Context(), *path, cmd.OutOrStdout()) }
	return cmd
}
