// Countersign lets a team work with an AI agent in Slack without trusting it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // rules name time zones, and a container may have none

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/config"
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal does not wait for the drain

	err := rootCommand().ExecuteContext(ctx)
	if problems, ok := errors.AsType[config.Problems](err); ok {
		fmt.Fprintln(os.Stderr, problems) // as file:line, for editors
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "countersign:", err)
	} else {
		return 0
	}
	return 1
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "countersign",
		Short:         "Work with an AI agent in Slack without trusting it",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(demoCommand(), initCommand(), manifestCommand(), importCommand(), checkCommand(), policyCommand(), doctorCommand(), serveCommand(), auditCommand(), reportCommand(), keysCommand(), peopleCommand(), storeCommand())
	root.AddCommand(requestsCommand(), sessionsCommand(), tokensCommand(), mcpCommand())
	addVersion(root)
	addCompletionCommand(root)
	addCompletions(root)
	return root
}

func configFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("config", "countersign.yaml", "the configuration `FILE`")
}

// storeConfig adds --config to a command that needs the store and no other secret.
func storeConfig(cmd *cobra.Command) (load func() (*config.Config, error)) {
	path := configFlag(cmd)
	return func() (*config.Config, error) { return config.Load(*path, config.Options{Lenient: true}) }
}

// group is a command that only holds others. A misspelt one is an error, not a
// page of help and the exit status 0.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: showHelp}
	cmd.AddCommand(commands...)
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
