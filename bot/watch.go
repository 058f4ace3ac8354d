package bot

import (
	"cmp"
	"context"
	"errors"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// Why a copy's place can no longer be written to.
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
	if r.State.Settled() && r.State != approvals.Unknown && !r.Grant.Live() {
		openCards.Delete(tx, openCard{r.ID, r.Thread})
	} else {
		openCards.Put(tx, openCard{r.ID, r.Thread})
	}
}

// eachOpenCard calls fn for every open card, newest first and a page in memory at a time.
// One that is being posted just now is among them. It goes on past a failure.
func (in *Inbox) eachOpenCard(ctx context.Context, fn func(card) error) (failure error) {
	err := openCards.Pages(ctx, in.store, "", func(page []openCard) error {
		found, err := view(ctx, in.store, func(tx *store.Tx) []card { return cardsOf(tx, page) })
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

func (in *Inbox) tellCopy(ctx context.Context, c card, i int, news cardJob) error {
	news.requestJob, news.Copy = c.requestJob, i
	return cardJobs.Submit(ctx, in.store, copyLane(c.requestJob, i), news)
}

// eachCopy calls fn for those copies of open cards that are where something happened.
func (in *Inbox) eachCopy(ctx context.Context, there func(spot) bool, fn func(c card, i int) error) error {
	return in.eachOpenCard(ctx, func(c card) (err error) {
		for i, cp := range c.Copies {
			if there(cp.At) {
				err = errors.Join(err, fn(c, i))
			}
		}
		return err
	})
}

// channelClosed does not take a late event's word: the channel may be open again.
func (in *Inbox) channelClosed(channel, why string, late bool) task {
	return task{channel, func(ctx context.Context, _ bool) error {
		return in.eachCopy(ctx, func(at spot) bool { return at.Channel == channel && channel != "" }, func(c card, i int) error {
			if late {
				return in.inspectCopy(ctx, c, i)
			}
			return in.tellCopy(ctx, c, i, cardJob{Closed: why})
		})
	}}
}

func (in *Inbox) postDeleted(from spot, ts string) task {
	// A copy at top level is the root of its own thread once it has replies.
	there := func(at spot) bool { return at.Channel == from.Channel && (at.Root == from.Root || at.Root == "") }
	return task{from.Channel, func(ctx context.Context, _ bool) error {
		return in.eachCopy(ctx, there, func(c card, i int) error {
			return in.tellCopy(ctx, c, i, cardJob{Deleted: []string{ts}, In: from.Channel})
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
