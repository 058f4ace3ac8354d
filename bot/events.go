package bot

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

type eventWrapper struct {
	Type           string          `json:"type"`
	App            string          `json:"api_app_id"`
	Team           string          `json:"team_id"`
	Authorizations []authorization `json:"authorizations"`
	Event          json.RawMessage `json:"event"`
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
		return w.ours(e.App, a.Team, "") || a.Organisation && w.ours(e.App, "", a.Enterprise)
	})
}

func (in *Inbox) understandEvent(payload json.RawMessage, retry bool) (task, error) {
	var e eventWrapper
	if json.Unmarshal(payload, &e) != nil || e.Type == "" {
		return task{}, errMalformed
	}
	if e.Type == "app_rate_limited" {
		in.w.log.Error("Slack is dropping events because there are too many")
		return task{run: func(ctx context.Context, _ bool) error { return in.CatchUp(ctx) }}, nil
	}
	if e.Type != "event_callback" {
		return task{}, ignored("it is no event")
	}
	event := loosely[struct {
		Type       string   `json:"type"`
		OldChannel string   `json:"old_channel_id"`
		NewChannel string   `json:"new_channel_id"`
		Group      string   `json:"subteam_id"`
		Removed    []string `json:"removed_users"`
	}](e.Event)
	switch {
	case event.Type == "":
		return task{}, errMalformed
	case !e.isFor(in.w):
		return task{}, errForeign
	}
	switch event.Type {
	case "message", "app_mention":
		return in.understandMessage(loosely[message](e.Event), retry)
	case "channel_id_changed":
		if !slackID.MatchString(event.OldChannel) || !slackID.MatchString(event.NewChannel) {
			return task{}, errMalformed
		}
		return task{event.NewChannel, func(ctx context.Context, _ bool) error {
			return renameChannel(ctx, in.store, event.OldChannel, event.NewChannel)
		}}, nil
	case "user_change":
		changed := loosely[userReply](e.Event).User
		if !slackID.MatchString(changed.ID) {
			return task{}, errMalformed
		}
		return task{run: func(ctx context.Context, _ bool) error { return in.learn(ctx, changed) }}, nil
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

func (in *Inbox) understandMessage(m message, retry bool) (task, error) {
	if m.Subtype == "message_deleted" && m.Previous != nil && m.Previous.User == in.w.self {
		at := spot{m.Channel, m.Previous.ThreadTS}
		return task{m.Channel, func(ctx context.Context, _ bool) error { return in.restoreCards(ctx, at, m.DeletedTS) }}, nil
	}
	typed, err := in.read(m)
	if err != nil {
		return task{}, err
	}
	return task{m.Channel, func(ctx context.Context, patient bool) error {
		if err := in.receive(ctx, m.spot(), typed, patient); err != nil || !retry || !typed.ToBot {
			return err
		}
		// Replies that overtook this message found no session then.
		return in.catchUpThread(ctx, m.spot())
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
	for _, text := range m.attached() {
		typed.Quotes = append(typed.Quotes, session.Quote{Source: "an attachment or a pasted table", Text: text})
	}
	typed.Files = m.files()
	return typed, nil
}

func (in *Inbox) receive(ctx context.Context, at spot, m session.Message, patient bool) error {
	var known bool
	err := in.store.View(ctx, func(tx *store.Tx) error {
		m.Address = in.w.address(tx, at)
		if !m.ToBot {
			_, known = session.ThreadAt(tx, m.Address)
		}
		return nil
	})
	if err != nil || !m.ToBot && !known {
		return err
	}
	if err := in.vet(ctx, m.Sender, session.Decides(m)); err != nil && patient && m.ToBot {
		return err
	}
	return in.cfg.Sessions.Receive(ctx, m)
}

// restoreCards has each open request of a thread check whether it lost this message.
func (in *Inbox) restoreCards(ctx context.Context, at spot, deleted string) error {
	thread, err := view(ctx, in.store, func(tx *store.Tx) string {
		id, _ := session.ThreadAt(tx, in.w.address(tx, at))
		return id
	})
	if err != nil || thread == "" {
		return err
	}
	return in.store.Update(ctx, []store.Lock{approvals.ThreadLock(thread)}, func(tx *store.Tx) error {
		for _, r := range approvals.Open(tx, thread) {
			if r.Gated() {
				cardJobs.Add(tx, deliveryLane(thread), cardJob{Request: r.ID, Thread: thread, Deleted: deleted})
			}
		}
		return nil
	})
}
