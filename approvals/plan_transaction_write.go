package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/store"
)

// A laterStepError rolls the transaction back, because a later step was refused or failed.
type laterStepError struct {
	request string
	checkResult
	cause  error   // by which the runner may try again
	parcel *Parcel // with an error that is only for the recipient of the step's result
}

func (e *laterStepError) Error() string {
	return "a later step stopped its transaction: " + e.explain()
}
func (e *laterStepError) Unwrap() error { return e.cause }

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
		in := step.inputsAfter(now)
		effect := step.request.effect(step.action, in)
		effect.Check = func(context.Context) (json.RawMessage, error) { return jsonvalue.Canonical(now.values.Facts), nil }
		data, err := step.action.def.Runner.Run(ctx, effect)
		if err != nil {
			return step.failure(err)
		}
		step.outcome = step.action.applied(in, data)
		if facts := jsonvalue.Canonical(in.values.Facts); step.action.def.Undo != nil && len(facts) <= maxReadable {
			step.outcome.facts = facts
		}
	}
	return nil
}

// inputsAfter returns what the step's statements get: the facts as they were shown, but for
// those that the steps before it have changed. An unbound fact may have moved for other reasons.
func (step *laterStep) inputsAfter(now Inputs) Inputs {
	now.values.Facts = maps.Clone(now.values.Facts)
	for _, f := range step.action.def.Facts {
		if jsonvalue.Same(now.values.Facts[f.Name], step.now.values.Facts[f.Name]) {
			now.values.Facts[f.Name] = step.shown.values.Facts[f.Name]
		}
	}
	return now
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
	return &laterStepError{step.request.ID, checkResult{stop: outcomeCauses[o.State], reason: o.Reason}, err, o.Parcel}
}

// stopAtLaterStep records why a transaction was rolled back. Its other steps are then skipped.
func (a *attempt) stopAtLaterStep(ctx context.Context, stopped *laterStepError) error {
	s := a.service
	return s.update(ctx, &a.request, func(tx *store.Tx, r *record) error {
		s.move(tx, r, nothingWritten, "")
		requests.Put(tx, *r)
		step, _ := requests.Get(tx, stopped.request)
		s.move(tx, &step, rolledBack, "")
		step.parcel = stopped.parcel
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
