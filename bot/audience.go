package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
)

const (
	maxDirectCopies = 25
	privacyLife     = time.Minute
)

// place decides where a card goes: to its thread, and if too few of its deciders can
// see that, to the direct messages of the others.
func (o *Outbox) place(ctx context.Context, r approvals.Request, thread spot) ([]cardCopy, error) {
	copies := []cardCopy{{At: thread}}
	if r.State != approvals.Pending {
		return copies, nil
	}
	private, err := o.private.get(thread.Channel, privacyLife, func() (bool, error) { return o.w.isPrivate(ctx, thread.Channel) })
	if err != nil || !private {
		return copies, err
	}
	inside, err := o.w.members(ctx, thread.Channel)
	if err != nil && !permanent(err) {
		return nil, err
	}
	outside := slices.DeleteFunc(slices.Clone(r.Deciders), identity.Person{Accounts: inside}.Is)
	needed := 0
	for _, need := range r.Needs {
		needed += need.Count
	}
	if len(r.Deciders)-len(outside) >= needed {
		return copies, nil
	}
	for _, person := range outside {
		if len(person.Accounts) == 0 || len(copies) > maxDirectCopies {
			continue
		}
		if at, err := o.w.direct(ctx, person.Accounts[0]); err == nil {
			copies = append(copies, cardCopy{At: at})
		} else if !permanent(err) {
			return nil, err
		} else {
			o.w.log.Error("cannot message a decider", "request", r.ID, "person", person.Name, "error", err)
		}
	}
	return copies, nil
}

func (w *Workspace) isPrivate(ctx context.Context, channel string) (private bool, err error) {
	err = w.call(ctx, limit{name: "conversations.info"}, func() error {
		info, err := w.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: channel})
		private = err == nil && (info.IsPrivate || info.IsIM || info.IsMpIM)
		return err
	})
	if permanent(err) {
		return strings.HasPrefix(channel, "D"), nil // all that an ID can tell
	}
	return private, err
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
