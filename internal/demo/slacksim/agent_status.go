package slacksim

import (
	"context"
	"errors"
)

const processing = "processing"

// setAgentStatus is only for an app that is declared as an agent, which gives it
// assistant:write. No post clears this status.
func (s *Sim) setAgentStatus(call Call) (reply, error) {
	if err := call.require("channel_id", "thread_ts", "status"); err != nil {
		return nil, err
	}
	value := call.Params.Get("status")
	if err := oneOf("status", value, processing, "active", "suspended", "closed"); err != nil {
		return nil, malformed("invalid_status", err.Error())
	}
	if !s.granted("assistant:write") {
		return nil, refused("feature_disabled")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.writableRoom(call.Channel)
	if err != nil {
		return nil, err
	}
	r.thread(call.ThreadTS).agentStatus = value
	s.touch()
	return success, nil
}

type stopEvent struct {
	Type     string `json:"type"`
	Channel  string `json:"channel"`
	ThreadTS string `json:"thread_ts"`
	User     string `json:"user"`
	EventTS  string `json:"event_ts"`
}

// PressStop presses the stop button of the agent status in root's thread. Anyone can, and
// the status stays until the bot changes it.
func (s *Sim) PressStop(ctx context.Context, user string, root Message) error {
	return s.announce(ctx, func() ([]callback, error) {
		r, err := s.room(root.Channel)
		if err != nil {
			return nil, err
		}
		if r.thread(root.TS).agentStatus != processing {
			return nil, errors.New("slacksim: the thread shows no stop button")
		}
		ts, _ := r.nextTS(s.cfg.Now())
		return []callback{s.callback(s.newID("Ev"), stopEvent{"agent_session_stopped", r.ID, root.TS, user, ts})}, nil
	})
}
