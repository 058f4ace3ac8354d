package slacksim

import (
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

// Submit fills in a user's open modal and submits it. Each key of values is the
// label, block_id or action_id of a text input or a menu, whose option is chosen by its
// value. A checkbox is ticked if its own value is a key. If Slack's client or the bot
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
	next, err := s.afterSubmission(view, body)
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

// afterSubmission reads the acknowledgement, and returns the modal to show next.
func (s *Sim) afterSubmission(view wireView, body []byte) (*Modal, error) {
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
		for id := range ack.Errors {
			if _, found := view.State.Values[id]; !found {
				return nil, fmt.Errorf("slacksim: the bot's error is for %q, which is no input, so nobody would see it", id)
			}
		}
		return nil, ack.Errors
	case "update", "push":
		next, err := s.parseModal(ack.View)
		return &next, err
	}
	return nil, nil
}
