package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

const (
	// resultsAtOnce is small because each job may hold a file of some megabytes.
	resultsAtOnce = 8
	// resultLife is how long a result is kept while Slack does not take it.
	resultLife = time.Hour
	// uploadAttempts span about half a minute, for which a file may hold up its thread.
	uploadAttempts = 8
)

var resultJobs = store.Queue[resultJob]("bot.result")

// A resultJob is the only place where a result with returns.to is kept.
type resultJob struct {
	requestJob
	// ID tags its messages. A request with an unknown outcome may send its error, and later its result.
	ID     string           `json:"id"`
	Parcel approvals.Parcel `json:"parcel"`
}

// SendResult is [approvals.Config.SendResult].
func (o *Outbox) SendResult(tx *store.Tx, r approvals.Request, parcel *approvals.Parcel) {
	if parcel == nil {
		o.announceNotSent(tx, r)
		return
	}
	lane := deliveryLane(r.Thread)
	if r.ResultDelivery.To == approvals.ToRequester { // trouble with a direct message must not hold up the thread
		lane.Name = "results/" + r.ResultDelivery.Person
	}
	resultJobs.Add(tx, lane, resultJob{requestJob{r.ID, r.Thread}, o.store.NewID(), *parcel})
}

func (o *Outbox) announceNotSent(tx *store.Tx, r approvals.Request) {
	o.notify(tx, r.Thread, fmt.Sprintf("Request %s was applied. %s The server has no copy of the result.", r.ID, r.ResultDelivery))
}

func (o *Outbox) deliverResult(ctx context.Context, job *store.Job, j resultJob) error {
	var r approvals.Request
	var thread location
	restored, err := view(ctx, o.store, func(tx *store.Tx) time.Time {
		r, _ = approvals.Get(tx, j.Request)
		thread = locationOf(tx, j.Thread)
		return store.Restored(tx)
	})
	if err != nil || r.ID == "" {
		return err
	}
	state, note := approvals.ResultNotSent, ""
	switch {
	case job.SetAside():
		note = "The server crashed several times while it tried."
	case restored.After(r.Settled):
		note = "The server was restored from a backup. It may have been sent before that."
	default:
		state, note, err = o.tryResult(ctx, job, j, r, thread)
	}
	if err != nil {
		tooLate := o.store.Now().Sub(r.Settled) > resultLife && ctx.Err() == nil && !errors.Is(err, store.ErrOutdated)
		if !tooLate && !shouldGiveUp(ctx, job, err) {
			return err
		}
		o.w.log.Error("cannot deliver a result", "thread", j.Thread, "request", r.ID, "error", err)
		state, note = approvals.ResultNotSent, "The server tried for an hour."
		if permanent(err) {
			note = "Slack refused it (" + errorCode(err) + ")."
		}
	}
	return o.store.Update(ctx, []store.Lock{approvals.ThreadLock(j.Thread)}, func(tx *store.Tx) error {
		if job.Finish(tx); j.Parcel.Error != "" {
			return nil
		}
		if r := o.approvals.EndDelivery(tx, j.Request, state, note); state == approvals.ResultNotSent {
			o.announceNotSent(tx, r)
		}
		return nil
	})
}

func (o *Outbox) tryResult(ctx context.Context, job *store.Job, j resultJob, r approvals.Request, thread location) (state approvals.DeliveryState, note string, err error) {
	account, refusal, err := o.approvals.CheckRecipient(ctx, r.ID)
	if err != nil || refusal != "" {
		return approvals.ResultNotSent, refusal, err
	}
	send := func(c *poster) (err error) {
		state, note, err = c.postResult(ctx, j, r)
		return err
	}
	if r.ResultDelivery.To == approvals.ToThread {
		err = send(o.threadPoster(job, j.Thread, thread))
	} else {
		err = withDirect(ctx, o.w, o.store, job, account, send)
	}
	return state, note, err
}

// postResult puts the file first, so that no notice names one that is not there.
func (c *poster) postResult(ctx context.Context, j resultJob, r approvals.Request) (state approvals.DeliveryState, note string, err error) {
	p := j.Parcel
	if name := render.ResultFile(r, p); name != "" {
		err = c.upload(ctx, name, p.File)
	}
	if err == nil {
		return approvals.ResultSent, "", c.postAll(ctx, j.ID, render.Result(r, p))
	}
	if channelGone(err) || ctx.Err() != nil || !permanent(err) && c.job.Failures()+1 < uploadAttempts {
		return "", "", err
	}
	c.w.log.Warn("cannot upload a result", "request", r.ID, "error", err)
	note = "Slack did not take its file (" + cmp.Or(errorCode(err), "no answer") + ")."
	if hasCode(err, "missing_scope") {
		note = "The app may not upload files: an admin has to give it the scope files:write."
	}
	if len(p.Rows) == 0 {
		return approvals.ResultNotSent, "It is too large for a message. " + note, nil
	} else if len(p.Rows) < p.Total {
		note = "Only its first rows were sent. " + note
	}
	return approvals.ResultSent, note, c.postAll(ctx, j.ID+".rows", render.ResultWithoutFile(r, p, note))
}
