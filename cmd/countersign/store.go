package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

func storeCommand() *cobra.Command {
	return group("store", "Maintain the store", backupCommand(), restoreCommand(), checkStoreCommand(), migrateCommand())
}

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Move a bbolt store to PostgreSQL",
		Long: `Move a bbolt store whole into an empty PostgreSQL database, with the server stopped.

The configuration names either the file or the database, and a flag names the other. With store.postgres in the
file and --from, the password stays off the command line.`,
		Args: cobra.NoArgs,
	}
	path := configFlag(cmd)
	from := cmd.Flags().String("from", "", "the bbolt `FILE` (default: store.path)")
	to := cmd.Flags().String("to", "", "the PostgreSQL `URL` (default: store.postgres)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *from == "" || *to == "" {
			cfg, err := config.Load(*path, config.Options{Lenient: true})
			if err != nil {
				return err
			}
			*from, *to = cmp.Or(*from, cfg.Store.Path), cmp.Or(*to, cfg.Store.Postgres.Reveal())
		}
		switch {
		case *from == "":
			return errors.New("say which bbolt file to move, with --from")
		case *to == "":
			return errors.New("say where to move the store, with --to or with store.postgres and --from")
		}
		source, err := store.Open(cmd.Context(), store.Options{Path: *from, ReadOnly: true})
		if errors.Is(err, store.ErrInUse) {
			return fmt.Errorf("%w; stop the server to move its store", err)
		} else if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, source.Close()) }()
		if err := checkMovable(cmd.Context(), source, *to); err != nil {
			return err
		}
		target, err := store.Open(cmd.Context(), store.Options{Postgres: *to})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, target.Close()) }()

		moved, err := store.Migrate(cmd.Context(), source, target)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Moved %s. Serve with store.postgres from now on; %s can only be read.\n",
			describeContents(moved), *from)
		return err
	}
	return cmd
}

// checkMovable comes before the target is opened for writing, which makes its tables.
// Left there empty, they would pass for a store.
func checkMovable(ctx context.Context, source *store.Store, to string) error {
	if _, err := source.Check(ctx); err != nil || source.Moved() == nil {
		return err
	}
	target, err := store.Open(ctx, store.Options{Postgres: to, ReadOnly: true})
	if errors.Is(err, store.ErrNoStore) {
		return errors.New("the file was already moved to another database")
	} else if err != nil {
		return err
	}
	return target.Close()
}
