package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

func auditCommand() *cobra.Command {
	return group("audit", "Read the audit log", auditExportCommand(), auditVerifyCommand())
}

func auditExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print the audit log as JSON Lines", Args: cobra.NoArgs}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := bufio.NewWriter(cmd.OutOrStdout())
		err := readLog(cmd.Context(), *path, func(e store.LogEntry) error {
			// The record is copied byte for byte, so that anyone can recompute its hash.
			_, err := fmt.Fprintf(out, `{"seq":%d,"hash":"%x","record":%s}`+"\n", e.Seq, e.Hash, e.Data)
			return err
		})
		return errors.Join(err, out.Flush())
	}
	return cmd
}

func auditVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Check the audit log's hash chain", Args: cobra.NoArgs}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var last store.LogEntry
		if err := readLog(cmd.Context(), *path, func(e store.LogEntry) error { last = e; return nil }); err != nil {
			return err
		}
		report := fmt.Sprintf("The chain is intact: %d records, ending in %x.", last.Seq, last.Hash)
		if last.Seq == 0 {
			report = "The log is empty."
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), report)
		return err
	}
	return cmd
}

func readLog(ctx context.Context, configPath string, fn func(store.LogEntry) error) error {
	cfg, err := config.Load(configPath, config.Options{Lenient: true})
	if err != nil {
		return err
	}
	if cfg.Store == (config.Store{}) {
		return cfg.Warnings // one of them says what store.postgres lacks
	}
	s, err := store.Open(ctx, store.Options{Path: cfg.Store.Path, Postgres: cfg.Store.Postgres.Reveal(), ReadOnly: true})
	if errors.Is(err, store.ErrInUse) {
		return fmt.Errorf("%w; stop the server to read its log", err)
	} else if err != nil {
		return err
	}
	return errors.Join(s.ReadLog(ctx, fn), s.Close())
}
