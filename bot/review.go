package bot

import (
	"context"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

var reviewJobs = store.Queue[reviewJob]("bot.review")

// A reviewJob puts a card at the foot of one person's direct messages. It is a copy like
// any other, so it is whole, has every button and stays in step.
type reviewJob struct {
	ID      string           `json:"id"`
	Request string           `json:"request"`
	Account identity.Account `json:"account"`
}

// review returns what to tell the person. tx must hold the request's locks.
func (in *Inbox) review(tx *store.Tx, account identity.Account, ref string) string {
	r, found := in.cfg.Approvals.Show(tx, account, ref)
	if !found {
		return in.whyUnseen(tx, account)
	}
	reviewJobs.Add(tx, deliveryLane(r.Thread), reviewJob{in.store.NewID(), r.ID, account})
	return "The whole of request " + r.ID + " is on its way to your direct messages, under this app's Messages tab."
}

func (in *Inbox) deliverReview(ctx context.Context, job *store.Job, j reviewJob) error {
	err := in.placeCopy(ctx, job, j)
	if hopeless(ctx, job, err) {
		in.w.log.Error("cannot send a card to someone who asked for it", "request", j.Request, "error", err)
		return nil
	}
	return err
}

func (in *Inbox) placeCopy(ctx context.Context, job *store.Job, j reviewJob) error {
	var r approvals.Request
	c, err := view(ctx, in.store, func(tx *store.Tx) card {
		r, _ = approvals.Get(tx, j.Request)
		c, _ := cards.Get(tx, j.Request)
		return c
	})
	if err != nil {
		return err
	}
	at, err := in.w.direct(ctx, j.Account)
	if err != nil {
		return err
	}
	to := &courier{w: in.w, job: job, to: at}
	if len(c.Copies) == 0 { // a rule allowed it, so it never had a card
		return to.postAll(ctx, j.ID, render.Snapshot(r))
	}
	i := slices.IndexFunc(c.Copies, func(cp cardCopy) bool { return cp.At == at })
	if i < 0 {
		c.Copies = append(c.Copies, cardCopy{At: at})
	} else {
		if old := c.Copies[i]; old.posted() {
			moved := render.Notice("The card of request " + r.ID + " has moved further down.")[0]
			if err := to.update(ctx, old.Posts[len(old.Posts)-1], moved, tagged(moved, r.ID+".moved")); err != nil && !permanent(err) {
				return err
			}
		}
		c.Copies[i] = cardCopy{At: at, Reposts: c.Copies[i].Reposts + 1}
	}
	return in.store.Update(ctx, []store.Lock{c.Lock()}, func(tx *store.Tx) error {
		cards.Put(tx, c)
		cardJobs.Add(tx, deliveryLane(c.Thread), cardJob{Request: c.Request, Thread: c.Thread})
		job.Finish(tx)
		return nil
	})
}
