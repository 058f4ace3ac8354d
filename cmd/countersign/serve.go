package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
)

// drain is how long running jobs get to finish at a shutdown.
const drain = 10 * time.Second

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Run the bot", Args: cobra.NoArgs}
	path := configFlag(cmd)
	verbose := cmd.Flags().Bool("verbose", false, "also log each delivery that is ignored, and why")
	format := cmd.Flags().String("log-format", "json", "write the log in this `FORMAT`: json or text")
	_ = cmd.RegisterFlagCompletionFunc("log-format", cobra.FixedCompletions([]string{"json", "text"}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		paceCollections()
		fitContainer(memlimit.FromCgroup)
		go releaseWhenIdle(cmd.Context(), readHeap, releaseMemory)
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)

		logger, err := newLogger(cmd.ErrOrStderr(), *format, *verbose)
		if err != nil {
			return err
		}
		bot, err := app.Open(cmd.Context(), app.Options{
			Load:   func() (*config.Config, error) { return config.Load(*path, config.Options{}) },
			Logger: logger,
			Drain:  drain,
		})
		if err != nil {
			return err
		}
		go func() {
			for range hangups {
				bot.Reload(cmd.Context())
			}
		}()
		return bot.Run(cmd.Context())
	}
	return cmd
}

func newLogger(to io.Writer, format string, verbose bool) (*slog.Logger, error) {
	opts := &slog.HandlerOptions{Level: slog.LevelInfo}
	if verbose {
		opts.Level = slog.LevelDebug
	}
	switch format {
	case "json":
		return slog.New(slog.NewJSONHandler(to, opts)), nil
	case "text":
		return slog.New(slog.NewTextHandler(to, opts)), nil
	}
	return nil, fmt.Errorf("--log-format %.40q: choose json or text", format)
}
