package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

func keysCommand() *cobra.Command {
	return group("keys", "Manage the keys that sign approval tokens", rotateCommand())
}

func rotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Sign approval tokens with a new key",
		Long: `Sign approval tokens with a new key. The old one stays published while its tokens can live.

On PostgreSQL, running replicas follow at once. With a bbolt store, stop the server first.`,
		Args: cobra.NoArgs,
	}
	path := configFlag(cmd)
	revoke := cmd.Flags().Bool("revoke", false, "after a leak: stop publishing every earlier key now")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		cfg, err := config.Load(*path, config.Options{Lenient: true})
		if err != nil {
			return err
		}
		if cfg.Store == (config.Store{}) {
			return cfg.Warnings // one of them says what store.postgres lacks
		}
		opts := store.Options{Path: cfg.Store.Path, Postgres: cfg.Store.Postgres.Reveal()}
		s, err := openExisting(cmd, opts)
		if errors.Is(err, store.ErrInUse) {
			return fmt.Errorf("%w; stop the server, rotate, and start it again", err)
		} else if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Close()) }()

		id, err := approvals.RotateKeys(cmd.Context(), s, *revoke)
		if err != nil {
			return err
		}
		earlier := "The earlier key stays published while its tokens can live."
		if *revoke {
			earlier = "No earlier key is published any more; receivers drop them when they next fetch the keys."
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Tokens are now signed with key %s. %s\n", id, earlier)
		return err
	}
	return cmd
}

// openExisting makes no new store: revoking its keys would look like success, and leave
// the leaked ones in force.
func openExisting(cmd *cobra.Command, opts store.Options) (*store.Store, error) {
	probe := opts
	probe.ReadOnly = true
	s, err := store.Open(cmd.Context(), probe)
	if err != nil {
		return nil, err
	}
	if err := s.Close(); err != nil {
		return nil, err
	}
	return store.Open(cmd.Context(), opts)
}
