package slacksim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// FormErrors holds what is wrong with a modal's inputs, by block_id. The modal
// stays open.
type FormErrors map[string]string

// Error lists the complaints.
func (e FormErrors) Error() string { return strings.Join(slices.Sorted(maps.Values(e)), " ") }

type inputState struct {
	Type  string  `json:"type"`
	Value *string `json:"value"` // null when left empty
}

// Submit fills in a user's open modal and submits it. Each key of values is the
// label, block_id or action_id of a text input. If Slack's client or the bot
// objects to a value, the error is a [FormErrors].
func (s *Sim) Submit(ctx context.Context, user string, values map[string]string) error {
	modal, ok := s.Modal(user)
	if !ok {
		return fmt.Errorf("slacksim: %s has no modal open", user)
	}
	view, err := modal.fill(values)
	if err != nil {
		return err
	}
	s.mu.Lock()
	in := s.interaction("view_submission", user, nil, "")
	s.mu.Unlock()
	in.View = &view
	body, err := s.interact(ctx, in)
	if err != nil {
		return err
	}
	next, err := s.afterSubmission(body)
	if err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if next != nil {
		s.modals[user] = *next
	} else if s.modals[user].ID == modal.ID {
		s.popModal(user)
	}
	s.touch()
	return nil
}

// fill applies the checks that Slack's client makes before it submits.
func (m Modal) fill(values map[string]string) (wireView, error) {
	view, unused, problems := m.view, maps.Clone(values), FormErrors{}
	view.State.Values = map[string]map[string]inputState{}
	for _, input := range controls(m.blocks, "plain_text_input") {
		value := input.InitialValue
		for _, key := range []string{input.Label.Text, input.ActionID, input.BlockID} {
			if given, ok := values[key]; ok {
				value = given
				delete(unused, key)
			}
		}
		state := inputState{Type: input.Type}
		switch n, most := length(value), cmp.Or(input.MaxLength, 3000); {
		case n == 0 && !input.Optional:
			problems[input.BlockID] = "Please complete this required field."
		case n > 0 && (n < input.MinLength || n > most):
			problems[input.BlockID] = fmt.Sprintf("Enter between %d and %d characters.", max(input.MinLength, 1), most)
		case n > 0:
			state.Value = &value
		}
		view.State.Values[input.BlockID] = map[string]inputState{input.ActionID: state}
	}
	if len(unused) > 0 {
		return view, fmt.Errorf("slacksim: the modal has no input %q", slices.Sorted(maps.Keys(unused)))
	}
	if len(problems) > 0 {
		return view, problems
	}
	return view, nil
}

// afterSubmission reads the acknowledgement, and returns the modal to show next.
func (s *Sim) afterSubmission(body []byte) (*Modal, error) {
	if len(body) == 0 {
		return nil, nil
	}
	var ack struct {
		Action string          `json:"response_action"`
		Errors FormErrors      `json:"errors"`
		View   json.RawMessage `json:"view"`
	}
	if err := json.Unmarshal(body, &ack); err != nil {
		return nil, fmt.Errorf("slacksim: the bot's answer to a submission: %w", err)
	}
	switch ack.Action {
	case "errors":
		return nil, ack.Errors
	case "update", "push":
		next, err := s.parseModal(ack.View)
		return &next, err
	}
	return nil, nil
}
