package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/crontab"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check", Short: "Validate a configuration offline", Args: cobra.NoArgs,
		Long: "Validate a configuration offline, and say when each schedule fires next.",
	}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(*path, config.Options{Lenient: true})
		if err != nil {
			return err
		}
		if len(cfg.Strays) > 0 {
			return cfg.Strays
		}
		for _, w := range cfg.Warnings {
			cmd.PrintErrf("%s:%d: warning: %s\n", w.File, w.Line, w.Message)
		}
		report := fmt.Sprintf("%s is valid (people: %d, roles: %d).\n", *path, len(cfg.People), len(cfg.Roles))
		for _, file := range cfg.Included {
			report += fmt.Sprintf("  includes %s\n", file)
		}
		for _, action := range cfg.Actions {
			report += fmt.Sprintf("  %-24s policy version %s\n", action.Name(), action.Version())
		}
		for _, t := range cfg.Triggers {
			if times, err := crontab.Parse(t.Cron, t.Zone); err == nil { // only a schedule has them
				report += fmt.Sprintf("  %-24s next fires %s\n", t.Service, times.Format(times.Next(time.Now())))
			}
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), report)
		return err
	}
	return cmd
}
