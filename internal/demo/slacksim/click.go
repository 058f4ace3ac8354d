package slacksim

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const (
	triggerLifetime  = 3 * time.Second
	responseLifetime = 30 * time.Minute
)

// click is what a press or a command entitles the bot to: one modal and five responses.
type click struct {
	user      string
	room      *room
	messageTS string
	at        time.Time
	exchanged bool
	responses int
}

// ref names a user, team or channel inside an interaction.
type ref struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	TeamID string `json:"team_id,omitempty"`
}

// interaction is a block_actions or view_submission payload.
type interaction struct {
	Type       string `json:"type"`
	Token      string `json:"token"`
	AppID      string `json:"api_app_id"`
	User       ref    `json:"user"`
	Team       ref    `json:"team"`
	Enterprise ref    `json:"enterprise,omitzero"`
	TriggerID  string `json:"trigger_id"`

	Channel     ref          `json:"channel,omitzero"`
	Container   container    `json:"container,omitzero"`
	Message     *wireMessage `json:"message,omitempty"`
	Actions     []action     `json:"actions,omitempty"`
	ResponseURL string       `json:"response_url,omitempty"`

	View *wireView `json:"view,omitempty"`
}

type container struct {
	Type      string `json:"type"`
	ViewID    string `json:"view_id,omitempty"`
	ChannelID string `json:"channel_id,omitempty"`
	MessageTS string `json:"message_ts,omitempty"`
	ThreadTS  string `json:"thread_ts,omitempty"`
	Ephemeral bool   `json:"is_ephemeral"`
}

type action struct {
	Type     string          `json:"type"`
	ActionID string          `json:"action_id"`
	BlockID  string          `json:"block_id"`
	Text     text            `json:"text,omitzero"`
	Value    json.RawMessage `json:"value,omitempty"`
	Style    string          `json:"style,omitempty"`
	Option   *option         `json:"selected_option,omitempty"`
	ActionTS string          `json:"action_ts"`
}

// Click presses the first button, or else option of a menu, with that label on m, as m was when it was
// read, so a stale copy of a card can be pressed. A click is delivered once: if
// the bot does not acknowledge it in time, the error wraps [ErrNotAcknowledged].
func (s *Sim) Click(ctx context.Context, user string, m Message, label string) error {
	return s.ClickValue(ctx, user, m, label, "")
}

// ClickValue is [Sim.Click] for one of several buttons with the same label.
func (s *Sim) ClickValue(ctx context.Context, user string, m Message, label, value string) error {
	all := pressable(m.blocks)
	i := slices.IndexFunc(all, isButton(label, value))
	if i < 0 {
		return fmt.Errorf("slacksim: no button %q on %v", label, m)
	}
	return s.press(ctx, user, m, all[i])
}

// ClickForged presses a button that m need not have, as a tampered client could.
func (s *Sim) ClickForged(ctx context.Context, user string, m Message, actionID, value string) error {
	quoted, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.press(ctx, user, m, node{Type: "button", ActionID: actionID, Value: quoted})
}

// ChooseForged is [Sim.ClickForged] for an option of a menu.
func (s *Sim) ChooseForged(ctx context.Context, user string, m Message, actionID, value string) error {
	return s.press(ctx, user, m, node{Type: "overflow", ActionID: actionID, chosen: &option{Value: value}})
}

func (s *Sim) press(ctx context.Context, user string, m Message, button node) error {
	s.mu.Lock()
	in := s.interaction("block_actions", user, m.room, m.TS)
	in.Channel = ref{ID: m.room.ID, Name: m.room.Name}
	in.Container = container{"message", "", m.room.ID, m.TS, m.ThreadTS, m.VisibleTo != ""}
	in.Actions = s.pressOf(button)
	in.ResponseURL = s.origin + responsePath + in.TriggerID
	if m.VisibleTo == "" {
		in.Message = new(s.wireMessage(m))
	}
	s.mu.Unlock()

	_, err := s.interact(ctx, in)
	return err
}

func isButton(label, value string) func(node) bool {
	return func(b node) bool { return b.Text.Text == label && (value == "" || unquote(b.Value) == value) }
}

func (s *Sim) pressOf(b node) []action {
	a := action{Type: b.Type, ActionID: b.ActionID, BlockID: b.BlockID, ActionTS: s.nowTS()}
	if b.chosen != nil {
		a.Option = &option{Text: b.chosen.Text, Value: b.chosen.Value}
	} else {
		a.Text, a.Value, a.Style = b.Text, b.Value, b.Style.word
	}
	return []action{a}
}

// interaction starts a payload and issues its trigger ID. It needs Sim.mu.
func (s *Sim) interaction(kind, user string, r *room, messageTS string) interaction {
	now, trigger := s.cfg.Now(), rand.Text()
	for len(s.clickOrder) > 0 && now.Sub(s.clicks[s.clickOrder[0]].at) > responseLifetime {
		delete(s.clicks, s.clickOrder[0])
		s.clickOrder = s.clickOrder[1:]
	}
	s.clicks[trigger] = &click{user: user, room: r, messageTS: messageTS, at: now}
	s.clickOrder = append(s.clickOrder, trigger)
	u := s.users[user]
	return interaction{
		Type: kind, Token: "obsolete", AppID: s.cfg.AppID, TriggerID: trigger,
		User: ref{ID: user, Name: u.Name, TeamID: cmp.Or(u.TeamID, s.cfg.TeamID)},
		Team: ref{ID: s.cfg.TeamID}, Enterprise: ref{ID: s.cfg.EnterpriseID},
	}
}

func (s *Sim) interact(ctx context.Context, in interaction) ([]byte, error) {
	payload, err := encode(in)
	if err != nil {
		return nil, err
	}
	return s.attempt(ctx, parcel{kind: interactiveParcel, payload: payload})
}

func (s *Sim) nowTS() string { return formatTS(s.cfg.Now().UnixMicro()) }
