package slacksim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// maxAckBytes bounds an acknowledgement over Socket Mode.
const maxAckBytes = 20 << 10

// ErrUnknownCommand is wrapped by the error of a slash command that Slack's client would
// not send.
var ErrUnknownCommand = errors.New("is not a valid command")

// Command runs a slash command such as "/countersign help", written as on the wire, in a
// channel that the bot need not be in. Like a click it is delivered once. An answer, in the
// acknowledgement or by response_url, is ephemeral unless it says otherwise.
func (s *Sim) Command(ctx context.Context, user, channel, line string) error {
	p, trigger, err := s.slash(user, channel, line)
	if err != nil {
		return err
	}
	return s.runCommand(ctx, p, trigger)
}

// CommandTwice is [Sim.Command] with the very same delivery made again, as a proxy might.
func (s *Sim) CommandTwice(ctx context.Context, user, channel, line string) error {
	p, trigger, err := s.slash(user, channel, line)
	if err != nil {
		return err
	}
	return errors.Join(s.runCommand(ctx, p, trigger), s.runCommand(ctx, p, trigger))
}

func (s *Sim) slash(user, channel, line string) (p parcel, trigger string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.room(channel)
	if err != nil {
		return p, "", err
	}
	name, text, _ := strings.Cut(line, " ")
	u, known := s.users[user]
	if !slices.Contains(s.cfg.Commands, name) || !s.granted("commands") || !known || s.cfg.isOutsider(u) {
		return p, "", fmt.Errorf("%s %w", name, ErrUnknownCommand)
	}
	trigger = s.interaction("", user, r, "").TriggerID
	fields := map[string]string{
		"token": "obsolete", "command": name, "text": strings.TrimSpace(text), "api_app_id": s.cfg.AppID,
		"team_id": s.cfg.TeamID, "channel_id": r.ID, "channel_name": r.Name, "user_id": user, "user_name": u.Name,
		"is_enterprise_install": "false", "trigger_id": trigger, "response_url": s.origin + responsePath + trigger,
	}
	if s.cfg.EnterpriseID != "" {
		fields["enterprise_id"] = s.cfg.EnterpriseID
	}
	p = parcel{kind: commandParcel}
	p.payload, err = json.Marshal(fields)
	return p, trigger, err
}

// asForm spells a JSON object as HTTP carries a slash command.
func asForm(object []byte) url.Values {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields) // anything else is an empty form
	form := url.Values{}
	for name, value := range fields {
		form.Set(name, unquote(value))
	}
	return form
}

func (s *Sim) runCommand(ctx context.Context, p parcel, trigger string) error {
	body, err := s.attempt(ctx, p)
	if err != nil || len(body) == 0 {
		return err
	}
	call := Call{Params: url.Values{"text": {string(body)}}}
	if bytes.HasPrefix(body, []byte("{")) {
		call.Params = asForm(body)
	}
	call.Text = call.Params.Get("text")
	c, err := readContent(call)
	if len(body) >= maxAckBytes && len(s.webhook.targets()) == 0 {
		err = malformed("payload_too_large", fmt.Sprintf("%d bytes", len(body)))
	}
	if failure, ok := errors.AsType[*apiError](err); ok {
		s.calls.reject(Rejection{Method: "a command's acknowledgement", Error: failure.code, Detail: failure.detail})
		return fmt.Errorf("slacksim: the bot's answer to a command: %w: %s", err, failure.detail)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.showResponse(s.clicks[trigger], call, c)
}
