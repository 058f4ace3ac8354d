package approvals

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/keys"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

func (r record) effect(action *Action, in Inputs) Effect {
	return Effect{
		Request: r.ID, Action: r.Action, PolicyVersion: action.Version(), OnceKey: r.OnceKey,
		Inputs: in, Facts: r.Facts, Requesters: names(r.Requesters), Approvers: r.approvers(), ForPeople: action.def.Returns.To != "",
	}
}

func (a *attempt) effect() (Effect, error) {
	r := a.request
	r.PolicyVersion = a.action.Version() // a running request is not judged again, so it may be behind
	shown, err := r.inputs()
	effect := r.effect(a.action, shown)
	effect.Sign = func(ctx context.Context, aim Aim) (string, error) {
		signer, err := keys.Load(ctx, a.service.cfg.Store)
		if err != nil {
			return "", err
		}
		return r.sign(signer, a.service.cfg.Store.Now(), a.action.boundFacts(shown), aim)
	}
	effect.Check = func(ctx context.Context) (json.RawMessage, error) {
		now, err := a.action.readFacts(ctx, shown, nil)
		if err == nil {
			err = a.readLaterFacts(ctx)
		}
		if err == nil {
			err = a.begin(ctx, shown, now)
		}
		if err != nil {
			return nil, err
		}
		return jsonvalue.Canonical(now.values.Facts), nil
	}
	if len(a.later) > 0 {
		effect.Then = a.runLaterSteps
	}
	return effect, err
}

// begin runs the second check and, in the same commit, records that the write begins. A
// denial takes the same lock, so either it stops the write or it is told that it came too late.
//
// The commit fails if the job is no longer this attempt's. A target with a ledger holds the
// request's row by now, so whoever takes the job over later waits for it and learns the truth.
func (a *attempt) begin(ctx context.Context, shown, now Inputs) error {
	s, named := a.service, a.request.approvers()
	// A Runner may check again, as after a transaction that it had to roll back.
	if a.request.in(running) && !a.request.Remote {
		if err := a.requeue(ctx); err != nil {
			return err
		}
	}
	alreadyRunning := a.request.in(running)
	err := a.checkThen(ctx, func(tx *store.Tx, policy *Policy, action *Action, r *record, later []*record) error {
		if action.Version() != a.action.Version() {
			return errTryAgain
		}
		dir := policy.Directory
		result := r.secondCheck(tx, dir, action, shown, now)
		switch {
		case alreadyRunning && result.stop != "":
			return repeatStopped(result.explain(), result.changes)
		case a.repeat && !a.mayRepeat():
			return repeatStopped("Its window closed while the facts were read.", nil)
		case result.stop != "":
			s.stopBeforeWrite(tx, dir, r, result)
			a.job.Finish(tx)
			return errStopped
		}
		// The target is about to be told who approved, so that must be exactly those who count.
		if r.keepVotes(result.counted); !slices.Equal(r.approvers(), named) {
			s.auditAndPublish(tx, r, event.Rejudged, OnRejudged)
			return errTryAgain
		}
		if err := a.checkLaterSteps(tx, policy, r, later); err != nil {
			return err
		}
		a.markRunning(tx, r)
		return nil
	})
	if err != nil || !a.request.writes() || alreadyRunning {
		return err
	}
	// A pause takes none of the request's locks, so one may have landed during that commit.
	err = s.cfg.Store.View(ctx, a.request.mayBegin)
	if err != nil {
		return cmp.Or(a.requeue(ctx), err)
	}
	return nil
}

func (a *attempt) markRunning(tx *store.Tx, r *record) {
	switch {
	case !r.writes():
		return
	case a.repeat:
		r.Repeats++
		audit(tx, r.entry(event.Repeated))
	case a.service.move(tx, r, writeBegan, "") && r.Remote: // a ledger is its own record of this
		audit(tx, r.entry(event.Running))
	}
	requests.Put(tx, *r) // people see both phases as "in progress"
}

// checkThen calls next, in the same transaction, if nothing keeps the request from running
// under the policy that is in force now. What next changes is committed even if it returns an error.
func (a *attempt) checkThen(ctx context.Context, next func(tx *store.Tx, policy *Policy, action *Action, r *record, later []*record) error) error {
	s := a.service
	var result error
	err := s.update(ctx, &a.request, func(tx *store.Tx, r *record) error {
		policy := s.cfg.Policy()
		s.applyEdit(tx, policy, r)
		s.applyTimers(tx, policy.Directory, r)
		s.checkProposer(tx, policy.Directory, r)
		later := s.laterSteps(tx, policy, r)
		action, whyNot := policy.current(tx, *r)
		switch blocked := r.mayBegin(tx); {
		case !r.in(queued, running):
			a.job.Finish(tx)
			result = errStopped
		case action == nil:
			result = notRepeated(whyNot)
		case r.in(running) && r.holdCause(tx) == actionPaused:
			result = notRepeated("An admin paused the action.")
		case r.in(running) && r.holdCause(tx) == noIsKept:
			result = notRepeated("Someone said no to it.")
		case blocked != nil:
			result = blocked
		default:
			result = next(tx, policy, action, r, later)
		}
		return nil
	})
	return cmp.Or(err, result)
}
