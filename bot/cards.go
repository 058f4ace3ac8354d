package bot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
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
	// Deleted are messages that someone has deleted from the channel In.
	Deleted []string `json:"deleted,omitempty"`
	In      string   `json:"in,omitempty"`
	// Closed says why the thread can no longer be written to.
	Closed string `json:"closed,omitempty"`
	// Repair distrusts our record of what Slack shows.
	Repair bool `json:"repair,omitzero"`
}

// A card is where a request is shown. Only its thread's delivery lane changes it.
type card struct {
	Request string     `json:"request"`
	Thread  string     `json:"thread"`
	Copies  []cardCopy `json:"copies"` // the thread's, then any in direct messages
	// Secluded is set if the thread is known to be hidden from every decider.
	Secluded bool `json:"secluded,omitzero"`
	// Announced is the revision whose outcome went by notice, for want of the thread's copy.
	Announced int `json:"announced,omitzero"`
}

func (c card) Key() string      { return c.Request }
func (c card) Lock() store.Lock { return approvals.ThreadLock(c.Thread) }

// obstacle says why no decider can see the card, or "" if one may.
func (c card) obstacle() string {
	switch thread := c.Copies[0]; {
	case slices.ContainsFunc(c.Copies[1:], func(cp cardCopy) bool { return cp.Lost == "" }):
		return ""
	case thread.Lost != "":
		return "Slack would not show its card (" + thread.Lost + ")."
	case c.Secluded:
		return "No decider can see this conversation, and none could be sent a direct message."
	}
	return ""
}

func (o *Outbox) deliverCard(ctx context.Context, job *store.Job, j cardJob) error {
	err := o.syncCard(ctx, job, j)
	stopping := ctx.Err() != nil && !errors.Is(context.Cause(ctx), store.ErrSuperseded)
	if err == nil || stopping || job.Confirm(ctx) == nil {
		return err
	}
	// We may have been paused, and have drawn an old state over a newer one. Nobody
	// else can know, so this outlasts an outage. The job's own context cannot commit.
	repair := cardJob{Request: j.Request, Thread: j.Thread, Repair: true}
	for {
		last := ctx.Err() != nil
		if failed := cardJobs.Submit(context.Background(), o.store, deliveryLane(j.Thread), repair); failed == nil || last {
			return errors.Join(err, failed)
		}
		_ = sleep(ctx, time.Second) // if ctx ends, there is one more try
	}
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
		if c, err = o.place(ctx, r, thread); err != nil && !hopeless(ctx, job, err) {
			return err
		}
	}
	c.Copies[0].At = thread // its channel may have a new ID
	for i := range c.Copies {
		if i == 0 && j.Closed != "" {
			c.Copies[0].Lost = j.Closed
		} else if err := o.syncCopy(ctx, job, j, r, &c.Copies[i]); err != nil {
			return err
		}
	}
	return o.store.Update(ctx, locks, func(tx *store.Tx) error {
		saved := c
		if c.Copies[0].Lost != "" && r.State.Settled() && !needsNotice(r) && c.Announced != r.Revision {
			o.announce(tx, r)
			saved.Announced = r.Revision
		}
		cards.Put(tx, saved)
		if why := c.obstacle(); why == "" {
			o.approvals.MarkDelivered(tx, r.ID)
		} else {
			o.approvals.MarkUndeliverable(tx, r.ID, why)
		}
		job.Finish(tx)
		return nil
	})
}

// syncCopy draws one copy or marks it lost. An error means that it is worth trying again.
func (o *Outbox) syncCopy(ctx context.Context, job *store.Job, j cardJob, r approvals.Request, cp *cardCopy) error {
	if cp.At.Channel == j.In {
		cp.forget(j.Deleted...)
	}
	to := &courier{w: o.w, job: job, to: cp.At}
	if cp.Lost != "" {
		// Its channel may be open again. If not, that must hold up no other copy.
		if cp.posted() && cp.Revision != r.Revision && cp.draw(ctx, to, r, false) == nil {
			cp.Lost = ""
		}
		return nil
	}
	err := cp.draw(ctx, to, r, j.Repair)
	if !hopeless(ctx, job, err) {
		return err
	}
	o.w.log.Error("cannot show a card", "session", r.Session, "request", r.ID, "channel", cp.At.Channel, "error", err)
	cp.Lost = cmp.Or(errorCode(err), "Slack did not answer")
	return nil
}
