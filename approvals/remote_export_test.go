package approvals

import (
	"context"

	"github.com/countersign-dev/countersign/store"
)

// SubmitLate stands in for a paused replica, which a store in one file cannot have.
func SubmitLate(ctx context.Context, s *store.Store, lane store.Lane, request string, state State) error {
	return lateOutcomes.Submit(ctx, s, lane, lateOutcome{request, outcome{State: state}})
}
