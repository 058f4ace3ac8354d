package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// settleWait spares a card its "approved" drawing when the write is quick.
const settleWait = 300 * time.Millisecond

// A redraw that Slack keeps refusing is tried once a minute, for seven hours.
const (
	redrawPause = time.Minute
	maxPutOffs  = 7 * 60
)

var errRedrawPutOff = errors.New("the redraw is put off")

var (
	cardJobs = store.Queue[cardJob]("bot.card")
	// copyJobs post a card outside its thread. They can be many, so they have workers of their own.
	copyJobs = store.Queue[cardJob]("bot.copy")
)

// A cardJob brings one copy of a request's card up to date, whatever has happened since.
type cardJob struct {
	requestJob
	Copy int `json:"copy,omitzero"`
	// Deleted are messages that someone has deleted from the channel In.
	Deleted []string `json:"deleted,omitempty"`
	In      string   `json:"in,omitempty"`
	// Closed says why the copy's place can no longer be written to.
	Closed string `json:"closed,omitempty"`
	// Repair distrusts our record of what Slack shows.
	Repair bool `json:"repair,omitzero"`
	// Repost posts the copy afresh, below whatever has come since.
	Repost bool `json:"resurface,omitzero"`
	// PutOffs counts how often the redraw has left its lane, so as not to hold up the thread.
	PutOffs int `json:"put_offs,omitzero"`
	// Waiting is set while it is outside the lane.
	Waiting bool `json:"waiting,omitzero"`
	// Granted is set if the redraw has waited for its turn at Slack's allowance.
	Granted bool `json:"granted,omitzero"`
}

// A cardState is a request and its card at one moment.
type cardState struct {
	request approvals.Request
	card    card
	locks   []store.Lock
}

func (o *Outbox) loadCardState(ctx context.Context, j requestJob) (cardState, error) {
	return view(ctx, o.store, func(tx *store.Tx) cardState {
		r, _ := approvals.Get(tx, j.Request)
		locks, _ := approvals.Locks(tx, j.Request)
		return cardState{r, cardOf(tx, j), locks}
	})
}

func (o *Outbox) deliverCard(ctx context.Context, job *store.Job, j cardJob) error {
	if j.Waiting {
		j.Waiting = false
		return cardJobs.Submit(ctx, o.store, copyLane(j.requestJob, j.Copy), j)
	}
	err := o.syncCard(ctx, job, j)
	stopping := ctx.Err() != nil && !errors.Is(context.Cause(ctx), store.ErrSuperseded)
	if err == nil || stopping || job.Confirm(ctx) == nil {
		return err
	}
	// We may have been paused, and have drawn an old state over a newer one. Nobody
	// else can know, so this outlasts an outage. The job's own context cannot commit.
	repair := cardJob{requestJob: j.requestJob, Copy: j.Copy, Repair: true}
	for {
		last := ctx.Err() != nil
		if failed := cardJobs.Submit(context.Background(), o.store, copyLane(j.requestJob, j.Copy), repair); failed == nil || last {
			return errors.Join(err, failed)
		}
		_ = sleep(ctx, time.Second) // if ctx ends, there is one more try
	}
}

// awaitOutcome gives a write that is under way a moment to end. The caller reads the request afterwards.
func (o *Outbox) awaitOutcome(ctx context.Context, request string) {
	limited, cancel := context.WithTimeout(ctx, settleWait)
	defer cancel()
	_, _ = o.approvals.Await(limited, request, func(r approvals.Request) bool { return r.State != approvals.Approved || r.Held || r.HandsOver })
}

func (o *Outbox) syncCard(ctx context.Context, job *store.Job, j cardJob) error {
	if !j.Granted {
		o.awaitOutcome(ctx, j.Request)
	}
	s, err := o.loadCardState(ctx, j.requestJob)
	if err != nil || s.request.ID == "" { // it has been forgotten
		return err
	}
	r, cp := s.request, s.card.Copies[j.Copy]
	// Most requests go nowhere but to their thread, and are spared a job to find that out.
	placing := s.card.Unplaced && !goesBeyondThread(r)
	if placing && r.State == approvals.Pending {
		if err := o.placeIfHidden(ctx, s); err != nil && !shouldGiveUp(ctx, job, err) {
			return err
		}
	}
	reachedEnough := true
	if j.Copy == 0 && len(cp.Posts) == 0 && cp.Reposts == 0 && cp.Lost == "" && mentionsDeciders(r) {
		cp.Mentions, reachedEnough = o.chooseMentions(r, cp.At.Channel)
	}
	err = o.syncCopy(ctx, job, j, s, &cp)
	putOff, noTurn := errors.Is(err, errRedrawPutOff), errors.Is(err, errRateLimited)
	if err != nil && !putOff && !noTurn {
		return err
	}
	return o.store.Update(ctx, s.locks, func(tx *store.Tx) error {
		if putOff && j.PutOffs < maxPutOffs {
			cardJobs.At(tx, tx.Now().Add(redrawPause), cardJob{requestJob: j.requestJob, Copy: j.Copy, Repair: j.Repair, PutOffs: j.PutOffs + 1, Waiting: true})
		}
		if !reachedEnough && cp.visible() {
			notifyJobs.At(tx, tx.Now(), j.requestJob)
		}
		c := cardOf(tx, j.requestJob)
		if noTurn {
			queueRedraw(tx, j, c.priorityOf(j.Copy))
		} else if j.Copy == 0 && r.State.Settled() && !needsNotice(r) && c.Announced == 0 {
			if c.Announced = r.Revision; cp.Lost != "" || cp.Revision != r.Revision {
				o.announceOutcome(tx, r)
			}
		}
		if newlyLost := cp.Lost != "" && c.Copies[j.Copy].Lost == ""; newlyLost && j.Copy > 0 && cp.Person == "" && r.State == approvals.Pending {
			o.notify(tx, r.Thread, fmt.Sprintf("Request %s cannot be shown in the channel %s, where its rule sends it too (%s).", r.ID, cp.At.Channel, cp.Lost))
		}
		c.Copies[j.Copy], c.Unplaced = cp, c.Unplaced && !placing
		o.save(tx, c)
		job.Finish(tx)
		return nil
	})
}

