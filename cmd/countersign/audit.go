package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/internal/config"
)

func auditCommand() *cobra.Command {
	return group("audit", "Export, sign and verify the audit log", auditExportCommand(), auditCheckpointCommand(), auditKeyCommand(), auditVerifyCommand())
}

func auditExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print the audit log as JSON Lines or CSV",
		Long: `Print the audit log, oldest first. A record must meet every kind of filter given, and
any one value of each. Only a whole export in JSON Lines can be verified.`,
		Args: cobra.NoArgs,
	}
	load, flags := storeConfig(cmd), cmd.Flags()
	var filter audit.Filter
	since := flags.String("since", "", "from this `TIME`: 2026-03-01 (UTC) or 2026-03-01T09:00:00+01:00")
	until := flags.String("until", "", "before this `TIME`, or to the end of this date")
	flags.StringSliceVar(&filter.People, "person", nil, "records in which the person with this `NAME`, address or account plays any part")
	flags.StringSliceVar(&filter.Actions, "action", nil, "records about the action with this `NAME`")
	flags.StringSliceVar(&filter.Events, "event", nil, "records of this `EVENT`, such as applied; refused finds every kind of refusal")
	flags.StringSliceVar(&filter.Requests, "request", nil, "records about the request with this whole `ID`")
	format := flags.String("format", string(audit.JSONLines), "jsonl, or csv for a spreadsheet")
	out := flags.String("out", "-", "write to this `FILE`; a failure leaves no partial file")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := refuseEmpty(cmd, "since", "until", "person", "action", "event", "request", "out"); err != nil {
			return err
		}
		if filter.Since, filter.Until, err = audit.Period(*since, *until); err != nil {
			return err
		}
		for i, id := range filter.Requests {
			filter.Requests[i] = strings.ToUpper(id)
		}
		if err := filter.Check(); err != nil {
			return err
		}
		prefix, err := audit.Format(*format).Prefix()
		if err != nil {
			return err
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		noteUnlisted(cmd, cfg, filter.People)
		for _, name := range filter.Actions { // one that has been removed is still in the log
			if !slices.ContainsFunc(cfg.Actions, func(a config.Action) bool { return a.Name() == name }) {
				cmd.PrintErrf("note: the configuration has no action %q now; looking for exactly that name\n", name)
			}
		}
		export := operator.AuditExport{Filter: filter, Format: audit.Format(*format)}
		if *out == "-" {
			return operator.ExportAudit.Call(cmd.Context(), cfg, export, cmd.OutOrStdout())
		}
		return writeWhole(*out, prefix, func(file *os.File) error { return operator.ExportAudit.Call(cmd.Context(), cfg, export, file) })
	}
	return cmd
}

// refuseEmpty keeps a script's unset variable from turning a filter or a check off.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && strings.Trim(flag.Value.String(), "[], ") == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

// noteUnlisted points out a misspelled name. Someone who has left or joined by a link is still in the log.
func noteUnlisted(cmd *cobra.Command, cfg *config.Config, people []string) {
	for _, who := range people {
		_, found := cfg.FindPerson(who)
		if !found && !slices.ContainsFunc(cfg.People, func(p config.Person) bool { return slices.Contains(p.Accounts, who) }) {
			cmd.PrintErrf("note: the configuration lists nobody as %q now; looking for that, and for whatever a sign-in has tied to it\n", who)
		}
	}
}

func auditCheckpointCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "checkpoint", Short: "Print a signed checkpoint of the audit log, to keep elsewhere", Args: cobra.NoArgs}
	load := storeConfig(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		checkpoint, err := operator.Checkpoint.Call(cmd.Context(), cfg, operator.None{})
		if err != nil {
			return err
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(checkpoint)
	}
	return cmd
}

func auditKeyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "key", Short: "Print the public key that verifies checkpoints", Args: cobra.NoArgs}
	load := storeConfig(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		key, err := operator.PublicAuditKey.Call(cmd.Context(), cfg, operator.None{})
		if err == nil {
			_, err = fmt.Fprint(cmd.OutOrStdout(), key)
		}
		return err
	}
	return cmd
}
