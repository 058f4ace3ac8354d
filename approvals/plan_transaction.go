package approvals

import (
	"context"

	"github.com/countersign-dev/countersign/store"
)

// An item whose steps all write one SQL database is one transaction. The job of its first step
// runs it, and that step's row in the ledger says whether all of it was applied.

// A transactionRunner honours [Effect.Then].
type transactionRunner interface {
	// Shares reports whether next would write in its transaction, and facts see what it has written.
	Shares(next Runner, facts []Source) bool
}

// canLead reports whether a step of next can follow one of a in the same transaction.
func (a *Action) canLead(next *Action) bool {
	runner, ok := a.def.Runner.(transactionRunner)
	return ok && runner.Shares(next.def.Runner, mapSlice(next.def.Facts, func(f Fact) Source { return f.Source }))
}

// A laterStep is one that follows the first in its transaction.
type laterStep struct {
	request record
	action  *Action
	// shown are its inputs as they were proposed, and now as they are before the first write.
	shown, now Inputs
	outcome    *outcome
}

// laterSteps returns the other steps of r's transaction, after any edit or deadline has reached
// them. If that ends one of them, or has it wait, r no longer is queued.
func (s *Service) laterSteps(tx *store.Tx, policy *Policy, r *record) []*record {
	if !r.leadsTransaction() {
		return nil
	}
	plan, _ := requests.Get(tx, r.Place.Plan)
	item := plan.itemOf(tx, r)
	for _, step := range item[1:] {
		s.applyEdit(tx, policy, step)
		s.applyTimers(tx, policy.Directory, step)
	}
	s.advanceItem(tx, item)
	return item[1:]
}

// noteLaterSteps takes all actions from the policy that a.action is from, so that they have the
// same connections.
func (a *attempt) noteLaterSteps(policy *Policy, steps []*record) (err error) {
	a.later = nil
	for _, r := range steps {
		step := &laterStep{request: *r, action: policy.action(r.Action)}
		if step.action == nil || !a.action.canLead(step.action) {
			return &outcome{State: Failed, Reason: "After an edit, the steps of its item can no longer be one transaction."}
		}
		if step.shown, err = r.inputs(); err != nil {
			return err
		}
		a.later = append(a.later, step)
	}
	return nil
}

func (a *attempt) readLaterFacts(ctx context.Context) (err error) {
	for _, step := range a.later {
		if step.now, err = step.action.readFacts(ctx, step.shown, nil); err != nil {
			return step.failure(err)
		}
	}
	return nil
}

// checkLaterSteps gives each of them the second check before the first write, so that all
// bound facts are compared with what was shown.
func (a *attempt) checkLaterSteps(tx *store.Tx, policy *Policy, first *record, steps []*record) error {
	for i, r := range steps {
		step := a.later[i]
		if r.PolicyVersion != step.action.Version() {
			return errTryAgain
		}
		result := r.secondCheck(tx, policy.Directory, step.action, step.shown, step.now)
		if result.stop != "" {
			a.service.stopBeforeWrite(tx, policy.Directory, r, result)
			a.service.stepChanged(tx, first)
			a.job.Finish(tx)
			return errStopped
		}
		if len(result.counted) < len(r.Votes) {
			r.keepVotes(result.counted)
			requests.Put(tx, *r)
		}
		step.request = *r
	}
	return nil
}
