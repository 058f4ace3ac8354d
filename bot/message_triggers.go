package bot

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// An account never turns from a person's into a bot's.
const botUserLife = 24 * time.Hour

// fromService reports whether m is a new top-level post by a bot that the directory lists.
// Nothing of ours is, whatever the directory says, so no trigger can feed itself.
func (mr *messageReader) fromService(m message) bool {
	ours := m.User == mr.w.self || m.BotID == mr.w.bot || m.AppID != "" && m.AppID == mr.w.app
	return m.BotID != "" && !ours && m.Type != "app_mention" && !m.reply() && m.Edited == nil &&
		slices.Contains([]string{"", "bot_message", "file_share"}, m.Subtype) &&
		slackID.MatchString(m.Channel) && timestamp.MatchString(m.TS) &&
		mr.directory().ListsService(identity.Account(m.BotID))
}

// receiveAlert gives sessions a post that passed fromService, for a trigger to match.
func (mr *messageReader) receiveAlert(ctx context.Context, m message, canRetry bool) error {
	switch own, err := mr.postedAsItself(ctx, m); {
	case err != nil && canRetry:
		return err
	case err != nil:
		mr.w.log.Error("a service's post is dropped, because Slack will not say whose token posted it", "bot", m.BotID, "error", err)
		return nil
	case !own:
		mr.w.log.Debug("delivery ignored", "reason", "an app posted it with a person's token")
		return nil
	}
	alert := session.Message{
		ID: m.TS, Channel: m.Channel, Sender: identity.Account(m.BotID), FromBot: true,
		Text: mr.w.parseText(m).Text, Quotes: m.quotes(),
	}
	var err error
	if alert.Files, err = mr.w.describeFiles(ctx, m.files()); err != nil && canRetry {
		return err
	}
	address, err := view(ctx, mr.store, func(tx *store.Tx) string { return mr.w.address(tx, m.thread()) })
	if alert.Address = address; err != nil {
		return err
	}
	return mr.sessions.Receive(ctx, alert)
}

// postedAsItself tells an app's own post from one that it made with a person's token, which
// has the same bot_id. That person would otherwise ask as the service and approve as themselves.
func (mr *messageReader) postedAsItself(ctx context.Context, m message) (bool, error) {
	if m.User == "" {
		return true, nil
	}
	return mr.botUsers.get(m.User, botUserLife, func() (bool, error) {
		u, err := mr.w.userByID(ctx, m.User)
		if hasCode(err, "user_not_found", "user_not_visible") {
			return false, nil
		}
		return u.Bot, err
	})
}
