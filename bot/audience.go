package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	maxDirectCopies = 25
	privacyLife     = time.Minute
)

// place decides where a card goes: to its thread, and if too few of its deciders can
// see that, to the direct messages of the others. Even with an error, the card has
// its thread.
func (o *Outbox) place(ctx context.Context, r approvals.Request, thread spot) (card, error) {
	c := card{Request: r.ID, Thread: r.Thread, Copies: []cardCopy{{At: thread}}}
	if r.State != approvals.Pending {
		return c, nil
	}
	private, err := o.private.get(thread.Channel, privacyLife, func() (bool, error) { return o.w.isPrivate(ctx, thread.Channel) })
	if err != nil || !private {
		return c, err
	}
	inside, err := o.w.members(ctx, thread.Channel)
	if err != nil && !permanent(err) {
		return c, err
	}
	outside := slices.DeleteFunc(slices.Clone(r.Deciders), identity.Person{Accounts: inside}.Is)
	// With several needs a count proves nothing: all who are inside may meet the same one.
	if len(outside) == 0 || len(r.Needs) == 1 && len(r.Deciders)-len(outside) >= r.Needs[0].Count {
		return c, nil
	}
	// Someone whose account is yet to be found may be inside for all we know.
	outside = slices.DeleteFunc(outside, func(p identity.Person) bool { return len(p.Accounts) == 0 })
	c.Secluded = (err == nil || isDirect(thread.Channel)) && len(outside) == len(r.Deciders)
	for _, person := range outside[:min(len(outside), maxDirectCopies)] {
		if at, err := o.w.direct(ctx, person.Accounts[0]); err == nil {
			c.Copies = append(c.Copies, cardCopy{At: at})
		} else if !permanent(err) {
			return c, err
		} else {
			o.w.log.Error("cannot message a decider", "session", r.Session, "request", r.ID, "person", person.Name, "error", err)
		}
	}
	// Saved before any is posted: a later attempt might choose otherwise, and leave
	// these with their buttons.
	return c, o.store.Update(ctx, []store.Lock{c.Lock()}, func(tx *store.Tx) error { cards.Put(tx, c); return nil })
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

func (w *Workspace) isPrivate(ctx context.Context, channel string) (bool, error) {
	info, err := w.describe(ctx, channel)
	if permanent(err) {
		return isDirect(channel), nil
	}
	return err == nil && (info.IsPrivate || info.IsIM || info.IsMpIM), err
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
