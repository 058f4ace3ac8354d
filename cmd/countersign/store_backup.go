package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup --out FILE", Short: "Write a backup of the store, even while the server runs", Args: cobra.NoArgs}
	load := storeConfig(cmd)
	out := cmd.Flags().String("out", "", "write to this `FILE`, or - for standard output; a failure leaves no partial file")
	var opts operator.BackupOptions
	cmd.Flags().BoolVar(&opts.EvenIfMoved, "even-if-moved", false, "back up a bbolt file as it was before its move to PostgreSQL")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *out == "" {
			return errors.New("say where to write the backup, with --out FILE")
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		if *out == "-" {
			return operator.Backup.Call(cmd.Context(), cfg, opts, cmd.OutOrStdout())
		}
		var info store.BackupInfo
		err = writeWhole(*out, store.BackupPrefix, func(file *os.File) error {
			if err := operator.Backup.Call(cmd.Context(), cfg, opts, file); err != nil {
				return err
			}
			// It is read back before it replaces an earlier one.
			if _, err = file.Seek(0, io.SeekStart); err == nil {
				info, err = store.CheckBackup(cmd.Context(), file)
			}
			return err
		})
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s to %s. It holds keys and conversations: keep it as safe as the store.\n", describeContents(info.Contents), *out)
		}
		return err
	}
	return cmd
}

func describeContents(c store.Contents) string {
	return fmt.Sprintf("%d records, %d jobs and %d audit records", c.Records, c.Jobs, c.LogEntries)
}

func checkStoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "check", Short: "Look for damage in the store, or in a backup", Args: cobra.NoArgs}
	load := storeConfig(cmd)
	from := cmd.Flags().String("from", "", "check this backup `FILE` instead, which needs no configuration")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := refuseEmpty(cmd, "from"); err != nil {
			return err
		}
		if *from != "" {
			info, err := readFile(*from, func(r io.Reader) (store.BackupInfo, error) { return store.CheckBackup(cmd.Context(), r) })
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "The backup of %s is sound: %s.\n", info.Taken.Format(time.RFC3339), describeContents(info.Contents))
			}
			return err
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		found, err := operator.CheckStore.Call(cmd.Context(), cfg, operator.None{})
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "The store is sound: %s, whose chain is intact.\n", describeContents(found))
		}
		return err
	}
	return cmd
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore --from FILE",
		Short: "Restore the store from a backup, with every server stopped",
		Long: `Restore the store from a backup, with every server stopped.

Nothing in the backup acts again: open requests are settled from countersign_applied or
left for an admin, grants end, and every action starts paused. Run this with the
server's user and environment, so that it can read the actions' databases.`,
		Args: cobra.NoArgs,
	}
	load := storeConfig(cmd)
	from := cmd.Flags().String("from", "", "the backup `FILE`; - for standard input")
	replace := cmd.Flags().Bool("replace", false, "replace a store that holds data, and keep it in a file")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *from == "" {
			return errors.New("say which backup to restore, with --from FILE")
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		backup, err := openInput(*from)
		if err != nil {
			return err
		}
		defer func() { _ = backup.Close() }() // it was only read
		var keepAs string
		if *replace {
			keepAs = replacedName(cfg, *from)
		}
		restored, err := app.Restore(cmd.Context(), cfg, backup, keepAs)
		switch {
		case errors.Is(err, store.ErrInUse):
			return fmt.Errorf("%w; stop every server to restore", err)
		case errors.Is(err, store.ErrNotEmpty):
			return fmt.Errorf("%w, which may be newer than the backup even if it is damaged; add --replace to set it aside and restore", err)
		case errors.Is(err, context.Canceled):
			return fmt.Errorf("the restore was interrupted, and can be run again: %w", err)
		case err != nil:
			return err
		}
		for _, unread := range restored.Requests.Unread {
			cmd.PrintErrf("warning: cannot read countersign_applied in %v\nIts open requests are left for an admin. To settle them from that table, fix the error and restore again before you start the server.\n", unread)
		}
		if len(cfg.Admins) == 0 {
			cmd.PrintErrln("warning: the configuration names no `admins`, and only an admin can resume")
		}
		report := restored.String()
		if restored.Replaced {
			report += "\nThe store that was there is kept as " + keepAs + "."
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), report)
		return err
	}
	return cmd
}

// replacedName is beside the bbolt file, or for PostgreSQL beside the backup.
func replacedName(cfg *config.Config, backup string) string {
	suffix := ".replaced-" + time.Now().UTC().Format("20060102T150405.000Z")
	if cfg.Store.Path == "" {
		return filepath.Join(filepath.Dir(backup), "countersign"+suffix+".backup")
	}
	if resolved, err := filepath.EvalSymlinks(cfg.Store.Path); err == nil {
		return resolved + suffix
	}
	return cfg.Store.Path + suffix
}
