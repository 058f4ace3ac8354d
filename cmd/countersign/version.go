package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/version"
)

// addVersion gives root both the command and the flag.
func addVersion(root *cobra.Command) {
	root.Version = version.String()
	line := fmt.Sprintf("countersign %s (%s, %s/%s)\n", root.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	root.SetVersionTemplate(line)
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), line)
			return err
		},
	})
}
