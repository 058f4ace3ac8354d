package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

type eventWrapper struct {
	Type           string          `json:"type"`
	App            string          `json:"api_app_id"`
	Team           string          `json:"team_id"`
	Authorizations []authorization `json:"authorizations"`
	Event          event           `json:"event"`
}

// An event has the fields of every kind that we act on, so that one pass reads it.
type event struct {
	message
	Tab        string   `json:"tab"`
	OldChannel string   `json:"old_channel_id"`
	NewChannel string   `json:"new_channel_id"`
	Group      string   `json:"subteam_id"`
	Removed    []string `json:"removed_users"`
}

// A userChange has a whole user where other events have an ID.
type userChange struct {
	Event struct {
		User user `json:"user"`
	} `json:"event"`
}

type authorization struct {
	Team         string `json:"team_id"`
	Enterprise   string `json:"enterprise_id"`
	Organisation bool   `json:"is_enterprise_install"`
}

// isFor goes by the authorizations: in a shared channel, team_id may be the sender's.
func (e eventWrapper) isFor(w *Workspace) bool {
	if len(e.Authorizations) == 0 {
		return w.ours(e.App, e.Team, "")
	}
	return slices.ContainsFunc(e.Authorizations, func(a authorization) bool {
		return w.ours(e.App, cmp.Or(a.Team, e.Team), "") || a.Organisation && w.ours(e.App, "", a.Enterprise)
	})
}

func (in *Inbox) understandEvent(payload json.RawMessage, late bool) (task, error) {
	e := loosely[eventWrapper](payload)
	if e.Type == "" {
		return task{}, errMalformed
	}
	if e.Type == "app_rate_limited" {
		in.w.log.Error("Slack is dropping events because there are too many")
		return task{run: func(ctx context.Context, _ bool) error { return in.CatchUp(ctx) }}, nil
	}
	if e.Type != "event_callback" {
		return task{}, ignored("it is no event")
	}
	event := e.Event
	switch {
	case event.Type == "":
		return task{}, errMalformed
	case !e.isFor(in.w):
		return task{}, errForeign
	}
	switch event.Type {
	case "message", "app_mention":
		return in.understandMessage(event.message, late)
	case "app_home_opened":
		return in.homeOpened(event.User, event.Tab)
	case "channel_id_changed":
		if !slackID.MatchString(event.OldChannel) || !slackID.MatchString(event.NewChannel) {
			return task{}, errMalformed
		}
		return task{event.NewChannel, func(ctx context.Context, _ bool) error {
			return renameChannel(ctx, in.store, event.OldChannel, event.NewChannel)
		}}, nil
	case "channel_archive", "group_archive":
		return in.channelClosed(event.Channel, archived, late), nil
	case "channel_left", "group_left", "channel_deleted", "group_deleted":
		return in.channelClosed(event.Channel, removed, late), nil
	case "user_change":
		changed := loosely[userChange](payload).Event.User
		if !slackID.MatchString(changed.ID) {
			return task{}, errMalformed
		}
		return task{run: func(ctx context.Context, _ bool) error { return in.userChanged(ctx, changed) }}, nil
	case "subteam_members_changed":
		if !slices.Contains(in.cfg.Directory().Groups(), event.Group) {
			return task{}, ignored("the group fills no role")
		}
		return task{run: func(ctx context.Context, _ bool) error {
			// Removals count at once, even if the group cannot be read just now.
			err := identity.LeaveGroup(ctx, in.store, event.Group, accounts(event.Removed))
			return errors.Join(err, in.readGroup(ctx, event.Group))
		}}, nil
	case "tokens_revoked", "app_uninstalled":
		in.w.log.Error("Slack has revoked the app's access; install it again and replace slack.bot_token")
		return task{}, ignored("only an admin can restore access")
	}
	return task{}, ignored("nothing follows from this kind of event")
}

func (in *Inbox) understandMessage(m message, late bool) (task, error) {
	if m.Subtype == "message_deleted" && m.Previous != nil && m.Previous.User == in.w.self {
		return in.postDeleted(spot{m.Channel, m.Previous.ThreadTS}, m.DeletedTS), nil
	}
	if in.fromService(m) {
		return task{m.Channel, func(ctx context.Context, patient bool) error { return in.receiveAlert(ctx, m, patient) }}, nil
	}
	typed, err := in.read(m)
	if err != nil {
		return task{}, err
	}
	thread := m.Channel + "/" + m.spot().Root
	return task{m.Channel, func(ctx context.Context, patient bool) error {
		if !typed.ToBot && m.TS > in.replies.peek(thread) {
			in.replies.put(thread, m.TS)
		}
		if err := in.receive(ctx, m.spot(), typed, patient); err != nil || !typed.ToBot {
			return err
		}
		// Replies that overtook this message may have found no session. If it is late,
		// another process may have been the one to see them.
		if late || in.replies.peek(thread) > m.TS {
			return in.catchUpThread(ctx, m.spot())
		}
		return nil
	}}, nil
}

// read returns m as sessions take it, less its address, or why they do not take it.
func (in *Inbox) read(m message) (session.Message, error) {
	if err := m.notTyped(); err != nil {
		return session.Message{}, err
	}
	typed := in.w.typed(m)
	switch {
	case m.Edited != nil || m.User == in.w.self:
		return typed, ignored("it is an edit, or our own")
	case !m.wellFormed():
		return typed, errMalformed
	case !typed.ToBot && !typed.Reply:
		return typed, ignored("it is not addressed to the bot")
	}
	typed.Quotes, typed.Files = m.quotes(), m.files()
	return typed, nil
}

func (in *Inbox) receive(ctx context.Context, at spot, m session.Message, patient bool) error {
	var known, lost bool
	err := in.store.View(ctx, func(tx *store.Tx) error {
		m.Address, lost = in.w.address(tx, at), predatesRestore(tx, m.ID)
		if !m.ToBot {
			_, known = session.ThreadAt(tx, m.Address)
		}
		return nil
	})
	if err != nil || !m.ToBot && !known {
		return err
	}
	if lost {
		in.w.log.Warn("a message from before the restore is ignored, as it may have been acted on", "channel", at.Channel, "ts", m.ID)
		return nil
	}
	if err := in.vet(ctx, m.Sender, session.Decides(m)); err != nil && patient && m.ToBot {
		return err
	}
	return in.cfg.Sessions.Receive(ctx, m)
}
