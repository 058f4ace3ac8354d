package bot

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/countersign-dev/countersign/store"
)

// Why a copy's place can no longer be written to.
const (
	channelArchived = "the channel was archived"
	botRemoved      = "the bot is no longer in the channel"
	threadDeleted   = "its thread was deleted"
)

// A cardWatcher notices when an open card is deleted or its channel is closed.
type cardWatcher struct {
	w     *Workspace
	store *store.Store
}

func (cw *cardWatcher) queueCopyUpdate(ctx context.Context, c card, i int, news cardJob) error {
	news.requestJob, news.Copy = c.requestJob, i
	return cardJobs.Submit(ctx, cw.store, copyLane(c.requestJob, i), news)
}

// eachCopy calls fn for those copies of these requests' open cards that are where something
// happened. One that is being posted just now is among them. It goes on past a failure.
func (cw *cardWatcher) eachCopy(ctx context.Context, requests []string, there func(location) bool, fn func(c card, i int) error) (failure error) {
	for _, request := range requests {
		c, err := cw.readOpenCard(ctx, request)
		for i, cp := range c.Copies {
			if there(cp.At) {
				err = errors.Join(err, fn(c, i))
			}
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

// readOpenCard returns a card with no copies if the request has no open one.
func (cw *cardWatcher) readOpenCard(ctx context.Context, request string) (card, error) {
	return view(ctx, cw.store, func(tx *store.Tx) card {
		if open, found := openCards.Get(tx, request); found {
			return cardOf(tx, open.requestJob)
		}
		return card{}
	})
}

// channelClosed does not take a late event's word: the channel may be open again.
func (cw *cardWatcher) channelClosed(channel, why string, late bool) task {
	return task{channel: channel, run: func(ctx context.Context, _ bool) error {
		if err := completeChannelIndex(ctx, cw.store); err != nil {
			return err
		}
		requests, err := view(ctx, cw.store, func(tx *store.Tx) (requests []string) {
			for _, c := range channelCards.Scan(tx, store.Range{Prefix: channel + "/", Reverse: true}) {
				requests = append(requests, c.Request)
			}
			return requests
		})
		if err != nil {
			return err
		}
		return cw.eachCopy(ctx, requests, func(at location) bool { return at.Channel == channel && channel != "" }, func(c card, i int) error {
			if late {
				return cw.checkCopy(ctx, c, i)
			}
			return cw.queueCopyUpdate(ctx, c, i, cardJob{Closed: why})
		})
	}}
}

var requestID = regexp.MustCompile(`[0-9A-HJKMNP-TV-Z]{26}`)

// postDeleted needs no index: each message of a copy names its request in its text and its tag,
// and always has. An ID that a message only mentions costs a job that finds nothing missing.
func (cw *cardWatcher) postDeleted(from location, ts string, was message) task {
	requests := requestID.FindAllString(was.Text+" "+string(was.Metadata), -1)
	slices.Sort(requests)
	requests = slices.Compact(requests)
	// A copy at top level is the root of its own thread once it has replies.
	there := func(at location) bool { return at.Channel == from.Channel && (at.Root == from.Root || at.Root == "") }
	return task{channel: from.Channel, run: func(ctx context.Context, _ bool) error {
		return cw.eachCopy(ctx, requests, there, func(c card, i int) error {
			return cw.queueCopyUpdate(ctx, c, i, cardJob{Deleted: []string{ts}, In: from.Channel})
		})
	}}
}

// checkCard finds out what events would have told us of a card's copy in its thread, or of
// its other copies, had we been there to hear them.
func (cw *cardWatcher) checkCard(ctx context.Context, request string, others bool) error {
	c, err := cw.readOpenCard(ctx, request)
	for i := range c.Copies {
		if others == (i > 0) {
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
		// A new card may need the same method, and there can be hundreds of these checks.
		if info, err := cw.w.channelInfo(ctx, cp.At.Channel, forThread); err == nil && info.IsArchived {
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
	for m, err := range cw.w.messages(ctx, cp.At, since, forThread) {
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
