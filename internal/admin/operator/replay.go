package operator

import (
	"context"
	"io"

	"github.com/countersign-dev/countersign/approvals"
)

// History writes what a replay reads. The command does the judging, so the server neither reads
// the new file nor spends its time on that.
var History = stream("policy.history", func(ctx context.Context, h Host, _ None, out io.Writer) error {
	return approvals.WriteHistory(ctx, h.Store, out)
})
