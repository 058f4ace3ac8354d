package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// settleWait spares a card its "approved" drawing when the write is quick.
const settleWait = 300 * time.Millisecond

var (
	cardJobs = store.Queue[cardJob]("bot.card")
	cards    = store.Table[card]("bot.cards")
)

// A cardJob brings a request's card up to date, whatever has happened since.
type cardJob struct {
	Request string `json:"request"`
	Thread  string `json:"thread"`
	// Deleted is a message that someone has deleted from the thread.
	Deleted string `json:"deleted,omitempty"`
	// Repair distrusts our record of what Slack shows.
	Repair bool `json:"repair,omitzero"`
}

// A card is where a request is shown. Only its thread's delivery lane changes it.
type card struct {
	Request string     `json:"request"`
	Thread  string     `json:"thread"`
	Copies  []cardCopy `json:"copies"` // the thread's, then any in direct messages
}

func (c card) Key() string      { return c.Request }
func (c card) Lock() store.Lock { return approvals.ThreadLock(c.Thread) }

type cardCopy struct {
	At spot `json:"at"`
	// Posts are the long values and then the card. One not yet posted is empty.
	Posts    []string `json:"posts"`
	Reposts  int      `json:"reposts,omitzero"`
	Revision int      `json:"revision"`
	Lost     string   `json:"lost,omitempty"` // why it cannot be shown
}

func (o *Outbox) deliverCard(ctx context.Context, job *store.Job, j cardJob) error {
	err := o.syncCard(ctx, job, j)
	if errors.Is(err, store.ErrSuperseded) || errors.Is(context.Cause(ctx), store.ErrSuperseded) {
		// We were paused, and may just have drawn an old state over a newer one. The
		// job's own context can no longer commit.
		repair := cardJob{Request: j.Request, Thread: j.Thread, Repair: true}
		return errors.Join(err, cardJobs.Submit(context.Background(), o.store, deliveryLane(j.Thread), repair))
	}
	return err
}

func (o *Outbox) syncCard(ctx context.Context, job *store.Job, j cardJob) error {
	brief, cancel := context.WithTimeout(ctx, settleWait)
	// The request is read again below, however the wait ends.
	_, _ = o.approvals.Await(brief, j.Request, func(r approvals.Request) bool { return r.State != approvals.Approved })
	cancel()

	var (
		r      approvals.Request
		c      card
		locks  []store.Lock
		thread spot
	)
	err := o.store.View(ctx, func(tx *store.Tx) error {
		r, _ = approvals.Get(tx, j.Request)
		locks, _ = approvals.Locks(tx, j.Request)
		thread = spotOf(tx, j.Thread)
		c, _ = cards.Get(tx, j.Request)
		return nil
	})
	if err != nil {
		return err
	}
	if c.Copies == nil {
		c = card{Request: r.ID, Thread: r.Thread}
		if c.Copies, err = o.place(ctx, r, thread); hopeless(ctx, job, err) {
			c.Copies = []cardCopy{{}}
		} else if err != nil {
			return err
		}
	}
	c.Copies[0].At = thread // its channel may have a new ID
	c.Copies[0].forget(j.Deleted)

	shown, unstated := false, false
	for i := range c.Copies {
		cp := &c.Copies[i]
		if cp.Lost == "" {
			if err := cp.draw(ctx, &courier{w: o.w, job: job, to: cp.At}, r, j.Repair); hopeless(ctx, job, err) {
				o.w.log.Error("cannot show a card", "request", r.ID, "channel", cp.At.Channel, "error", err)
				cp.Lost, unstated = fmt.Sprintf("%.100s", err), unstated || i == 0
			} else if err != nil {
				return err
			}
		}
		shown = shown || cp.Lost == ""
	}
	return o.store.Update(ctx, locks, func(tx *store.Tx) error {
		cards.Put(tx, c)
		if shown {
			o.approvals.MarkDelivered(tx, r.ID)
		} else {
			o.approvals.MarkUndeliverable(tx, r.ID, "Slack would not show its card ("+c.Copies[0].Lost+").")
		}
		if unstated && r.State.Settled() && !needsNotice(r) {
			o.announce(tx, r)
		}
		job.Finish(tx)
		return nil
	})
}

// forget makes the next drawing post a message again.
func (cp *cardCopy) forget(ts string) {
	if i := slices.Index(cp.Posts, ts); i >= 0 && ts != "" {
		cp.Posts[i] = ""
		cp.Reposts++
	}
}

func (cp *cardCopy) postID(r approvals.Request, part int) string {
	return fmt.Sprintf("%s.%d.%d", r.ID, part, cp.Reposts)
}

// draw posts what is missing, long values first, and redraws the card if it is behind.
func (cp *cardCopy) draw(ctx context.Context, c *courier, r approvals.Request, repair bool) error {
	if cp.Revision == r.Revision && !slices.Contains(cp.Posts, "") && !repair {
		return nil
	}
	parts := append(render.Ahead(r), render.Card(r))
	if len(cp.Posts) != len(parts) {
		cp.Posts = make([]string, len(parts))
	}
	last := len(parts) - 1
	// A card found from an earlier attempt is as first drawn, or of any later revision.
	behind := cp.Posts[last] != "" || c.job.Rerun() && r.Revision > 1
	for i, part := range parts {
		if cp.Posts[i] == "" {
			var err error
			if cp.Posts[i], err = c.post(ctx, cp.postID(r, i), part); err != nil {
				return err
			}
		}
	}
	if behind {
		err := c.update(ctx, cp.Posts[last], parts[last])
		if hasCode(err, "message_not_found", "cant_update_message", "edit_window_closed") {
			cp.forget(cp.Posts[last])
			cp.Posts[last], err = c.post(ctx, cp.postID(r, last), parts[last])
		}
		if err != nil {
			return err
		}
	}
	cp.Revision = r.Revision
	if repair {
		return cp.redrawDoubles(ctx, c, cp.postID(r, last), parts[last])
	}
	return nil
}

// redrawDoubles updates cards that a paused replica posted after its successor had.
func (cp *cardCopy) redrawDoubles(ctx context.Context, c *courier, id string, current render.Message) error {
	found, err := c.find(ctx, id)
	for _, ts := range found {
		if err == nil && !slices.Contains(cp.Posts, ts) {
			err = c.update(ctx, ts, current)
		}
	}
	return err
}
