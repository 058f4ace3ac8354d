package bot

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// cardsInspected bounds a catch-up, as each card costs two of Slack's rationed calls. An
// older card that went missing unseen can only expire.
const cardsInspected = 500

// inspectCards finds out what events would have told us of the open requests, had we
// been there to hear them.
func (in *Inbox) inspectCards(ctx context.Context) error {
	newest, err := view(ctx, in.store, func(tx *store.Tx) []card {
		return cardsOf(tx, openCards.Scan(tx, store.Range{Reverse: true, Limit: cardsInspected}))
	})
	for _, c := range newest {
		err = errors.Join(err, in.inspectCopy(ctx, c, 0))
	}
	// The threads come first, as there may be many more of these.
	for _, c := range newest {
		for i := 1; i < len(c.Copies); i++ {
			err = errors.Join(err, in.inspectCopy(ctx, c, i))
		}
	}
	return err
}

// inspectVoters has no such bound: a closed account's vote must not count anywhere. It
// comes before history is read, where a typed approval may complete a quorum.
func (in *Inbox) inspectVoters(ctx context.Context) error {
	voters := map[identity.Account]bool{}
	err := openCards.Pages(ctx, in.store, "", func(page []openCard) error {
		return in.store.View(ctx, func(tx *store.Tx) error {
			for _, open := range page {
				r, _ := approvals.Get(tx, open.Request)
				for _, vote := range r.Votes {
					voters[vote.Account] = true
				}
			}
			return nil
		})
	})
	for account := range voters {
		err = errors.Join(err, in.readProfile(ctx, account))
	}
	return err
}

func (in *Inbox) inspectCopy(ctx context.Context, c card, i int) error {
	cp := c.Copies[i]
	if cp.Lost != "" || i > 0 && !cp.posted() {
		return nil
	}
	if cp.Person == "" {
		if info, err := in.w.describe(ctx, cp.At.Channel); err == nil && info.IsArchived {
			return in.tellCopy(ctx, c, i, cardJob{Closed: archived})
		} else if err != nil && !permanent(err) {
			return err
		}
	}
	// A thread always has its root, but a channel may have nothing left.
	missing, read, since := slices.Clone(cp.Posts), i > 0, ""
	if i > 0 {
		since = justBefore(slices.Min(cp.Posts))
	}
	for m, err := range in.w.messages(ctx, cp.At, since) {
		switch {
		case hasCode(err, "not_in_channel", "channel_not_found"):
			return in.tellCopy(ctx, c, i, cardJob{Closed: removed})
		case hasCode(err, "thread_not_found"):
			return in.tellCopy(ctx, c, i, cardJob{Closed: erased})
		case permanent(err):
			return nil
		case err != nil:
			return err
		}
		missing, read = slices.DeleteFunc(missing, func(ts string) bool { return ts == m.TS }), true
	}
	if !read || !cp.posted() || len(missing) == 0 {
		return nil
	}
	return in.tellCopy(ctx, c, i, cardJob{Deleted: missing, In: cp.At.Channel})
}

// justBefore returns a timestamp from which history includes ts.
func justBefore(ts string) string {
	whole, _, _ := strings.Cut(ts, ".")
	seconds, _ := strconv.ParseInt(whole, 10, 64) // at worst, all of history is read
	return strconv.FormatInt(max(seconds-1, 0), 10) + ".000000"
}
