package sqlaction

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/approvals"
)

// pulse is well inside the time after which PostgreSQL ends an idle transaction of ours.
const pulse = 500 * time.Millisecond

// Outside wraps a fact that is read from an API or a program. At a SQL write it is read
// with the transaction open, and if it were slow, PostgreSQL would take the silence for
// that of a paused replica and end the transaction at every attempt.
func Outside(source approvals.Source) approvals.Source { return outside{source} }

type outside struct{ approvals.Source }

func (o outside) Read(ctx context.Context, in approvals.Inputs) (json.RawMessage, error) {
	if l, lent := ctx.Value(anyLoanKey{}).(loan); lent {
		defer l.keepAlive(ctx)()
	}
	return o.Source.Read(ctx, in)
}

// keepAlive has the transaction to itself until stop returns.
func (l loan) keepAlive(ctx context.Context) (stop func()) {
	var beating sync.WaitGroup
	done := make(chan struct{})
	beating.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(pulse):
				_, _ = l.tx.ExecContext(ctx, "SELECT 1") // the next statement finds out if it is lost
			}
		}
	})
	return func() { close(done); beating.Wait() }
}
