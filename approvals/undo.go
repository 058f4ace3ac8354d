package approvals

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/store"
)

// undoStep returns the proposal that undoes r under the policy in force.
func (p *Policy) undoStep(r record) (step stepText, err error) {
	action := p.action(r.Action)
	if action == nil || action.def.Undo == nil {
		return step, errors.New("its action no longer has an undo")
	}
	in, err := r.inputsForUndo()
	if err == nil {
		step.Arguments, err = action.compiled.UndoArguments(in.values, r.Result)
	}
	step.Action, step.undoes = action.def.Undo.Action, r.ID
	return step, err
}

// inputsForUndo has the facts that r's write replaced. After another step of its transaction,
// those need not be the ones that were shown. If a crash lost them, an undo must do without.
func (r record) inputsForUndo() (Inputs, error) {
	if r.followsInTransaction() && !bytes.Equal(r.Facts, r.FactsAtWrite) {
		if r.Facts, r.FactForms = r.FactsAtWrite, (policy.Forms{}); r.Facts == nil {
			r.Facts = []byte("{}")
		}
	}
	return r.inputs()
}

func cannotUndo(cause error) string { return fmt.Sprintf("It cannot be undone from here (%v).", cause) }

// offerUndo is called as r is applied.
func (p *Policy) offerUndo(tx *store.Tx, r *record) {
	action := p.action(r.Action)
	if action == nil || action.def.Undo == nil {
		return
	}
	if _, err := p.undoStep(*r); err != nil {
		r.Reason = strings.TrimSpace(r.Reason + " " + cannotUndo(err))
		return
	}
	r.OfferUntil = tx.Now().Add(action.def.Undo.Within)
	r.setTimer(tx)
}

// undoable returns those of a plan's steps, or else r itself, that Undo would undo.
func (r record) undoable(tx *store.Tx) []*record {
	return filter(r.withSteps(tx).parts(), func(r *record) bool { return r.offer() == Undo })
}

// prepareUndo undoes a plan with a plan, in which each item runs backwards.
func (s *Service) prepareUndo(ctx context.Context, r record) (*Proposal, error) {
	policy := s.cfg.Policy()
	refuse := func(err error) (*Proposal, error) {
		return s.Reject(r.Action, cannotUndo(err)), nil
	}
	if !r.isPlan() {
		step, err := policy.undoStep(r)
		if err != nil {
			return refuse(err)
		}
		return s.PrepareFrom(ctx, r.origin(), step.Action, step.Arguments)
	}
	var text planText
	for _, item := range r.items() {
		var undo itemText
		for _, done := range slices.Backward(filter(item, func(step *record) bool { return step.offer() == Undo })) {
			step, err := policy.undoStep(*done)
			if err != nil {
				return refuse(fmt.Errorf("step %d: %w", done.Place.Number, err))
			}
			undo.Steps = append(undo.Steps, step)
		}
		if len(undo.Steps) > 0 {
			text.Items = append(text.Items, undo)
		}
	}
	if len(text.Items) == 0 {
		return refuse(errors.New("none of its steps is left to undo"))
	}
	return s.preparePlan(ctx, text, mapSlice(policy.Actions, (*Action).Name), Case{Origin: r.origin()})
}

// undoEnded tells a request how its undo ended. One that did nothing can be asked for again.
func (s *Service) undoEnded(tx *store.Tx, undo record) {
	r, found := requests.Get(tx, undo.UndoOf)
	if !found || undo.in(unknown) {
		return
	}
	r.Undone = undo.State == Applied && undo.Prompt.Choice == Undo // other values may undo only part of it
	// A suggestion may yet be accepted, and that would be a second undo.
	if !undo.in(phase(Applied), phase(Partial), phase(Redeemed)) && undo.offer() != Accept {
		r.FollowUp = ""
	}
	if r.isPlan() {
		s.followSteps(tx, &r, OnFollowUp)
		return
	}
	if s.publish(tx, &r, OnFollowUp); r.isStep() && !undo.isStep() {
		plan, _ := requests.Get(tx, r.Place.Plan)
		s.followSteps(tx, &plan, "")
	}
}
