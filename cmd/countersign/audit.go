package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/operator"
)

func auditCommand() *cobra.Command {
	return group("audit", "Read the audit log", auditExportCommand(), auditVerifyCommand())
}

func auditExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print the audit log as JSON Lines", Args: cobra.NoArgs}
	load := storeConfig(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		return operator.ExportAudit.Call(cmd.Context(), cfg, operator.None{}, cmd.OutOrStdout())
	}
	return cmd
}

func auditVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Check the audit log's hash chain", Args: cobra.NoArgs}
	load := storeConfig(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		last, err := operator.VerifyAudit.Call(cmd.Context(), cfg, operator.None{})
		if err != nil {
			return err
		}
		report := fmt.Sprintf("The chain is intact: %d records, ending in %x.", last.Seq, last.Hash)
		if last.Seq == 0 {
			report = "The log is empty."
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), report)
		return err
	}
	return cmd
}
