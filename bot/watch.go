package bot

import (
	"context"
	"errors"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// Why a thread can no longer be written to.
const (
	archived = "the channel was archived"
	removed  = "the bot is no longer in the channel"
	erased   = "its thread was deleted"
)

var openCards = store.Table[openCard]("bot.open_cards")

// An openCard indexes a request on which people may yet act, so that the loss of its
// card is noticed.
type openCard struct {
	Request string `json:"request"`
	Thread  string `json:"thread"`
}

func (o openCard) Key() string      { return o.Request }
func (o openCard) Lock() store.Lock { return approvals.ThreadLock(o.Thread) }

func watch(tx *store.Tx, r approvals.Request) {
	if r.State.Settled() && r.State != approvals.Unknown {
		openCards.Delete(tx, openCard{r.ID, r.Thread})
	} else {
		openCards.Put(tx, openCard{r.ID, r.Thread})
	}
}

// watched returns the open cards, each with at least its thread's copy. One that is
// being posted just now is among them.
func watched(tx *store.Tx) []card {
	var all []card
	for _, open := range openCards.Scan(tx, store.Range{}) {
		c, placed := cards.Get(tx, open.Request)
		if !placed {
			c = card{Request: open.Request, Thread: open.Thread, Copies: []cardCopy{{}}}
		}
		c.Copies[0].At = spotOf(tx, c.Thread)
		all = append(all, c)
	}
	return all
}

func (in *Inbox) tellCard(ctx context.Context, c card, news cardJob) error {
	news.Request, news.Thread = c.Request, c.Thread
	return cardJobs.Submit(ctx, in.store, deliveryLane(c.Thread), news)
}

// tellCards gives news to each open card that has a copy where it happened.
func (in *Inbox) tellCards(ctx context.Context, there func(spot) bool, news cardJob) error {
	all, err := view(ctx, in.store, watched)
	for _, c := range all {
		if err == nil && slices.ContainsFunc(c.Copies, func(cp cardCopy) bool { return there(cp.At) }) {
			err = in.tellCard(ctx, c, news)
		}
	}
	return err
}

// channelClosed does not take a late event's word: the channel may be open again.
func (in *Inbox) channelClosed(channel, why string, late bool) task {
	return task{channel, func(ctx context.Context, _ bool) error {
		if !late {
			return in.tellCards(ctx, func(at spot) bool { return at.Channel == channel }, cardJob{Closed: why})
		}
		all, err := view(ctx, in.store, watched)
		for _, c := range all {
			if c.Copies[0].At.Channel == channel {
				err = errors.Join(err, in.inspectCard(ctx, c))
			}
		}
		return err
	}}
}

func (in *Inbox) postDeleted(from spot, ts string) task {
	// A card in a direct message is the root of its own thread once it has replies.
	there := func(at spot) bool { return at.Channel == from.Channel && (at.Root == from.Root || at.Root == "") }
	return task{from.Channel, func(ctx context.Context, _ bool) error {
		return in.tellCards(ctx, there, cardJob{Deleted: []string{ts}, In: from.Channel})
	}}
}

// redrawLost gives a copy that we lost, and that someone has just used, another try.
// tx must hold the request's locks.
func redrawLost(tx *store.Tx, request string) {
	if c, _ := cards.Get(tx, request); slices.ContainsFunc(c.Copies, func(cp cardCopy) bool { return cp.Lost != "" }) {
		cardJobs.Add(tx, deliveryLane(c.Thread), cardJob{Request: c.Request, Thread: c.Thread})
	}
}

// inspectCards finds out what events would have told us of the open requests, had we
// been there to hear them.
func (in *Inbox) inspectCards(ctx context.Context) error {
	all, err := view(ctx, in.store, watched)
	for _, c := range all {
		err = errors.Join(err, in.inspectVoters(ctx, c.Request), in.inspectCard(ctx, c))
	}
	return err
}

func (in *Inbox) inspectVoters(ctx context.Context, request string) error {
	r, err := view(ctx, in.store, func(tx *store.Tx) approvals.Request {
		r, _ := approvals.Get(tx, request)
		return r
	})
	for _, vote := range r.Votes {
		err = errors.Join(err, in.readProfile(ctx, vote.Account))
	}
	return err
}

func (in *Inbox) inspectCard(ctx context.Context, c card) error {
	cp := c.Copies[0]
	if cp.Lost != "" {
		return nil
	}
	if info, err := in.w.describe(ctx, cp.At.Channel); err == nil && info.IsArchived {
		return in.tellCard(ctx, c, cardJob{Closed: archived})
	} else if err != nil && !permanent(err) {
		return err
	}
	missing, read := slices.Clone(cp.Posts), false
	for m, err := range in.w.messages(ctx, cp.At, "") {
		switch {
		case hasCode(err, "not_in_channel", "channel_not_found"):
			return in.tellCard(ctx, c, cardJob{Closed: removed})
		case hasCode(err, "thread_not_found"):
			return in.tellCard(ctx, c, cardJob{Closed: erased})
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
	return in.tellCard(ctx, c, cardJob{Deleted: missing, In: cp.At.Channel})
}
