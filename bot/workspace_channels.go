package bot

import (
	"context"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/identity"
)

// membersPageSize is the most that Slack allows. Each page is a call that a turn may wait for.
const membersPageSize = 999

type privacy int

const (
	privacyUnknown privacy = iota // Slack would not say
	private
	public
)

// isDirect is all that a channel's ID can tell of its privacy.
func isDirect(channel string) bool { return strings.HasPrefix(channel, "D") }

func (w *Workspace) channelInfo(ctx context.Context, channel string, p priority) (info *slack.Channel, err error) {
	err = w.call(ctx, limit{name: "conversations.info", priority: p}, func() (err error) {
		info, err = w.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: channel})
		return err
	})
	return info, err
}

func isPrivateChannel(info *slack.Channel) bool { return info.IsPrivate || info.IsIM || info.IsMpIM }

func (w *Workspace) privacyOf(ctx context.Context, channel string) (privacy, error) {
	switch info, err := w.channelInfo(ctx, channel, ordinary); {
	case permanent(err) && isDirect(channel):
		return private, nil
	case permanent(err):
		return privacyUnknown, nil
	case err != nil:
		return privacyUnknown, err
	case isPrivateChannel(info):
		return private, nil
	}
	return public, nil
}

func (w *Workspace) members(ctx context.Context, channel string, p priority) ([]identity.Account, error) {
	var all []string
	query := slack.GetUsersInConversationParameters{ChannelID: channel, Limit: membersPageSize}
	for {
		var page []string
		var next string
		err := w.call(ctx, limit{name: "conversations.members", priority: p}, func() (err error) {
			page, next, err = w.api.GetUsersInConversationContext(ctx, &query)
			return err
		})
		if all = append(all, page...); err != nil || next == "" {
			return accounts(all), err
		}
		query.Cursor = next
	}
}

// mayRead is false unless Slack says that the channel is public or account is in it.
func (w *Workspace) mayRead(ctx context.Context, account identity.Account, channel string) (bool, error) {
	if p, err := w.privacyOf(ctx, channel); err != nil || p == public {
		return p == public, err
	}
	inside, err := w.members(ctx, channel, ordinary)
	return slices.Contains(inside, account), err
}

// conversations lists those of one kind that the bot is in.
func (w *Workspace) conversations(ctx context.Context, kind string) (all []slack.Channel, err error) {
	query := slack.GetConversationsForUserParameters{Types: []string{kind}, Limit: pageSize, ExcludeArchived: true, TeamID: w.team}
	for {
		var page []slack.Channel
		var next string
		err := w.call(ctx, limit{name: "users.conversations"}, func() (err error) {
			page, next, err = w.api.GetConversationsForUserContext(ctx, &query)
			return err
		})
		if all = append(all, page...); err != nil || next == "" {
			return all, err
		}
		query.Cursor = next
	}
}

// openDirect returns the location of the bot's direct messages with account.
func (w *Workspace) openDirect(ctx context.Context, account identity.Account) (at location, err error) {
	err = w.call(ctx, limit{name: "conversations.open"}, func() error {
		channel, _, _, err := w.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{string(account)}})
		if err == nil {
			at.Channel = channel.ID
		}
		return err
	})
	return at, err
}
