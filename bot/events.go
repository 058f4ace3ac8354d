package bot

import (
	"cmp"
	"context"
	"slices"

	"github.com/countersign-dev/countersign/store"
)

// An eventRouter hands each of Slack's events to the part that deals with it.
type eventRouter struct {
	w        *Workspace
	store    *store.Store
	messages *messageReader
	people   *directorySync
	groups   *groupSync
	homes    *homeTabs
	watcher  *cardWatcher
	gaps     *gapTracker
}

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
	EventTS    string   `json:"event_ts"`
	Tab        string   `json:"tab"`
	OldChannel string   `json:"old_channel_id"`
	NewChannel string   `json:"new_channel_id"`
	Group      string   `json:"subteam_id"`
	Added      []string `json:"added_users"`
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
		return w.isOurs(e.App, e.Team, "")
	}
	return slices.ContainsFunc(e.Authorizations, func(a authorization) bool {
		return w.isOurs(e.App, cmp.Or(a.Team, e.Team), "") || a.Organisation && w.isOurs(e.App, "", a.Enterprise)
	})
}

func (r *eventRouter) parse(d delivery) (task, error) {
	payload, late := d.Payload, d.Retry
	e := decodeLenient[eventWrapper](payload)
	if e.Type == "" {
		return task{}, errMalformed
	}
	if e.Type == "app_rate_limited" {
		r.w.log.Error("Slack is dropping events because there are too many")
		return task{run: func(ctx context.Context, _ bool) error { return r.gaps.catchUp(ctx) }}, nil
	}
	if e.Type != "event_callback" {
		return task{}, ignored("it is no event")
	}
	event := e.Event
	switch {
	case event.Type == "":
		return task{}, errMalformed
	case !e.isFor(r.w):
		return task{}, errForeign
	}
	switch event.Type {
	case "message", "app_mention":
		if event.Subtype == "message_deleted" && event.Previous != nil && event.Previous.User == r.w.self {
			return r.watcher.postDeleted(location{event.Channel, event.Previous.ThreadTS}, event.DeletedTS, *event.Previous), nil
		}
		return r.messages.parse(event.message, late)
	case "agent_session_stopped":
		return r.messages.stopPressed(message{Channel: event.Channel, ThreadTS: event.ThreadTS, TS: event.EventTS, User: event.User})
	case "app_home_opened":
		return r.homes.opened(event.User, event.Tab)
	case "channel_id_changed":
		if !slackID.MatchString(event.OldChannel) || !slackID.MatchString(event.NewChannel) {
			return task{}, errMalformed
		}
		return task{channel: event.NewChannel, run: func(ctx context.Context, _ bool) error {
			return renameChannel(ctx, r.store, event.OldChannel, event.NewChannel)
		}}, nil
	case "channel_archive", "group_archive":
		return r.watcher.channelClosed(event.Channel, channelArchived, late), nil
	case "channel_left", "group_left", "channel_deleted", "group_deleted":
		return r.watcher.channelClosed(event.Channel, botRemoved, late), nil
	case "user_change", "team_join":
		changed := decodeLenient[userChange](payload).Event.User
		if !slackID.MatchString(changed.ID) {
			return task{}, errMalformed
		}
		return task{run: func(ctx context.Context, _ bool) error { return r.people.userChanged(ctx, changed) }}, nil
	case "subteam_members_changed":
		return r.groups.changed(event.Group, accounts(event.Added), accounts(event.Removed))
	case "tokens_revoked", "app_uninstalled":
		r.w.log.Error("Slack has revoked the app's access; install it again and replace slack.bot_token")
		return task{}, ignored("only an admin can restore access")
	}
	return task{}, ignored("nothing follows from this kind of event")
}
