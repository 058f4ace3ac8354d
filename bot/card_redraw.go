package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// redrawsWaiting is how many redraws of each priority wait in memory. The rest wait in the store.
const redrawsWaiting = 32

// redrawQueues hold the redraws that wait for their turn at Slack's allowance for edits. They
// wait outside the copy's lane and outside the workers for cards, so they hold up nothing else.
// Each priority has its own workers for the same reason.
var redrawQueues = map[priority]store.Queue[cardJob]{
	forPressedCard: "bot.redraw_pressed",
	forThread:      "bot.redraw_thread",
	forOtherCopy:   "bot.redraw_copy",
}

func (c card) priorityOf(i int) priority {
	switch {
	case slices.Contains(c.Pressed, i):
		return forPressedCard
	case i == 0:
		return forThread
	}
	return forOtherCopy
}

func redrawLane(j requestJob, i int, p priority) store.Lane {
	return store.Lane{Lock: approvals.ThreadLock(j.Thread), Name: fmt.Sprintf("%s/%s/%d", redrawQueues[p], j.Request, i)}
}

// redraw brings a copy up to date. One that nobody is known to be looking at goes straight
// to its queue, where changes merge.
func redraw(tx *store.Tx, c card, i int) {
	j := cardJob{requestJob: c.requestJob, Copy: i}
	if c.priorityOf(i) == forOtherCopy && c.Copies[i].visible() {
		queueRedraw(tx, j, forOtherCopy)
	} else {
		cardJobs.Add(tx, copyLane(c.requestJob, i), j)
	}
}

// queueRedraw has j wait for its turn. A redraw that is waiting already will do for both,
// since the request is read after the wait.
func queueRedraw(tx *store.Tx, j cardJob, p priority) {
	if lane := redrawLane(j.requestJob, j.Copy, p); j.Repair || lane.Idle(tx) {
		redrawQueues[p].Add(tx, lane, cardJob{requestJob: j.requestJob, Copy: j.Copy, Repair: j.Repair, PutOffs: j.PutOffs})
	}
}

// awaitRedraw waits for a turn at priority p, and hands it to a job in the copy's lane.
func (o *Outbox) awaitRedraw(ctx context.Context, job *store.Job, j cardJob, p priority) error {
	o.awaitOutcome(ctx, j.Request)
	needed, err := view(ctx, o.store, j.isNeeded)
	if needed {
		err = o.w.allowances.wait(ctx, limit{name: updateMethod, priority: p})
	}
	if err != nil {
		return err
	}
	j.Granted = needed
	return o.store.Update(ctx, []store.Lock{approvals.ThreadLock(j.Thread)}, func(tx *store.Tx) error {
		if j.isNeeded(tx) { // asked under the lock, so no change that merged with this job is missed
			cardJobs.Add(tx, copyLane(j.requestJob, j.Copy), j)
		}
		job.Finish(tx)
		return nil
	})
}

func (j cardJob) isNeeded(tx *store.Tx) bool {
	r, _ := approvals.Get(tx, j.Request)
	c, found := cards.Get(tx, j.Request)
	return found && (j.Repair || c.Copies[j.Copy].Revision != r.Revision)
}

// notePress puts the copy in which a button was pressed ahead of other redraws, from now on.
// tx must hold the request's locks.
func notePress(tx *store.Tx, request string, at location) {
	c, found := cards.Get(tx, request)
	if !found {
		return
	}
	c = c.located(tx)
	i := slices.IndexFunc(c.Copies, func(cp cardCopy) bool {
		return cp.At == at || cp.At.Channel == at.Channel && cp.At.Root == "" // at top level, it may have become a root
	})
	if i >= 0 && !slices.Contains(c.Pressed, i) {
		c.Pressed = append(c.Pressed, i)
		cards.Put(tx, c)
	}
}

// redrawAfterRefusal follows a press that changed nothing. The pressed copy may have offered
// a button only because it is behind, and a copy that we lost may be back.
// tx must hold the request's locks.
func redrawAfterRefusal(tx *store.Tx, request string) {
	r, _ := approvals.Get(tx, request)
	c, _ := cards.Get(tx, request)
	for i, cp := range c.Copies {
		if cp.Lost != "" || cp.Revision != r.Revision && slices.Contains(c.Pressed, i) {
			redraw(tx, c, i)
		}
	}
}

// isIdle reports whether no job is left for any of the card's copies.
func (c card) isIdle(tx *store.Tx) bool {
	for i := range c.Copies {
		if !copyLane(c.requestJob, i).Idle(tx) {
			return false
		}
		for p := range redrawQueues {
			if !redrawLane(c.requestJob, i, p).Idle(tx) {
				return false
			}
		}
	}
	return true
}
