package bot

import (
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// Slack notifies only a conversation's members of a mention. So the thread's card mentions the
// deciders who are members, and if those are too few the others are sent the card. The members
// of a public channel can take long to read, so there the card goes first.
const (
	membershipLife = 5 * time.Minute
	// With few at once, a burst of cards in one channel shares a reading of its members.
	notificationsAtOnce = 4
)

var notifyJobs = store.Queue[requestJob]("bot.notify")

// mentionsDeciders is false where the rule says so, or sends each decider the card anyway.
func mentionsDeciders(r approvals.Request) bool {
	return r.State == approvals.Pending && !r.Reach.Quiet && !r.Reach.Direct
}

// readMembers asks Slack who is in a channel, and remembers the answer for the deciders.
func (o *Outbox) readMembers(ctx context.Context, channel string, deciders []identity.Person, p priority) ([]identity.Account, error) {
	inside, err := o.w.members(ctx, channel, p)
	if err != nil {
		return inside, err
	}
	for _, person := range deciders {
		for _, account := range person.Accounts {
			o.membership.put(channel+"/"+string(account), slices.Contains(inside, account))
		}
	}
	return inside, nil
}

// knownMembers sorts people by what Slack has said lately, with one account for each. It
// leaves out those who are known not to be in the channel.
func (o *Outbox) knownMembers(channel string, people []identity.Person) (members, unknown []identity.Account) {
	for _, person := range people {
		var mayBe []identity.Account
		i := slices.IndexFunc(person.Accounts, func(account identity.Account) bool {
			isMember, known := o.membership.fresh(channel+"/"+string(account), membershipLife)
			if !known {
				mayBe = append(mayBe, account)
			}
			return isMember
		})
		if i >= 0 {
			members = append(members, person.Accounts[i])
		} else if len(mayBe) > 0 && !isDirect(channel) {
			unknown = append(unknown, mayBe[0])
		}
	}
	return members, unknown
}

// chooseMentions calls nothing. It reports whether the mentions are known to reach enough deciders.
func (o *Outbox) chooseMentions(r approvals.Request, channel string) (mentions []identity.Account, enough bool) {
	members, unknown := o.knownMembers(channel, inTurn(r))
	mentions = slices.Concat(members, unknown)
	return mentions[:min(len(mentions), render.MaxMentions)], areEnough(r, min(len(members), render.MaxMentions))
}

// inTurn starts the deciders at another one for each request, so that where there are more
// than can be told, it is not always the same ones.
func inTurn(r approvals.Request) []identity.Person {
	start := int(crc32.ChecksumIEEE([]byte(r.ID))>>1) % max(len(r.Deciders), 1)
	return slices.Concat(r.Deciders[start:], r.Deciders[:start])
}

// areEnough reports whether any count of r's deciders could approve it. With several needs
// only all of them are sure to: the others may all meet the same one.
func areEnough(r approvals.Request, count int) bool {
	return count == len(r.Deciders) || len(r.Needs) == 1 && count >= r.Needs[0].Count
}

// notifyOutsiders sends a card to the deciders whom it did not reach, if it reached too few.
// In a private thread readAudience has seen to that, unless the card had no room to mention all.
func (o *Outbox) notifyOutsiders(ctx context.Context, job *store.Job, j requestJob) error {
	s, err := o.loadCardState(ctx, j)
	if err != nil || s.request.State != approvals.Pending {
		return err
	}
	r, thread := s.request, s.card.Copies[0]
	p, err := o.privacyOf(ctx, thread.At.Channel, privacyLife)
	if err != nil || p != public && len(thread.Mentions) < render.MaxMentions {
		return o.giveUp(ctx, job, "word of a card", j.Thread, err)
	}
	members, unknown := o.knownMembers(thread.At.Channel, r.Deciders)
	if len(unknown) > 0 {
		// There may be hundreds of pages, and a new card in a private channel needs the same method.
		if members, err = o.readMembers(ctx, thread.At.Channel, r.Deciders, forThread); err != nil {
			return o.giveUp(ctx, job, "word of a card", j.Thread, err)
		}
	}
	reached := slices.DeleteFunc(slices.Clone(thread.Mentions), func(a identity.Account) bool { return !slices.Contains(members, a) })
	if areEnough(r, len(reached)) {
		return nil
	}
	others := slices.DeleteFunc(inTurn(r), func(person identity.Person) bool {
		return len(person.Accounts) == 0 || identity.Person{Accounts: reached}.Is(person)
	})
	return o.store.Update(ctx, s.locks, func(tx *store.Tx) error {
		if now, _ := approvals.Get(tx, r.ID); now.State == approvals.Pending {
			c := cardOf(tx, j)
			had := len(c.Copies)
			c.sendTo(others, audience{public: p == public})
			o.postCopies(tx, c, had)
		}
		job.Finish(tx)
		return nil
	})
}
