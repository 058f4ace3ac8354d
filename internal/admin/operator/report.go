package operator

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/report"
)

// ReportOptions are the input of [Report].
type ReportOptions struct {
	Since time.Time `json:"since,omitzero"`
}

// Report sums up the cards in the log.
var Report = read("audit.report", func(ctx context.Context, h Host, opts ReportOptions) (report.Report, error) {
	return report.Make(ctx, h.Store, opts.Since)
})
