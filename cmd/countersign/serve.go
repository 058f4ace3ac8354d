package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
)

const drain = 10 * time.Second

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Run the bot", Args: cobra.NoArgs}
	path := configFlag(cmd)
	verbose := cmd.Flags().Bool("verbose", false, "also log each delivery that is ignored, and why")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)

		level := slog.LevelInfo
		if *verbose {
			level = slog.LevelDebug
		}
		bot, err := app.Open(cmd.Context(), app.Options{
			Load:   func() (*config.Config, error) { return config.Load(*path, config.Options{}) },
			Logger: slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level})),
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
