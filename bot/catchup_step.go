package bot

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A sweepStep is one thing to ask Slack.
type sweepStep struct {
	// At is a thread to read, or with no root a conversation and its threads. With no channel
	// either, the step lists the conversations of Kind.
	At    location  `json:"at,omitzero"`
	Kind  string    `json:"kind,omitempty"`
	Live  []string  `json:"live,omitempty"` // the roots of the conversation's live sessions
	Since time.Time `json:"since,omitzero"`

	// Card is a request whose copy in its thread is looked for, or with Copies its other copies.
	Card   string `json:"card,omitempty"`
	Copies bool   `json:"copies,omitzero"`

	Approver identity.Account `json:"voter,omitempty"`
}

// A stepTarget is the same for two planned steps of which one is enough.
type stepTarget struct {
	at     location
	card   string
	copies bool
}

func (s sweepStep) target() stepTarget { return stepTarget{s.At, s.Card, s.Copies} }

// merge makes s cover other too.
func (s *sweepStep) merge(other sweepStep) {
	s.Live = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Live, other.Live))))
	if other.Since.Before(s.Since) {
		s.Since = other.Since
	}
}

// stage puts messages before cards.
func (s sweepStep) stage() int {
	if s.Card != "" {
		return 1
	}
	return 0
}

// run takes one step. If only some of a conversation's threads fail, it returns those and no error.
func (h *historyReader) run(ctx context.Context, job *store.Job, step sweepStep) (failed []sweepStep, _ error) {
	switch {
	case step.Approver != "":
		return nil, h.people.readProfile(ctx, step.Approver)
	case step.Card != "":
		return nil, h.watcher.checkCard(ctx, step.Card, step.Copies)
	case step.At.Channel == "":
		return nil, h.listLate(ctx, job, step)
	}
	var state catchUpState
	at, err := view(ctx, h.store, func(tx *store.Tx) location {
		state = readCatchUpState(tx)
		return location{newestID(tx, step.At.Channel), step.At.Root}
	})
	if err != nil {
		return nil, err
	}
	s := historyScan{h.w, h.messages, step.Kind, slackTime(max(step.Since.UnixMicro(), state.Time.UnixMicro()))}
	if at.Root != "" {
		return nil, s.thread(ctx, at)
	}
	unread, err := s.channel(ctx, at.Channel, step.Live)
	for _, thread := range unread {
		failed = append(failed, sweepStep{At: thread, Kind: step.Kind, Since: step.Since})
	}
	return failed, errors.Join(err, ctx.Err())
}

// listLate adds to the plan the conversations of a kind that could not be listed with the rest.
func (h *historyReader) listLate(ctx context.Context, job *store.Job, step sweepStep) error {
	s, err := view(ctx, h.store, takeSurvey)
	if err != nil {
		return err
	}
	steps, err := h.list(ctx, step.Kind, step.Since, s)
	if err != nil {
		return err
	}
	return h.finish(ctx, job, nil, func(tx *store.Tx) bool { return addToPlan(tx, steps, s, 0) })
}
