package approvals

import (
	"context"
	"errors"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// transactionTimeout bounds an attempt on a target with a ledger. A Remote has its own.
const transactionTimeout = time.Minute

// What happens as attempts keep failing. With the store's back-off these come after
// about 4 seconds, 15 minutes and an hour.
const (
	failuresToTell    = 4  // the card says so
	failuresToAbandon = 12 // no more writes
	failuresToGiveUp  = 21 // not even the ledger answers, so the outcome is unknown
)

var executions = store.Queue[requestJob]("approvals.execute")

func authorise(tx *store.Tx, r *record) {
	if r.State = Approved; r.RedeemWithin > 0 {
		r.offer(tx)
		return
	}
	executions.Add(tx, r.lane(), requestJob{r.ID})
}

func (s *Service) execute(ctx context.Context, job *store.Job, j requestJob) error {
	r, err := s.load(ctx, j.Request)
	if err != nil || r.Held || r.State != Approved && r.State != running {
		return err
	}
	o, err := s.attempt(ctx, job, &r)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return err
	case errors.Is(err, ErrPaused):
		return s.hold(ctx, job, r)
	case r.Target == "" && job.Failures() >= failuresToTell && !errors.Is(err, errVotersUnconfirmed):
		s.cfg.Logger.Error("read failed", "session", r.Session, "request", r.ID, "error", err)
		o = &outcome{State: Failed, Reason: "The system that it reads is not answering."}
	case job.Failures() >= failuresToGiveUp:
		s.cfg.Logger.Error("outcome unknown", "session", r.Session, "request", r.ID, "error", err)
		o = &outcome{State: Unknown, Reason: "The system that it writes to stayed out of reach, so the server cannot tell whether it was applied."}
	case job.Failures() == failuresToTell:
		return errors.Join(err, s.change(ctx, r, func(tx *store.Tx, r record) {
			r.Reason = "The system that it writes to is not answering. The server keeps trying, and will say what happened."
			if errors.Is(err, errVotersUnconfirmed) {
				r.Reason = votersUnconfirmed
			}
			s.publish(tx, r, OnDelay)
		}))
	default:
		return err
	}
	err = s.change(ctx, r, func(tx *store.Tx, r record) {
		s.conclude(tx, r, o)
		job.Finish(tx)
	})
	if err != nil && r.State == running && o.State != Unknown {
		return s.keepAnswer(r, o, err)
	}
	return err
}

// attempt returns an error if the outcome is still open. It keeps r's state current.
func (s *Service) attempt(ctx context.Context, job *store.Job, r *record) (*outcome, error) {
	if !r.Remote {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, transactionTimeout)
		defer cancel()
	}
	policy := s.cfg.Policy()
	action := policy.current(*r)
	switch {
	case action == nil:
		return abandon(ctx, job, policy, *r, &outcome{State: Stale, Reason: definitionChanged})
	case job.Failures() >= failuresToAbandon && r.Reason == votersUnconfirmed:
		return abandon(ctx, job, policy, *r, &outcome{State: Failed, Reason: "The accounts of its approvers could not be confirmed in time."})
	case job.Failures() >= failuresToAbandon:
		return abandon(ctx, job, policy, *r, &outcome{State: Failed, Reason: "The system that it writes to was out of reach for too long."})
	}
	// A paused target is not touched at all, unless it must say what an earlier attempt did.
	if !r.mayHaveRun(job) {
		if err := s.unlessPaused(ctx, r.Action); err != nil {
			return nil, err
		}
	}
	if err := s.confirmVoters(ctx, *r); err != nil {
		return nil, err
	}
	if r.Target != "" && r.Remote {
		return s.call(ctx, policy, action, r)
	}
	// The ledger row is held by the time of Confirm. If the job is still ours then,
	// whoever takes it over later must wait on that row, and so learns the truth.
	effect, err := s.effect(policy, action, *r, func(ctx context.Context) error {
		if err := job.Confirm(ctx); err != nil {
			return err
		}
		return s.unlessPaused(ctx, r.Action)
	})
	if err != nil {
		return nil, err
	}
	result, err := action.def.Runner.Run(ctx, effect)
	return action.interpret(effect.Inputs, result, err)
}

func (r record) mayHaveRun(job *store.Job) bool {
	return r.State == running || r.Target != "" && !r.Remote && job.Rerun()
}

// abandon ends a request that is not to be run. An earlier attempt may have run it
// all the same, so the intended outcome needs proof.
func abandon(ctx context.Context, job *store.Job, policy *Policy, r record, intended *outcome) (*outcome, error) {
	switch {
	case r.State == running:
		return unanswered("It was not repeated. " + intended.Reason), nil
	case !r.mayHaveRun(job):
		return intended, nil
	}
	ledger, ok := policy.Ledgers[r.Target]
	if !ok {
		return &outcome{State: Unknown, Reason: "The write may have begun, and its database is no longer in the configuration, so the server cannot tell whether it was applied."}, nil
	}
	applied, err := ledger.Applied(ctx, r.ID)
	if applied {
		return &outcome{State: Applied}, nil
	}
	return intended, err
}
