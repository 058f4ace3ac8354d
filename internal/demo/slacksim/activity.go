package slacksim

import (
	"regexp"
	"slices"
	"time"
)

const statusLifetime = 2 * time.Minute

var emojiName = regexp.MustCompile(`^[a-z0-9_+-]+$`)

func (s *Sim) reactionsAdd(call Call) (reply, error) {
	return s.react(call, func(have []string, name string) ([]string, error) {
		if slices.Contains(have, name) {
			return nil, refused("already_reacted")
		}
		return union(have, []string{name}), nil
	})
}

func (s *Sim) reactionsRemove(call Call) (reply, error) {
	return s.react(call, func(have []string, name string) ([]string, error) {
		i := slices.Index(have, name)
		if i < 0 {
			return nil, refused("no_reaction")
		}
		return slices.Concat(have[:i], have[i+1:]), nil
	})
}

func (s *Sim) react(call Call, change func(have []string, name string) ([]string, error)) (reply, error) {
	name := call.Params.Get("name")
	if !emojiName.MatchString(name) {
		return nil, malformed("invalid_name", "not an emoji's name: "+name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.writableRoom(call.Channel)
	if err != nil {
		return nil, err
	}
	rec, ok := r.messages[call.Params.Get("timestamp")]
	if !ok {
		return nil, refused("message_not_found")
	}
	reactions, err := change(rec.Reactions, name)
	if err != nil {
		return nil, err
	}
	rec.Reactions = reactions
	s.publish(rec)
	return success, nil
}

func (s *Sim) setStatus(call Call) (reply, error) {
	if err := call.require("channel_id", "thread_ts"); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.writableRoom(call.Channel)
	if err != nil {
		return nil, err
	}
	if _, ok := r.messages[call.ThreadTS]; !ok {
		return nil, refused("invalid_thread_ts")
	}
	t := r.thread(call.ThreadTS)
	t.status, t.statusAt = call.Params.Get("status"), s.cfg.Now()
	s.touch()
	return success, nil
}

// Status returns the working status that the bot shows in a thread. The older kind lapses
// when the bot posts there, or after two minutes.
func (s *Sim) Status(channel, threadTS string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r, ok := s.rooms[channel]; ok {
		if t, ok := r.threads[threadTS]; ok && t.agentStatus == processing {
			return "is working…"
		} else if ok && s.cfg.Now().Sub(t.statusAt) < statusLifetime {
			return t.status
		}
	}
	return ""
}
