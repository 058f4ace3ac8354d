package approvals

import (
	"context"
	"errors"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/store"
)

const (
	// transactionTimeout bounds an attempt on a target with a ledger. A Remote has its own.
	transactionTimeout = time.Minute
	// retrySoon spaces out attempts that did not fail, but could not begin.
	retrySoon = 100 * time.Millisecond
)

var (
	executions = store.Queue[requestJob]("approvals.execute")

	errTryAgain = errors.New("the request or its policy changed during the attempt")
	errStopped  = errors.New("the request was stopped before its write")
	errSetAside = errors.New("the request was running at several crashes")
)

// An attempt is one try at carrying out a request.
type attempt struct {
	service *Service
	job     *store.Job
	// request is as this attempt last read or stored it.
	request record
	action  *Action
	// repeat is set if an earlier call to a Remote may have taken effect.
	repeat bool
	// later are the other steps of the transaction that the request leads.
	later []*laterStep
}

func (s *Service) execute(ctx context.Context, job *store.Job, j requestJob) error {
	r, err := s.load(ctx, j.Request)
	if err != nil || !r.in(queued, running) {
		return err
	}
	a := &attempt{service: s, job: job, request: r, repeat: r.Remote && r.in(running)}
	o, err := a.run(ctx)
	switch stopped, byLaterStep := errors.AsType[*laterStepError](err); {
	case err == nil:
		err = a.finish(ctx, o)
	case byLaterStep:
		err = a.stopAtLaterStep(ctx, stopped)
	case errors.Is(err, errSetAside):
		err = a.setAside(ctx)
	case errors.Is(err, errStopped):
		return nil
	case ctx.Err() != nil:
		return err
	case errors.Is(err, errHeldBack):
		err = s.hold(ctx, job, &a.request)
	case !isNoFailure(err):
		err = a.handleFailure(ctx, err)
	}
	if isNoFailure(err) {
		return store.RetryIn(retrySoon, err)
	}
	return err
}

func isNoFailure(err error) bool {
	return errors.Is(err, errTryAgain) || errors.Is(err, errMoved) || errors.Is(err, errNoIsAhead)
}

// run returns an error if the outcome is still open.
func (a *attempt) run(ctx context.Context) (*outcome, error) {
	r, hold := &a.request, memory.ForRequest()
	defer hold.Release()
	if err := r.keep(ctx, hold); err != nil {
		return nil, err
	}
	if !r.Remote {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, transactionTimeout)
		defer cancel()
	}
	if r.in(running) && !r.Remote {
		if o, err := a.askLedger(ctx); o != nil || err != nil {
			return o, err
		}
	}
	if a.job.SetAside() {
		return nil, errSetAside
	}
	if a.job.Failures() >= failuresToStop {
		return a.giveUp(), nil
	}
	// A request that is stopped or held back does not touch its target at all.
	err := a.checkThen(ctx, func(_ *store.Tx, policy *Policy, action *Action, _ *record, later []*record) error {
		a.action = action
		return a.noteLaterSteps(policy, later)
	})
	if err == nil {
		err = a.service.confirmApprovers(ctx, *r)
	}
	for _, step := range a.later {
		if err == nil {
			err = a.service.confirmApprovers(ctx, step.request)
		}
	}
	if o, ended := errors.AsType[*outcome](err); ended {
		return o, nil
	} else if err != nil {
		return nil, err
	}
	effect, err := a.effect()
	if err != nil {
		return nil, err
	}
	if r.Remote && r.writes() {
		return a.call(ctx, effect)
	}
	return a.action.run(ctx, effect)
}

// askLedger finds out what an earlier attempt did. The ledger waits for one that is still
// in flight, even on another replica. If it wrote nothing, the request is queued again.
func (a *attempt) askLedger(ctx context.Context) (*outcome, error) {
	ledger, found := a.service.cfg.Policy().Ledgers[a.request.Target]
	if !found {
		return &outcome{State: Unknown, Reason: "The write may have begun, and its database is no longer in the configuration, so the server cannot tell whether it was applied."}, nil
	}
	if applied, err := ledger.Applied(ctx, a.request.ID); applied {
		return &outcome{State: Applied}, nil
	} else if err != nil {
		return nil, err
	}
	return nil, a.requeue(ctx)
}

// requeue is for a running request that certainly wrote nothing. It can be stopped again.
func (a *attempt) requeue(ctx context.Context) error {
	return a.service.update(ctx, &a.request, func(tx *store.Tx, r *record) error {
		if a.service.move(tx, r, nothingWritten, ""); r.Remote {
			audit(tx, r.entry(event.NotSent))
		}
		requests.Put(tx, *r)
		return nil
	})
}

func (a *attempt) finish(ctx context.Context, o *outcome) error {
	err := a.service.update(ctx, &a.request, func(tx *store.Tx, r *record) error {
		if !a.service.conclude(tx, r, o) {
			return errMoved
		}
		if o.committed {
			a.concludeLaterSteps(tx)
		}
		a.job.Finish(tx)
		return nil
	})
	if r := a.request; err != nil && r.Remote && r.in(running) && o.State != Unknown {
		return a.service.keepAnswer(r, o, err)
	}
	return err
}
