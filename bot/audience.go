package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/identity"
)

const privacyLife = time.Minute

type privacy int

const (
	undisclosed privacy = iota // Slack would not say
	private
	public
)

// An audience is who can see a request's thread. The zero audience gives nothing away.
type audience struct {
	public bool
	// outside are the deciders who cannot see it, if those who can may be too few.
	outside []identity.Person
	// secluded is set if it is known that no decider can.
	secluded bool
}

// survey asks Slack, or takes what it said of the channel no longer than life ago.
func (o *Outbox) survey(ctx context.Context, s situation, life time.Duration) (audience, error) {
	r, channel := s.request, s.card.Copies[0].At.Channel
	p, err := o.privacy.get(channel, life, func() (privacy, error) { return o.w.privacyOf(ctx, channel) })
	if err != nil || p != private || !s.card.Unplaced {
		return audience{public: p == public}, err
	}
	inside, err := o.w.members(ctx, channel)
	if err != nil && !permanent(err) {
		return audience{}, err
	}
	outside := slices.DeleteFunc(slices.Clone(r.Deciders), identity.Person{Accounts: inside}.Is)
	// With several needs a count proves nothing: all who are inside may meet the same one.
	if len(outside) == 0 || len(r.Needs) == 1 && len(r.Deciders)-len(outside) >= r.Needs[0].Count {
		return audience{}, nil
	}
	// Someone whose account is yet to be found may be inside for all we know.
	outside = slices.DeleteFunc(outside, func(p identity.Person) bool { return len(p.Accounts) == 0 })
	return audience{outside: outside, secluded: (err == nil || isDirect(channel)) && len(outside) == len(r.Deciders)}, nil
}

// isDirect is all that a channel's ID can tell of its privacy.
func isDirect(channel string) bool { return strings.HasPrefix(channel, "D") }

func (w *Workspace) describe(ctx context.Context, channel string) (info *slack.Channel, err error) {
	err = w.call(ctx, limit{name: "conversations.info"}, func() (err error) {
		info, err = w.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: channel})
		return err
	})
	return info, err
}

func (w *Workspace) privacyOf(ctx context.Context, channel string) (privacy, error) {
	switch info, err := w.describe(ctx, channel); {
	case permanent(err) && isDirect(channel):
		return private, nil
	case permanent(err):
		return undisclosed, nil
	case err != nil:
		return undisclosed, err
	case info.IsPrivate || info.IsIM || info.IsMpIM:
		return private, nil
	}
	return public, nil
}

func (w *Workspace) members(ctx context.Context, channel string) ([]identity.Account, error) {
	var all []string
	query := slack.GetUsersInConversationParameters{ChannelID: channel, Limit: pageSize}
	for {
		var page []string
		var next string
		err := w.call(ctx, limit{name: "conversations.members"}, func() (err error) {
			page, next, err = w.api.GetUsersInConversationContext(ctx, &query)
			return err
		})
		if all = append(all, page...); err != nil || next == "" {
			return accounts(all), err
		}
		query.Cursor = next
	}
}

func accounts(ids []string) []identity.Account {
	var list []identity.Account
	for _, id := range ids {
		list = append(list, identity.Account(id))
	}
	return list
}
