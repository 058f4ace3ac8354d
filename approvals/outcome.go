package approvals

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/store"
)

// These bound what is kept of a result, after its select.
const (
	maxResult     = 128 << 10
	maxStepResult = 8 << 10 // a plan is read with all its steps
)

// An outcome ends an execution. As an error it stops a Runner before the write.
type outcome struct {
	State   State           `json:"state"`
	Reason  string          `json:"reason,omitempty"`
	Changes []Change        `json:"changes,omitempty"`
	Result  json.RawMessage `json:"result,omitzero"`
	Summary []Span          `json:"summary,omitempty"`
	// Parcel takes the place of Result if that goes to people. NoParcel says why none could be made.
	Parcel   *Parcel `json:"parcel,omitempty"`
	NoParcel string  `json:"no_parcel,omitempty"`

	committed bool            // by this very attempt, and not found in the ledger
	facts     json.RawMessage // see [progress.FactsAtWrite]
}

func (o *outcome) Error() string { return o.Reason }

// outcomeOf reads what a Runner returned. An error means that the outcome is still open.
func (a *Action) outcomeOf(in Inputs, result json.RawMessage, err error) (*outcome, error) {
	if _, elsewhere := errors.AsType[*laterStepError](err); elsewhere {
		return nil, err
	}
	if o, ok := errors.AsType[*outcome](err); ok {
		return o, nil
	}
	if _, ok := errors.AsType[*Failure](err); ok {
		if _, remote := a.def.Runner.(Remote); !remote || !a.Writes() { // a read can fail on a value that it has found
			err = a.privately(err)
		}
		return &outcome{State: Failed, Reason: fmt.Sprintf("It could not be carried out (%.500s).", err), Parcel: parcelOf(err)}, nil
	}
	switch {
	case err == nil:
		return a.applied(in, result), nil
	case errors.Is(err, ErrAlreadyApplied):
		return &outcome{State: Applied}, nil
	case errors.Is(err, ErrOnceKeyUsed):
		return &outcome{State: Refused, Reason: "This can be done only once, and the target's records show that it has been."}, nil
	}
	return nil, err
}

// applied trims and words a result. Trouble with that changes nothing of what happened,
// and a result that cannot be trimmed is withheld whole.
func (a *Action) applied(in Inputs, result json.RawMessage) *outcome {
	if a.def.Returns.To != "" {
		return a.pack(in, result)
	}
	o := &outcome{State: Applied, committed: true}
	if result == nil {
		return o
	}
	var value any
	err := memory.Decode(a.memoryOwner(), result, func() error {
		selected, err := a.compiled.SelectResult(in.values, result)
		if errors.Is(err, policy.ErrTooLarge) || err == nil && len(jsonvalue.Canonical(selected)) > maxResult {
			return fmt.Errorf("it is over %d KiB", maxResult>>10)
		}
		value = selected
		return err
	})
	if err != nil {
		o.Reason = fmt.Sprintf("Its result is withheld (%.300s).", err)
		return o
	}
	o.Result = jsonvalue.Canonical(value)
	summary, err := a.card.Summary(in.values, value)
	if o.Summary = mapSlice(summary, spanOf); err != nil {
		o.Reason = fmt.Sprintf("Its result could not be put into words (%.300s).", err)
	}
	return o
}

var outcomeCauses = map[State]cause{Applied: targetApplied, Failed: targetFailed, Refused: targetHasOnceKey, Unknown: targetSilent}

// conclude reports whether r was in a phase that o can end.
func (s *Service) conclude(tx *store.Tx, r *record, o *outcome) bool {
	ended := *r
	ended.Changes, ended.Result, ended.Summary, ended.FactsAtWrite = o.Changes, o.Result, o.Summary, o.facts
	reason := o.Reason
	if r.ResultDelivery.To != "" { // whatever the action has become since the proposal
		ended.Result, ended.Summary, ended.parcel, ended.ResultDelivery.Note = nil, nil, o.Parcel, o.NoParcel
	} else if r.isStep() && !r.Place.Only && len(o.Result) > maxStepResult {
		ended.Result, ended.Summary = nil, nil
		reason = fmt.Sprintf("Its result is withheld (in a plan, it may have at most %d KiB).", maxStepResult>>10)
	}
	if !s.move(tx, &ended, outcomeCauses[o.State], reason) {
		return false
	}
	*r = ended
	return true
}
