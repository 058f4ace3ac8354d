package operator

import (
	"context"

	"github.com/countersign-dev/countersign/approvals"
)

// A Rotation says how to change the key that signs approval tokens.
type Rotation struct {
	Revoke bool `json:"revoke"`
}

// RotateKeys returns the ID of the new key.
var RotateKeys = write("keys.rotate", func(ctx context.Context, h Host, in Rotation) (string, error) {
	return approvals.RotateKeys(ctx, h.Store, in.Revoke)
})
