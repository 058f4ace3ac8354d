package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/countersign-dev/countersign/internal/config"
)

const nextSteps = `Wrote %[1]s and %[2]s.

Next (docs/start/slack.md has the details):
  1. Put two people's Slack member IDs under people in %[1]s.
  2. Run: countersign manifest%[3]s
     At https://api.slack.com/apps, create an app from what it prints, and install it.
  3. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN in the environment.
  4. In a Slack channel, type: /invite @countersign
  5. Run: countersign doctor%[3]s
  6. Run: countersign serve%[3]s
  7. In the channel, type: @countersign add_note text="Hello"
`

func initCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init", Short: "Write a starter configuration and its database", Args: cobra.NoArgs}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := os.MkdirAll(filepath.Dir(*path), 0o750); err != nil {
			return err
		}
		if err := writeNew(*path, config.Starter); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists already and was left alone; choose another file with --config", *path)
		} else if err != nil {
			return err
		}
		database := filepath.Join(filepath.Dir(*path), config.StarterDatabase)
		if err := createDatabase(cmd.Context(), database); errors.Is(err, fs.ErrExist) {
			database = "kept " + database + ", which was there already"
		} else if err != nil {
			return errors.Join(err, os.Remove(*path)) // so that init can be run again
		}
		var flag string
		if cmd.Flags().Changed("config") {
			flag = fmt.Sprintf(" --config %q", *path)
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), nextSteps, *path, database, flag)
		return err
	}
	return cmd
}

// writeNew keeps the file private, since tokens may be pasted into it.
func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func createDatabase(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if err := writeNew(path, nil); err != nil {
		return err
	}
	// As a URI, so that a ? or # in a folder's name is part of the path.
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	db, err := sql.Open("sqlite", uri.String())
	if err == nil {
		_, err = db.ExecContext(ctx, config.StarterSQL)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot create %s: %w", path, err), os.Remove(path))
	}
	return nil
}
