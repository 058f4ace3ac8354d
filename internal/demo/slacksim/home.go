package slacksim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// maxViewBytes is where Slack answers view_too_large.
const maxViewBytes = 250_000

// Home is the Home tab that the bot has published for one user.
type Home struct {
	Blocks json.RawMessage
	// Version counts how often it has been published.
	Version int

	view   wireView
	blocks []node
}

// PlainText returns the text of the tab's blocks, in order.
func (h Home) PlainText() string { return plainText(h.blocks) }

// Buttons returns the buttons' labels, in order.
func (h Home) Buttons() []string { return Message{blocks: h.blocks}.Buttons() }

type homeEvent struct {
	Type    string    `json:"type"`
	User    string    `json:"user"`
	Channel string    `json:"channel"`
	Tab     string    `json:"tab"`
	View    *wireView `json:"view,omitempty"`
	EventTS string    `json:"event_ts"`
}

func (s *Sim) parseHome(raw []byte) (Home, error) {
	if len(raw) > maxViewBytes {
		return Home{}, malformed("view_too_large", fmt.Sprintf("%d bytes", len(raw)))
	}
	var v wireView
	if err := json.Unmarshal(raw, &v); err != nil {
		return Home{}, malformed("invalid_arguments", "view: "+err.Error())
	}
	blocks, err := parseBlocks(v.Blocks)
	if err = cmp.Or(
		err, oneOf("type", v.Type, "home"), oneOf("title, submit and close", v.Title.Text+v.Submit.Text+v.Close.Text, ""),
		within("callback_id", length(v.CallbackID), 0, 255),
		within("private_metadata", length(v.PrivateMetadata), 0, 3000),
		checkBlocks(blocks, homeSurface),
	); err != nil {
		return Home{}, malformed("invalid_arguments", "view: "+err.Error())
	}
	return Home{Blocks: v.Blocks, view: v, blocks: blocks}, nil
}

func (s *Sim) viewsPublish(call Call) (reply, error) {
	if err := call.require("user_id", "view"); err != nil {
		return nil, err
	}
	home, err := s.parseHome([]byte(call.Params.Get("view")))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	user := call.Params.Get("user_id")
	if u, ok := s.users[user]; !ok || u.Deleted {
		return nil, refused("user_not_found")
	}
	home.Version, home.view.ID = s.homes[user].Version+1, cmp.Or(s.homes[user].view.ID, s.newID("V"))
	s.homes[user] = home
	s.touch()
	return struct {
		status
		View wireView `json:"view"`
	}{success, home.view}, nil
}

// OpenApp shows a user one of the app's tabs, "home" or "messages", and sends
// app_home_opened.
func (s *Sim) OpenApp(ctx context.Context, user, tab string) error {
	return s.announce(ctx, func() ([]callback, error) {
		if u, ok := s.users[user]; !ok || s.cfg.isOutsider(u) {
			return nil, fmt.Errorf("slacksim: %q has no such app", user)
		}
		e := homeEvent{Type: "app_home_opened", User: user, Channel: s.dm(user).ID, Tab: tab, EventTS: s.nowTS()}
		if home, published := s.homes[user]; published && tab == "home" {
			e.View = &home.view
		}
		return []callback{s.callback(s.newID("Ev"), e)}, nil
	})
}

// Home returns a user's Home tab, if one has been published.
func (s *Sim) Home(user string) (Home, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	home, ok := s.homes[user]
	return home, ok
}

// WaitHome waits until a user's Home tab matches. If it gives up, the error shows the tab.
func (s *Sim) WaitHome(ctx context.Context, user string, match func(Home) bool) (Home, error) {
	for revision := uint64(0); ; {
		var err error
		revision, err = s.Watch(ctx, revision)
		home, ok := s.Home(user)
		if err != nil {
			return home, fmt.Errorf("slacksim: no matching Home for %s: %w\n%s\nrejected: %v", user, err, home.PlainText(), s.Rejected())
		}
		if ok && match(home) {
			return home, nil
		}
	}
}

// ClickHome is [Sim.Click] for a Home tab, as it was when it was read. If value is set, the
// button must have that too. Such a press has no channel, message or response_url.
func (s *Sim) ClickHome(ctx context.Context, user string, h Home, label, value string) error {
	return s.pressInView(ctx, user, h.view, h.blocks, label, value)
}

func (s *Sim) pressInView(ctx context.Context, user string, view wireView, blocks []node, label, value string) error {
	all := pressable(blocks)
	i := slices.IndexFunc(all, isButton(label, value))
	if i < 0 {
		return fmt.Errorf("slacksim: no button %q %s among %q", label, value, Message{blocks: blocks}.Buttons())
	}
	s.mu.Lock()
	in := s.interaction("block_actions", user, nil, "")
	s.mu.Unlock()
	in.Container, in.View, in.Actions = container{Type: "view", ViewID: view.ID}, &view, s.pressOf(all[i])
	_, err := s.interact(ctx, in)
	return err
}
