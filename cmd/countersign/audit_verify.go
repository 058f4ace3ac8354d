package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/internal/config"
)

func auditVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [EXPORT]",
		Short: "Check the audit log, or an export of it, against signed checkpoints",
		Long: `Check the hash chain of an export, or with none named, of the store's log.

With --key and --checkpoint, also check that the log is the one that was signed.
An export needs no configuration and no store.`,
		Example: "  countersign audit verify audit.jsonl --key audit.pub --checkpoint checkpoint.json",
		Args:    cobra.MaximumNArgs(1),
	}
	load := storeConfig(cmd)
	keyFiles := cmd.Flags().StringArray("key", nil, "a `FILE` with the public key")
	checkpointFiles := cmd.Flags().StringArray("checkpoint", nil, "a `FILE` with one checkpoint or many, or the server's log")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		checkpoints, err := readCheckpoints(*keyFiles, *checkpointFiles)
		if err != nil {
			return err
		}
		var verdict audit.Verdict
		var cfg *config.Config
		if len(args) == 1 {
			verdict, err = readFile(args[0], func(r io.Reader) (audit.Verdict, error) { return audit.VerifyExport(r, checkpoints) })
			if err == nil && verdict.Records == 0 { // as a shell's > leaves it when an export fails
				err = fmt.Errorf("%s holds no records, so there is nothing to verify", args[0])
			}
		} else if cfg, err = load(); err == nil {
			verdict, err = operator.VerifyAudit.Call(cmd.Context(), cfg, checkpoints)
		}
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), describeVerdict(verdict))
		}
		return err
	}
	return cmd
}

func readCheckpoints(keyFiles, checkpointFiles []string) (all []audit.Checkpoint, err error) {
	if (len(keyFiles) == 0) != (len(checkpointFiles) == 0) {
		return nil, errors.New("--key and --checkpoint must be given together: neither proves anything alone")
	}
	var keys []ed25519.PublicKey
	for _, path := range keyFiles {
		found, err := readFile(path, audit.ReadPublicKeys)
		if err != nil {
			return nil, err
		}
		keys = append(keys, found...)
	}
	for _, path := range checkpointFiles {
		found, err := readFile(path, func(r io.Reader) ([]audit.Checkpoint, error) { return audit.ReadCheckpoints(r, keys) })
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func describeVerdict(v audit.Verdict) string {
	if v.Records == 0 {
		return "The log is empty."
	}
	report := fmt.Sprintf("The chain is intact: %d records, ending in %s.\n", v.Records, v.Hash)
	switch signed := v.Covered; {
	case signed.Key == "":
		return report + "No checkpoint was given, so a log that was rewritten whole or cut short would pass too."
	case signed.Seq == v.Records:
		return report + fmt.Sprintf("The checkpoint of %s, signed by key %s, covers them all.", signed.Time, signed.Key)
	default:
		return report + fmt.Sprintf("The checkpoint of %s, signed by key %s, covers the first %d. Not covered: the last %d.",
			signed.Time, signed.Key, signed.Seq, v.Records-signed.Seq)
	}
}
