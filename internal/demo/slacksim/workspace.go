package slacksim

import (
	"context"
	"fmt"
	"slices"
)

type userChangeEvent struct {
	Type    string   `json:"type"`
	User    wireUser `json:"user"`
	EventTS string   `json:"event_ts"`
}

type groupEvent struct {
	Type    string   `json:"type"`
	GroupID string   `json:"subteam_id"`
	TeamID  string   `json:"team_id"`
	Added   []string `json:"added_users,omitempty"`
	Removed []string `json:"removed_users,omitempty"`
	EventTS string   `json:"event_ts"`
}

type channelEvent struct {
	Type    string `json:"type"`
	Channel string `json:"channel,omitempty"`
	OldID   string `json:"old_channel_id,omitempty"`
	NewID   string `json:"new_channel_id,omitempty"`
	EventTS string `json:"event_ts"`
}

type assistantEvent struct {
	Type   string `json:"type"`
	Thread struct {
		UserID    string   `json:"user_id"`
		ChannelID string   `json:"channel_id"`
		ThreadTS  string   `json:"thread_ts"`
		Context   struct{} `json:"context"`
	} `json:"assistant_thread"`
	EventTS string `json:"event_ts"`
}

// Deactivate deactivates a user and sends user_change. Like every change to the
// workspace, it takes effect even if the bot does not acknowledge the event.
func (s *Sim) Deactivate(ctx context.Context, user string) error {
	return s.announce(ctx, func() ([]callback, error) {
		u, ok := s.users[user]
		if !ok {
			return nil, fmt.Errorf("slacksim: no user %q", user)
		}
		u.Deleted = true
		s.users[user] = u
		return s.ifGranted("users:read", userChangeEvent{"user_change", s.wireUser(u), s.nowTS()}), nil
	})
}

// SetGroupMembers replaces a group's members and sends subteam_members_changed.
func (s *Sim) SetGroupMembers(ctx context.Context, group string, members ...string) error {
	return s.announce(ctx, func() ([]callback, error) {
		g, ok := s.groups[group]
		if !ok {
			return nil, fmt.Errorf("slacksim: no group %q", group)
		}
		e := groupEvent{
			Type: "subteam_members_changed", GroupID: group, TeamID: s.cfg.TeamID, EventTS: s.nowTS(),
			Added: without(members, g.Members), Removed: without(g.Members, members),
		}
		g.Members = slices.Clone(members)
		s.groups[group] = g
		return s.ifGranted("usergroups:read", e), nil
	})
}

// Archive archives a channel and sends channel_archive or group_archive.
func (s *Sim) Archive(ctx context.Context, channel string) error {
	return s.changeRoom(ctx, channel, func(r *room) channelEvent {
		r.Archived = true
		return channelEvent{Type: kindNames[r.Kind].event + "_archive", Channel: r.ID}
	})
}

// RemoveBot takes the bot out of a channel and sends channel_left or group_left.
func (s *Sim) RemoveBot(ctx context.Context, channel string) error {
	return s.changeRoom(ctx, channel, func(r *room) channelEvent {
		r.BotAbsent = true
		return channelEvent{Type: kindNames[r.Kind].event + "_left", Channel: r.ID}
	})
}

// ChangeChannelID gives a channel a new ID and sends channel_id_changed. The old
// ID stops working for the bot, but not in this package's Go API.
func (s *Sim) ChangeChannelID(ctx context.Context, oldID, newID string) error {
	return s.changeRoom(ctx, oldID, func(r *room) channelEvent {
		e := channelEvent{Type: "channel_id_changed", OldID: r.ID, NewID: newID}
		r.ID, s.rooms[newID] = newID, r
		return e
	})
}

// StartAssistantThread opens an assistant thread in a user's DM, sends
// assistant_thread_started and returns the thread's root.
func (s *Sim) StartAssistantThread(ctx context.Context, user string) (Message, error) {
	var root Message
	err := s.announce(ctx, func() (events []callback, err error) {
		root, err = s.record(Post{User: s.cfg.BotUserID, Channel: s.dm(user).ID, Subtype: "assistant_app_thread", Text: "New Assistant Thread"})
		if err != nil {
			return nil, err
		}
		e := assistantEvent{Type: "assistant_thread_started", EventTS: root.TS}
		e.Thread.UserID, e.Thread.ChannelID, e.Thread.ThreadTS = user, root.Channel, root.TS
		return append(s.postEvents(root), s.ifGranted("assistant:write", e)...), nil
	})
	return root, err
}

func (s *Sim) changeRoom(ctx context.Context, channel string, change func(*room) channelEvent) error {
	return s.announce(ctx, func() ([]callback, error) {
		r, err := s.room(channel)
		if err != nil {
			return nil, err
		}
		wasMember := !r.BotAbsent
		e := change(r)
		if !wasMember {
			return nil, nil
		}
		e.EventTS = s.nowTS()
		return s.ifGranted(r.Kind.scope("read"), e), nil
	})
}

func (s *Sim) ifGranted(scope string, e event) []callback {
	if !s.granted(scope) {
		return nil
	}
	return []callback{s.callback(s.newID("Ev"), e)}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(id string) bool { return slices.Contains(some, id) })
}
