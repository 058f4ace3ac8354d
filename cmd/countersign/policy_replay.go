package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/approvals/replay"
	"github.com/countersign-dev/countersign/internal/admin/dryrun"
	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/internal/config"
)

// replayEnd is the last line of a replay in JSON. Output without it was cut short.
type replayEnd struct {
	Kind string `json:"kind"`
	replay.Summary
}

func policyReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replay NEXT.yaml", Short: "Judge the audited proposals again under another file, and list what would change", Args: cobra.ExactArgs(1),
		Long: `Judge the audited proposals again under NEXT.yaml, with the facts that they had. --config is the
file in force, and says where the store is. Nothing is changed, and no back end is called.`,
		Example: "  countersign policy replay next.yaml --since 2026-03-01",
	}
	load, flags := storeConfig(cmd), cmd.Flags()
	from := flags.String("since", "", "only proposals from this `TIME` on: 2026-03-01 (UTC) or 2026-03-01T09:00:00+01:00")
	asJSON := flags.Bool("json", false, "print JSON Lines")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		since, _, err := audit.Period(*from, "")
		if err = cmp.Or(refuseEmpty(cmd, "since"), err); err != nil {
			return err
		}
		current, err := load()
		if err != nil {
			return err
		}
		// Piped into head, the command would otherwise be killed before it removed its temporary store.
		signal.Ignore(syscall.SIGPIPE)
		noteFolders(cmd, cmd.Flag("config").Value.String(), args[0])
		return withRunner(cmd, args[0], func(_ *config.Config, runner *dryrun.Runner) error {
			out := bufio.NewWriter(cmd.OutOrStdout())
			summary, err := runner.Replay(cmd.Context(), current, since, func(f replay.Finding) error { return printReplayed(out, f, *asJSON) })
			if err == nil {
				err = printReplayed(out, replayEnd{"summary", summary}, *asJSON)
			}
			if flushed := out.Flush(); !errors.Is(flushed, syscall.EPIPE) {
				return cmp.Or(err, flushed)
			}
			return nil
		})
	}
	return cmd
}

func printReplayed(out io.Writer, value fmt.Stringer, asJSON bool) error {
	if !asJSON {
		_, err := fmt.Fprint(out, value)
		return err
	}
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = fmt.Fprintln(out, inASCII(string(data)))
	}
	return err
}

// noteFolders explains why a copy that is kept elsewhere can seem to change every action.
func noteFolders(cmd *cobra.Command, current, next string) {
	here, hereErr := os.Stat(filepath.Dir(current))
	there, thereErr := os.Stat(filepath.Dir(next))
	if hereErr == nil && thereErr == nil && !os.SameFile(here, there) {
		cmd.PrintErrf("note: %s is not beside %s, so a relative path in it names another database or program, which counts as an edit\n", next, current)
	}
}
