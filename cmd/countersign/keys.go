package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/operator"
)

func keysCommand() *cobra.Command {
	return group("keys", "Manage the keys that sign approval tokens", rotateCommand())
}

func rotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Sign approval tokens with a new key",
		Long: `Sign approval tokens with a new key. The old one stays published until its tokens have expired.

Running servers use the new key at once.`,
		Args: cobra.NoArgs,
	}
	load := storeConfig(cmd)
	revoke := cmd.Flags().Bool("revoke", false, "after a leak: stop publishing every earlier key now")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		id, err := operator.RotateKeys.Call(cmd.Context(), cfg, operator.Rotation{Revoke: *revoke})
		if err != nil {
			return err
		}
		earlier := "The earlier key stays published until its tokens have expired."
		if *revoke {
			earlier = "No earlier key is published any more; receivers drop them when they next fetch the keys."
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Tokens are now signed with key %s. %s\n", id, earlier)
		return err
	}
	return cmd
}
