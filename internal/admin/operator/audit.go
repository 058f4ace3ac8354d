package operator

import (
	"context"
	"crypto/ed25519"
	"io"

	"github.com/countersign-dev/countersign/internal/audit"
)

// An AuditExport says which records to write, and how.
type AuditExport struct {
	Filter audit.Filter `json:"filter"`
	Format audit.Format `json:"format"`
}

// ExportAudit writes records of the log.
var ExportAudit = stream("audit.export", func(ctx context.Context, h Host, in AuditExport, out io.Writer) error {
	if len(in.Filter.People) > 0 {
		dir, err := h.Config.Directory()
		if err != nil {
			return err
		}
		if in.Filter, err = in.Filter.FollowPeople(ctx, h.Store, dir); err != nil {
			return err
		}
	}
	return audit.Export(ctx, h.Store, in.Filter, in.Format, out)
})

// VerifyAudit checks the log's chain, and that it meets the checkpoints.
var VerifyAudit = read("audit.verify", func(ctx context.Context, h Host, checkpoints []audit.Checkpoint) (audit.Verdict, error) {
	return audit.VerifyStore(ctx, h.Store, checkpoints)
})

// Checkpoint signs the log as it stands. It writes only to make the store's first key.
var Checkpoint = write("audit.checkpoint", func(ctx context.Context, h Host, _ None) (audit.Checkpoint, error) {
	key, err := h.AuditKey(ctx)
	if err != nil {
		return audit.Checkpoint{}, err
	}
	return (&audit.Witness{Store: h.Store}).Checkpoint(ctx, key)
})

// PublicAuditKey returns the key that verifies checkpoints, in PEM.
var PublicAuditKey = write("audit.key", func(ctx context.Context, h Host, _ None) (string, error) {
	key, err := h.AuditKey(ctx)
	if err != nil {
		return "", err
	}
	return audit.PublicPEM(key)
})

// AuditKey returns the key that signs checkpoints.
func (h Host) AuditKey(ctx context.Context) (ed25519.PrivateKey, error) {
	seed, err := h.Config.Audit.Seed()
	if err != nil {
		return nil, err
	}
	return audit.SigningKey(ctx, h.Store, seed)
}
