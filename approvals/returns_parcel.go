package approvals

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/approvals/internal/tabular"
	"github.com/countersign-dev/countersign/internal/memory"
)

// A Parcel is a result on its way to people. It must be kept only in the job that delivers it.
type Parcel struct {
	// Rows are the first of Total, as many as a few messages could show. A result that is no list
	// is one row.
	Columns []string   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows,omitempty"`
	Total   int        `json:"total,omitzero"`
	// File has all of them: as "csv" if there are several, and otherwise as "txt".
	File     string `json:"file,omitempty"`
	FileType string `json:"file_type,omitempty"`
	// Incomplete says why there was more than this, if there was.
	Incomplete string `json:"incomplete,omitempty"`
	// Summary is the result in the words of the operator's template.
	Summary []Span `json:"summary,omitempty"`
	// Error is all that there is if the request failed, or its outcome is unknown.
	Error string `json:"error,omitempty"`
}

// pack is [Action.applied] for a result that is to be sent. An error could quote the result, so
// none is passed on.
func (a *Action) pack(in Inputs, result json.RawMessage) *outcome {
	o := &outcome{State: Applied, committed: true, Parcel: &Parcel{}}
	if result == nil {
		return o
	}
	err := memory.Decode(a.memoryOwner(), result, func() error {
		o.Parcel.Incomplete = tabular.WhyIncomplete(result) // before a select can drop that
		if a.def.Select != "" || a.def.Card.Result != "" {
			value, err := a.compiled.SelectResult(in.values, result)
			if err != nil {
				return err
			}
			if summary, err := a.card.Summary(in.values, value); err == nil {
				o.Parcel.Summary = mapSlice(summary, spanOf)
			}
			if a.def.Select != "" { // otherwise the columns keep their order
				result = jsonvalue.Canonical(value)
			}
		}
		t, p := tabular.Of(result), o.Parcel
		p.Columns, p.Rows, p.Total = t.Columns, t.FirstRows(), t.Len()
		p.File, p.FileType = t.File()
		return nil
	})
	switch {
	case errors.Is(err, policy.ErrTooLarge), errors.Is(err, memory.ErrTooManyValues):
		o.Parcel, o.NoParcel = nil, "It is too large. An admin has to make the action return less."
	case err != nil:
		o.Parcel, o.NoParcel = nil, "The action's select or card.result does not fit it. An admin has to correct that."
	}
	return o
}

// A privateError is from a back end whose result is to be sent. It may quote that result, so only
// the recipient is given its text.
type privateError struct{ cause error }

func (privateError) Error() string {
	return "the error is not shown here, since it may quote the result"
}

func (e privateError) Unwrap() error { return e.cause }

// parcelOf returns nil unless err is private.
func parcelOf(err error) *Parcel {
	if private, is := errors.AsType[privateError](err); is {
		return &Parcel{Error: fmt.Sprintf("%.500s", private.cause)}
	}
	return nil
}

// privately returns err as it is if the agent would be given the result anyway.
func (a *Action) privately(err error) error {
	if a.def.Returns.To == "" {
		return err
	}
	return privateError{err}
}
