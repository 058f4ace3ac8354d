package bot

import (
	"context"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// A plan reports progress every few seconds for as long as it runs, and Slack allows the whole
// workspace 50 edits a minute. So each redraw that would only change the counts waits longer than the last.
var progressWaits = []time.Duration{0, 5 * time.Second, 20 * time.Second, time.Minute, 2 * time.Minute}

var progressJobs = store.Queue[requestJob]("bot.progress")

// progress is how far a card has got with that.
type progress struct {
	// Stage is a digest of all but the counts. When it changes, the card is redrawn at once.
	Stage   string `json:"stage"`
	Redraws int    `json:"redraws,omitzero"`
	// Due is when the last redraw was or will be.
	Due time.Time `json:"due,omitzero"`
}

func stageOf(r approvals.Request) string {
	return digestOf(fmt.Append(nil, r.State, r.Held, r.Queued, r.Scheduled, r.RunsAt.Unix(), r.Reason, r.Needs, r.Offer, r.FollowUp, r.Undone))
}

// redrawAll brings every copy up to date. There is no record before the first drawing.
func redrawAll(tx *store.Tx, j requestJob) {
	c, _ := cards.Get(tx, j.Request)
	c.requestJob = j
	for i := range max(1, len(c.Copies)) {
		redraw(tx, c, i)
	}
}

// redrawPlan is redrawAll, now or in a while. tx must hold the thread's lock.
func redrawPlan(tx *store.Tx, r approvals.Request, event approvals.Event) {
	c, stage := cardOf(tx, requestJob{r.ID, r.Thread}), stageOf(r)
	switch p := &c.Progress; {
	case event != approvals.OnProgress || stage != p.Stage:
		p.Stage = stage
		redrawAll(tx, c.requestJob)
	case p.Due.After(tx.Now()): // that redraw will show this too
		return
	default:
		p.Due = tx.Now().Add(progressWaits[min(p.Redraws, len(progressWaits)-1)])
		p.Redraws++
		progressJobs.At(tx, p.Due, c.requestJob)
	}
	cards.Put(tx, c)
}

func (o *Outbox) showProgress(ctx context.Context, job *store.Job, j requestJob) error {
	return o.store.Update(ctx, []store.Lock{approvals.ThreadLock(j.Thread)}, func(tx *store.Tx) error {
		if _, found := cards.Get(tx, j.Request); found { // or else it has been forgotten
			redrawAll(tx, j)
		}
		job.Finish(tx)
		return nil
	})
}
