package slacksim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Modal is a view that the bot has opened in front of one user.
type Modal struct {
	ID              string
	CallbackID      string
	PrivateMetadata string
	Title           string
	Submit          string // the buttons' labels
	Close           string
	Blocks          json.RawMessage

	view   wireView
	blocks []node
	under  *Modal // the one that it was pushed onto
}

// PlainText returns the text of the modal's blocks, in order.
func (m Modal) PlainText() string { return plainText(m.blocks) }

type wireView struct {
	ID              string          `json:"id"`
	Type            string          `json:"type"`
	CallbackID      string          `json:"callback_id"`
	PrivateMetadata string          `json:"private_metadata"`
	Title           text            `json:"title,omitzero"`
	Submit          text            `json:"submit,omitzero"`
	Close           text            `json:"close,omitzero"`
	Blocks          json.RawMessage `json:"blocks"`
	State           struct {
		Values map[string]map[string]inputState `json:"values"` // by block_id, then action_id
	} `json:"state,omitzero"`
}

func (s *Sim) parseModal(raw []byte) (Modal, error) {
	if len(raw) > maxViewBytes {
		return Modal{}, malformed("view_too_large", fmt.Sprintf("%d bytes", len(raw)))
	}
	var v wireView
	if err := json.Unmarshal(raw, &v); err != nil {
		return Modal{}, malformed("invalid_arguments", "view: "+err.Error())
	}
	blocks, err := parseBlocks(v.Blocks)
	if err == nil && !v.Submit.present() && len(controls(blocks, "input")) > 0 {
		err = errors.New("a view with inputs needs a submit button")
	}
	if err = cmp.Or(
		err, oneOf("type", v.Type, "modal"), checkPlain("title", v.Title, 24),
		checkOptional("submit", v.Submit, 24), checkOptional("close", v.Close, 24),
		within("callback_id", length(v.CallbackID), 0, 255),
		within("private_metadata", length(v.PrivateMetadata), 0, 3000),
		checkBlocks(blocks, modalSurface),
	); err != nil {
		return Modal{}, malformed("invalid_arguments", "view: "+err.Error())
	}
	v.ID = s.newID("V")
	return Modal{v.ID, v.CallbackID, v.PrivateMetadata, v.Title.Text, v.Submit.Text, v.Close.Text, v.Blocks, v, blocks, nil}, nil
}

func (s *Sim) viewsOpen(call Call) (reply, error) { return s.showModal(call, false) }
func (s *Sim) viewsPush(call Call) (reply, error) { return s.showModal(call, true) }

func (s *Sim) showModal(call Call, push bool) (reply, error) {
	modal, err := s.parseModal([]byte(call.Params.Get("view")))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	pressed, ok := s.clicks[call.Params.Get("trigger_id")]
	switch {
	case !ok:
		return nil, refused("invalid_trigger_id")
	case pressed.exchanged:
		return nil, refused("exchanged_trigger_id")
	case s.cfg.Now().Sub(pressed.at) > triggerLifetime:
		return nil, refused("expired_trigger_id")
	}
	if under, open := s.modals[pressed.user]; push && !open {
		return nil, refused("not_found")
	} else if push {
		modal.under = &under
	}
	pressed.exchanged = true
	s.modals[pressed.user] = modal
	s.touch()
	return viewReply{success, modal.view}, nil
}

type viewReply struct {
	status
	View wireView `json:"view"`
}

func (s *Sim) viewsUpdate(call Call) (reply, error) {
	next, err := s.parseModal([]byte(call.Params.Get("view")))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	next.ID, next.view.ID = call.Params.Get("view_id"), call.Params.Get("view_id")
	for user, top := range s.modals {
		if stack, found := top.replace(next); found {
			s.modals[user] = stack
			s.touch()
			return viewReply{success, next.view}, nil
		}
	}
	return nil, refused("not_found")
}

// replace returns m, with next in place of the modal in its stack that has the same ID.
func (m Modal) replace(next Modal) (stack Modal, found bool) {
	if m.ID == next.ID {
		next.under = m.under
		return next, true
	}
	if m.under == nil {
		return m, false
	}
	under, found := m.under.replace(next)
	m.under = &under
	return m, found
}

// ClickModal is [Sim.Click] for a modal, as it was when it was read.
func (s *Sim) ClickModal(ctx context.Context, user string, m Modal, label string) error {
	return s.pressInView(ctx, user, m.view, m.blocks, label, "")
}

// popModal needs Sim.mu.
func (s *Sim) popModal(user string) {
	if under := s.modals[user].under; under != nil {
		s.modals[user] = *under
	} else {
		delete(s.modals, user)
	}
}

// Modal returns the modal that a user has open.
func (s *Sim) Modal(user string) (Modal, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	modal, ok := s.modals[user]
	return modal, ok
}

// WaitModal waits until a user has a modal open.
func (s *Sim) WaitModal(ctx context.Context, user string) (Modal, error) {
	for revision := uint64(0); ; {
		var err error
		if revision, err = s.Watch(ctx, revision); err != nil {
			return Modal{}, fmt.Errorf("slacksim: no modal opened for %s: %w", user, err)
		}
		if modal, ok := s.Modal(user); ok {
			return modal, nil
		}
	}
}

// CloseModal dismisses a user's topmost modal. The bot is not told.
func (s *Sim) CloseModal(user string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.popModal(user)
	s.touch()
}
