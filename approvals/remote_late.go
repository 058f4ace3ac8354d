package approvals

import (
	"context"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// answerTimeout is how long an answer is held in memory for a store that is away.
const answerTimeout = 30 * time.Second

var lateOutcomes = store.Queue[lateOutcome]("approvals.late_outcome")

// A lateOutcome is a remote call's answer that its own attempt could not commit,
// because its replica had been paused or outdated, or the store failed. There is no
// ledger to ask, so it is the only proof there is.
type lateOutcome struct {
	Request string  `json:"request"`
	Outcome outcome `json:"outcome"`
}

func (s *Service) recordLate(ctx context.Context, job *store.Job, late lateOutcome) error {
	r, err := s.load(ctx, late.Request)
	if err != nil {
		return err
	}
	return s.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
		switch {
		case r.Repeats > 0 && late.Outcome.State != Applied:
			// That the first call was refused says nothing of those that followed it.
		case r.in(running, unknown):
			s.conclude(tx, r, &late.Outcome)
		case r.State != late.Outcome.State:
			// A person's word stands, but an auditor should see that it was wrong.
			entry := r.entry(event.OutcomeDisputed)
			entry.Reason = fmt.Sprintf("It was recorded as %s, and the call's own answer was %s.", r.State, late.Outcome.State)
			audit(tx, entry)
		}
		job.Finish(tx)
	})
}

// keepAnswer saves an answer that its attempt failed to commit, by a way that is open
// to a replica which has lost its job or its configuration.
func (s *Service) keepAnswer(r record, o *outcome, failure error) error {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	for {
		err := lateOutcomes.Submit(ctx, s.cfg.Store, store.Lane{Lock: r.Lock(), Name: "late/" + r.ID}, lateOutcome{r.ID, *o})
		if err == nil {
			return store.RetryIn(time.Second, failure) // by then there is nothing left to do
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			s.cfg.Logger.Error("cannot store a call's answer", "session", r.Session, "request", r.ID, "answer", o.State, "error", err)
			return failure
		}
	}
}
