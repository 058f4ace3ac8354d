package bot

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// Why a copy's place can no longer be written to.
const (
	channelArchived = "the channel was archived"
	botRemoved      = "the bot is no longer in the channel"
	threadDeleted   = "its thread was deleted"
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

func indexOpenCard(tx *store.Tx, r approvals.Request) {
	if r.State.Settled() && r.State != approvals.Unknown && !r.Grant.Live() {
		openCards.Delete(tx, openCard{r.ID, r.Thread})
	} else {
		openCards.Put(tx, openCard{r.ID, r.Thread})
	}
}

// A cardWatcher notices when an open card is deleted or its channel is closed.
type cardWatcher struct {
	w     *Workspace
	store *store.Store
}

// eachOpenCard calls fn for every open card, newest first and a page in memory at a time.
// One that is being posted just now is among them. It goes on past a failure.
func (cw *cardWatcher) eachOpenCard(ctx context.Context, fn func(card) error) (failure error) {
	err := openCards.Pages(ctx, cw.store, "", func(page []openCard) error {
		found, err := view(ctx, cw.store, func(tx *store.Tx) []card { return cardsOf(tx, page) })
		for _, c := range found {
			failure = cmp.Or(failure, fn(c))
		}
		return err
	})
	return errors.Join(err, failure)
}

func cardsOf(tx *store.Tx, open []openCard) (found []card) {
	for _, o := range open {
		found = append(found, cardOf(tx, requestJob(o)))
	}
	return found
}

func (cw *cardWatcher) queueCopyUpdate(ctx context.Context, c card, i int, news cardJob) error {
	news.requestJob, news.Copy = c.requestJob, i
	return cardJobs.Submit(ctx, cw.store, copyLane(c.requestJob, i), news)
}

// eachCopy calls fn for those copies of open cards that are where something happened.
func (cw *cardWatcher) eachCopy(ctx context.Context, there func(location) bool, fn func(c card, i int) error) error {
	return cw.eachOpenCard(ctx, func(c card) (err error) {
		for i, cp := range c.Copies {
			if there(cp.At) {
				err = errors.Join(err, fn(c, i))
			}
		}
		return err
	})
}

// channelClosed does not take a late event's word: the channel may be open again.
func (cw *cardWatcher) channelClosed(channel, why string, late bool) task {
	return task{channel: channel, run: func(ctx context.Context, _ bool) error {
		return cw.eachCopy(ctx, func(at location) bool { return at.Channel == channel && channel != "" }, func(c card, i int) error {
			if late {
				return cw.checkCopy(ctx, c, i)
			}
			return cw.queueCopyUpdate(ctx, c, i, cardJob{Closed: why})
		})
	}}
}

func (cw *cardWatcher) postDeleted(from location, ts string) task {
	// A copy at top level is the root of its own thread once it has replies.
	there := func(at location) bool { return at.Channel == from.Channel && (at.Root == from.Root || at.Root == "") }
	return task{channel: from.Channel, run: func(ctx context.Context, _ bool) error {
		return cw.eachCopy(ctx, there, func(c card, i int) error {
			return cw.queueCopyUpdate(ctx, c, i, cardJob{Deleted: []string{ts}, In: from.Channel})
		})
	}}
}

// redrawLost gives a copy that we lost, and that someone has just used, another try.
// tx must hold the request's locks.
func redrawLost(tx *store.Tx, request string) {
	c, _ := cards.Get(tx, request)
	for i, cp := range c.Copies {
		if cp.Lost != "" {
			redraw(tx, c.requestJob, i)
		}
	}
}

// maxCardsChecked bounds a catch-up, as each card costs two of Slack's rationed calls. An
// older card that went missing unseen can only expire.
const maxCardsChecked = 500

// checkCards finds out what events would have told us of the open requests, had we
// been there to hear them.
func (cw *cardWatcher) checkCards(ctx context.Context) error {
	newest, err := view(ctx, cw.store, func(tx *store.Tx) []card {
		return cardsOf(tx, openCards.Scan(tx, store.Range{Reverse: true, Limit: maxCardsChecked}))
	})
	for _, c := range newest {
		err = errors.Join(err, cw.checkCopy(ctx, c, 0))
	}
	// The threads come first, as there may be many more of these.
	for _, c := range newest {
		for i := 1; i < len(c.Copies); i++ {
			err = errors.Join(err, cw.checkCopy(ctx, c, i))
		}
	}
	return err
}

func (cw *cardWatcher) checkCopy(ctx context.Context, c card, i int) error {
	cp := c.Copies[i]
	if cp.Lost != "" || i > 0 && !cp.posted() {
		return nil
	}
	if cp.Person == "" {
		if info, err := cw.w.channelInfo(ctx, cp.At.Channel); err == nil && info.IsArchived {
			return cw.queueCopyUpdate(ctx, c, i, cardJob{Closed: channelArchived})
		} else if err != nil && !permanent(err) {
			return err
		}
	}
	// A thread always has its root, but a channel may have nothing left.
	missing, read, since := slices.Clone(cp.Posts), i > 0, ""
	if i > 0 {
		since = justBefore(slices.Min(cp.Posts))
	}
	for m, err := range cw.w.messages(ctx, cp.At, since) {
		switch {
		case hasCode(err, "not_in_channel", "channel_not_found"):
			return cw.queueCopyUpdate(ctx, c, i, cardJob{Closed: botRemoved})
		case hasCode(err, "thread_not_found"):
			return cw.queueCopyUpdate(ctx, c, i, cardJob{Closed: threadDeleted})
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
	return cw.queueCopyUpdate(ctx, c, i, cardJob{Deleted: missing, In: cp.At.Channel})
}
