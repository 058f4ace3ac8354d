package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/store"
)

// An item whose steps all write one SQL database is one transaction. The job of its first step
// runs it, and that step's row in the ledger says whether all of it was applied.

// A transactionRunner honours [Effect.Then].
type transactionRunner interface {
	SharesTransactions()
}

func sharesTransactions(r Runner) bool {
	_, shares := r.(transactionRunner)
	return shares
}

// A laterStep is one that follows the first in its transaction.
type laterStep struct {
	request record
	action  *Action
	// shown are its inputs as they were proposed, and now as they are before the first write.
	shown, now Inputs
	outcome    *outcome
}

// A laterStepError rolls the transaction back, because a later step was refused or failed.
type laterStepError struct {
	request string
	checkResult
	cause error // by which the runner may try again
}

func (e *laterStepError) Error() string {
	return "a later step stopped its transaction: " + e.explain()
}
func (e *laterStepError) Unwrap() error { return e.cause }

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

func (a *attempt) noteLaterSteps(policy *Policy, steps []*record) (err error) {
	a.later = nil
	for _, r := range steps {
		step := &laterStep{request: *r, action: policy.action(r.Action)}
		if step.action == nil { // it has been removed this moment
			return errTryAgain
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
		if r.keepVotes(result.counted); !slices.Equal(r.approvers(), step.request.approvers()) {
			requests.Put(tx, *r)
		}
		step.request = *r
	}
	return nil
}

// runLaterSteps is [Effect.Then].
func (a *attempt) runLaterSteps(ctx context.Context) error {
	for _, step := range a.later {
		now, err := step.action.readFacts(ctx, step.shown, nil)
		if err != nil {
			return step.failure(err)
		}
		var result checkResult
		err = a.service.cfg.Store.View(ctx, func(tx *store.Tx) error {
			result = step.checkAgain(tx, a.service.cfg.Policy(), now)
			return nil
		})
		if err != nil {
			return err
		} else if result.stop != "" {
			return &laterStepError{request: step.request.ID, checkResult: result}
		}
		// Its statements get the facts that its rules have just judged.
		effect := step.request.effect(step.action, now)
		effect.Check = func(context.Context) (json.RawMessage, error) { return jsonvalue.Canonical(now.values.Facts), nil }
		data, err := step.action.def.Runner.Run(ctx, effect)
		if err != nil {
			return step.failure(err)
		}
		step.outcome = step.action.applied(now, data)
	}
	return nil
}

// checkAgain judges a step by the facts that the steps before it have left. That they changed
// is no fault, unless the step would now hold or spend something else than it was judged by.
func (step *laterStep) checkAgain(tx *store.Tx, policy *Policy, now Inputs) checkResult {
	result := step.request.secondCheck(tx, policy.Directory, step.action, now, now)
	var was, is record
	step.action.setClaims(&was, step.shown)
	switch flaw := step.action.setClaims(&is, now); {
	case result.stop == quorumLost: // to ask again would end the same way
		result.stop, result.reason = approvalLost, "After the steps before it, its approvals no longer count."
	case result.stop != "":
	case flaw != "":
		result.stop, result.reason = ruleDenies, flaw
	case is.OnceKey != was.OnceKey, is.Queue != was.Queue, !slices.EqualFunc(is.Charges, was.Charges, charge.within):
		result.stop, result.reason = approvalLost, "The steps before it changed its once_per, its one_at_a_time or what it takes from a budget."
	}
	return result
}

func (c charge) within(held charge) bool { return c.total() == held.total() && c.Amount <= held.Amount }

// failure returns err as it is if the outcome is still open.
func (step *laterStep) failure(err error) error {
	if errors.Is(err, ErrAlreadyApplied) { // although the first step is not
		err = &Failure{"the target's ledger has this step already"}
	}
	o, open := step.action.outcomeOf(step.shown, nil, err)
	if open != nil {
		return fmt.Errorf("step %d: %w", step.request.Place.Number, open)
	}
	return &laterStepError{step.request.ID, checkResult{stop: outcomeCauses[o.State], reason: o.Reason}, err}
}

// stopAtLaterStep records why a transaction was rolled back. Its other steps are then skipped.
func (a *attempt) stopAtLaterStep(ctx context.Context, stopped *laterStepError) error {
	s := a.service
	return s.update(ctx, &a.request, func(tx *store.Tx, r *record) error {
		s.move(tx, r, nothingWritten, "")
		requests.Put(tx, *r)
		step, _ := requests.Get(tx, stopped.request)
		s.move(tx, &step, rolledBack, "")
		s.move(tx, &step, stopped.stop, stopped.reason)
		s.stepChanged(tx, r)
		a.job.Finish(tx)
		return nil
	})
}

// concludeLaterSteps records the results of a transaction that this attempt has committed.
func (a *attempt) concludeLaterSteps(tx *store.Tx) {
	for _, step := range a.later {
		if r, _ := requests.Get(tx, step.request.ID); step.outcome != nil {
			a.service.conclude(tx, &r, step.outcome)
		}
	}
}
