package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/store"
)

const attemptTimeout = time.Minute

// What happens as attempts keep failing. With the store's back-off these come after
// about 4 seconds, 15 minutes and an hour.
const (
	failuresToTell    = 4  // the card says so
	failuresToAbandon = 12 // no more writes; only the ledger is asked
	failuresToGiveUp  = 21 // the outcome is unknown
)

var executions = store.Queue[requestJob]("approvals.execute")

func authorise(tx *store.Tx, r *record) {
	r.State = Approved
	executions.Add(tx, store.Lane{Lock: r.Lock(), Name: "execute/" + r.ID}, requestJob{r.ID})
}

// An outcome ends an execution. As an error it makes a Runner roll back.
type outcome struct {
	state   State
	reason  string
	changes []Change
	result  json.RawMessage
}

func (o *outcome) Error() string { return o.reason }

func (s *Service) execute(ctx context.Context, job *store.Job, j requestJob) error {
	r, err := s.load(ctx, j.Request)
	if err != nil || r.State != Approved {
		return err
	}
	o, err := s.attempt(ctx, job, r)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return err
	case r.Target == "" && job.Failures() >= failuresToTell:
		s.cfg.Logger.Error("read failed", "request", r.ID, "error", err)
		o = &outcome{state: Failed, reason: "The system that it reads is not answering."}
	case job.Failures() >= failuresToGiveUp:
		s.cfg.Logger.Error("outcome unknown", "request", r.ID, "error", err)
		o = &outcome{state: Unknown, reason: "The system that it writes to stayed out of reach, so the server cannot tell whether it was applied."}
	case job.Failures() == failuresToTell:
		return errors.Join(err, s.change(ctx, r, func(tx *store.Tx, r record) {
			r.Reason = "The system that it writes to is not answering. The server keeps trying, and will say what happened."
			s.publish(tx, r)
		}))
	default:
		return err
	}
	return s.change(ctx, r, func(tx *store.Tx, r record) {
		r.Changes, r.Result = o.changes, o.result
		s.settle(tx, r, o.state, o.reason)
		job.Finish(tx)
	})
}

// attempt returns an error if the outcome is still open.
func (s *Service) attempt(ctx context.Context, job *store.Job, r record) (*outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	policy := s.cfg.Policy()
	action := policy.current(r)
	switch {
	case action == nil:
		return abandon(ctx, job, policy, r, &outcome{state: Stale, reason: definitionChanged})
	case job.Failures() >= failuresToAbandon:
		return abandon(ctx, job, policy, r, &outcome{state: Failed, reason: "The system that it writes to was out of reach for too long."})
	}
	values, err := parseObject(r.Arguments)
	if err != nil {
		return nil, fmt.Errorf("stored arguments: %w", err)
	}
	args := Arguments{values}
	result, err := action.def.Runner.Run(ctx, Effect{
		Request: r.ID, Action: r.Action, PolicyVersion: r.PolicyVersion, OnceKey: r.OnceKey,
		Arguments: args, Facts: r.Facts, Requesters: names(r.Requesters), Approvers: r.approvers(),
		Check: func(ctx context.Context) (json.RawMessage, error) {
			facts, err := s.checkAgain(ctx, policy, action, r, args)
			if err != nil {
				return nil, err
			}
			// The ledger row is held by now. If the job is still ours, whoever takes
			// it over later must wait on that row, and so learns the truth.
			return facts, job.Confirm(ctx)
		},
	})
	return interpret(result, err)
}

func interpret(result json.RawMessage, err error) (*outcome, error) {
	if o, ok := errors.AsType[*outcome](err); ok {
		return o, nil
	}
	if _, ok := errors.AsType[*Failure](err); ok {
		return &outcome{state: Failed, reason: fmt.Sprintf("It could not be carried out (%.500s).", err)}, nil
	}
	switch {
	case err == nil, errors.Is(err, ErrAlreadyApplied):
		return &outcome{state: Applied, result: result}, nil
	case errors.Is(err, ErrOnceKeyUsed):
		return &outcome{state: Refused, reason: "This can be done only once, and the target's records show that it has been."}, nil
	}
	return nil, err
}

// abandon ends a request that is not to be run. An earlier attempt may have run it
// all the same, so only the ledger can confirm the intended outcome.
func abandon(ctx context.Context, job *store.Job, policy *Policy, r record, intended *outcome) (*outcome, error) {
	if r.Target == "" || !job.Rerun() {
		return intended, nil
	}
	ledger, ok := policy.Ledgers[r.Target]
	if !ok {
		return &outcome{state: Unknown, reason: "The write may have begun, and its database is no longer in the configuration, so the server cannot tell whether it was applied."}, nil
	}
	applied, err := ledger.Applied(ctx, r.ID)
	if applied {
		return &outcome{state: Applied}, nil
	}
	return intended, err
}

// checkAgain is the second check: facts, policy and votes as they are at the write.
// It returns an *outcome if the write must not happen.
func (s *Service) checkAgain(ctx context.Context, policy *Policy, action *Action, r record, args Arguments) (json.RawMessage, error) {
	before, err := parseObject(r.Facts)
	if err != nil {
		return nil, fmt.Errorf("stored facts: %w", err)
	}
	facts, err := action.readFacts(ctx, args)
	if err != nil {
		return nil, err
	}
	changes := action.changes(before, facts)
	v := action.judge(action.variables(args, facts))
	if v.Deny != "" {
		return nil, &outcome{state: Refused, reason: v.Deny, changes: changes}
	}
	if len(changes) > 0 {
		return nil, &outcome{state: Stale, reason: "The facts changed after this was proposed.", changes: changes}
	}
	return canonical(facts), s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		if !r.carried(tx, policy.Directory, v.Approve) {
			return &outcome{state: Stale, reason: fmt.Sprintf("It now needs %s, and the approvals that still count fall short of that.", describeNeeds(v.Approve))}
		}
		return nil
	})
}
