package approvals

import (
	"context"
	"errors"

	"github.com/countersign-dev/countersign/store"
)

// What happens as attempts keep failing. With the store's back-off these come after
// about 4 seconds, 15 minutes and an hour.
const (
	failuresToTell    = 4  // the card says so
	failuresToStop    = 12 // no more writes
	failuresToUnknown = 21 // not even the ledger answers
)

// A delay is why an approved request has not run yet. The values are stored.
type delay string

const (
	targetAway           delay = "target_away"
	approversUnconfirmed delay = "approvers_unconfirmed"
)

var delayWording = map[delay]struct{ waiting, failed string }{
	targetAway: {
		"The system that it writes to is not answering. The server keeps trying, and will say what happened.",
		"The system that it writes to was out of reach for too long.",
	},
	approversUnconfirmed: {
		"The accounts of its approvers cannot be confirmed just now. The server keeps trying, and will say what happened.",
		"The accounts of its approvers could not be confirmed in time.",
	},
}

// handleFailure returns failure, so that the job runs again, unless it ends the request.
func (a *attempt) handleFailure(ctx context.Context, failure error) error {
	r, why, failures := a.request, targetAway, a.job.Failures()
	if errors.Is(failure, ErrUnconfirmed) {
		why = approversUnconfirmed
	}
	switch log := a.service.cfg.Logger; {
	case failures < failuresToTell:
		return failure
	case !r.writes() && why == targetAway:
		log.Error("read failed", "session", r.Session, "request", r.ID, "error", failure)
		return a.finish(ctx, &outcome{State: Failed, Reason: "The system that it reads is not answering."})
	case failures >= failuresToUnknown && r.in(running):
		log.Error("outcome unknown", "session", r.Session, "request", r.ID, "error", failure)
		return a.finish(ctx, &outcome{State: Unknown, Reason: "The system that it writes to stayed out of reach, so the server cannot tell whether it was applied."})
	case r.Delay == why:
		return failure
	}
	return errors.Join(failure, a.service.update(ctx, &a.request, func(tx *store.Tx, r *record) error {
		r.Delay, r.Reason = why, delayWording[why].waiting
		a.service.publish(tx, r, OnDelay)
		return nil
	}))
}

func (a *attempt) giveUp() *outcome {
	reason := delayWording[a.request.delay()].failed
	if a.repeat {
		return notRepeated(reason)
	}
	return &outcome{State: Failed, Reason: reason}
}

// setAside ends a request that may be what keeps killing the server. A ledger has been asked by now.
func (a *attempt) setAside(ctx context.Context) error {
	if a.repeat {
		return a.finish(ctx, notRepeated(crashed))
	}
	return a.service.update(ctx, &a.request, func(tx *store.Tx, r *record) error {
		a.service.move(tx, r, keptCrashing, "")
		a.job.Finish(tx)
		return nil
	})
}