// placeIfHidden sends a card on to deciders who cannot see its thread.
func (o *Outbox) placeIfHidden(ctx context.Context, s cardState) error {
	a, err := o.readAudience(ctx, s, privacyLife)
	if err != nil || len(a.outside) == 0 {
		return err
	}
	return o.store.Update(ctx, s.locks, func(tx *store.Tx) error {
		o.place(tx, placeJob{requestJob: s.card.requestJob}, a)
		return nil
	})
}

// syncCopy draws one copy or marks it lost. An error means that it is worth trying again.
func (o *Outbox) syncCopy(ctx context.Context, job *store.Job, j cardJob, s cardState, cp *cardCopy) error {
	if cp.At.Channel == j.In {
		cp.forget(j.Deleted...)
	}
	if reads, err := o.reads(ctx, cp.Account, s.request); err != nil {
		return err
	} else if cp.Account != "" && !reads {
		return cp.withhold(ctx, &poster{w: o.w, job: job, to: cp.At}, s.request)
	}
	r, edit := s.request, editNow(s.card.priorityOf(j.Copy))
	edit.granted = j.Granted
	if j.Repost {
		if err := cp.prepareRepost(ctx, &poster{w: o.w, job: job, to: cp.At}, r); err != nil && !shouldGiveUp(ctx, job, err) {
			return err
		}
	}
	draw := func(repair bool) error {
		if cp.Revision == r.Revision && cp.posted() && !repair {
			return nil
		}
		parts := cp.parts(o.w, s, signInLink(o.approvals, r))
		// A pending card says nothing new about its data, so its redraw does not check the members again.
		if j.Copy == 0 && hasOutcome(r) { // someone may have joined since the card was posted
			if fit, err := o.onlyReadersIn(ctx, cp.At.Channel, r); err != nil {
				return err
			} else if !fit {
				parts = withoutDetails(parts, r)
			}
		}
		return cp.draw(ctx, &poster{w: o.w, job: job, to: cp.At, priority: forNewCard}, edit, r, parts, repair)
	}
	switch {
	case j.Closed != "":
		cp.Lost = j.Closed
		return nil
	case cp.Lost != "":
		// Its channel may be open again. If not, that must not hold up its lane.
		if !cp.posted() || cp.Revision == r.Revision {
			return nil
		}
		if err := draw(false); err == nil {
			cp.Lost = ""
		} else if errors.Is(err, errRateLimited) {
			return err
		}
		return nil
	}
	var err error
	if cp.At.Channel == "" {
		err = o.address(ctx, j, cp)
	}
	if err == nil {
		err = draw(j.Repair)
	}
	if channelGone(err) && cp.Account != "" && cp.At.Channel != "" && first(cp.Posts) == "" {
		if err = o.address(ctx, j, cp); err == nil {
			err = draw(j.Repair)
		}
	}
	if errors.Is(err, errRateLimited) {
		return err
	}
	if cp.posted() && (keepsRefusing(job, err) || j.PutOffs > 0 && err != nil && !permanent(err) && ctx.Err() == nil) {
		o.w.log.Warn("cannot redraw a card just now, so it is tried again later", "request", r.ID, "channel", cp.At.Channel, "error", err)
		return errRedrawPutOff
	}
	if !shouldGiveUp(ctx, job, err) {
		return err
	}
	if cp.posted() && !channelGone(err) {
		// Its buttons still work, and every press is checked against the stored request.
		o.w.log.Error("cannot redraw a card, so it stays as it was", "request", r.ID, "channel", cp.At.Channel, "error", err)
		return nil
	}
	o.w.log.Error("cannot show a card", "session", r.Session, "request", r.ID, "channel", cp.At.Channel, "person", cp.Person, "error", err)
	cp.Lost = cmp.Or(errorCode(err), "Slack did not answer")
	return nil
}

// address finds the direct messages that a copy is for, in place of any that Slack refused. That
// is saved before anything is posted there, so that a deletion is noticed however soon it comes.
func (o *Outbox) address(ctx context.Context, j cardJob, cp *cardCopy) error {
	at, err := directMessages(ctx, o.w, o.store, cp.Account, cp.At.Channel)
	if err != nil {
		return err
	}
	cp.At = at
	return o.store.Update(ctx, []store.Lock{approvals.ThreadLock(j.Thread)}, func(tx *store.Tx) error {
		c := cardOf(tx, j.requestJob)
		c.Copies[j.Copy].At = cp.At
		cards.Put(tx, c)
		return nil
	})
}
