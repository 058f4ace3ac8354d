package bot

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

const (
	// Each kind of delivery has its own workers, so other messages cannot crowd out cards.
	deliveriesAtOnce = 512
	// With the store's back-off, a delivery is tried for about seven hours.
	deliveryAttempts = 100
	// A channel that has vanished may only have a new ID, of which word is on its
	// way. These attempts give that about four seconds.
	renameAttempts = 5
	// An edit that Slack refuses holds up its thread for these attempts, about four seconds.
	editAttempts = 5
)

// OutboxConfig wires an [Outbox].
type OutboxConfig struct {
	Workspace *Workspace
	Store     *store.Store
	Approvals *approvals.Service
	// Files lets the agent read text files that come with a message.
	Files bool
}

// An Outbox posts to Slack. It is the [session.Door].
type Outbox struct {
	w          *Workspace
	store      *store.Store
	approvals  *approvals.Service
	files      bool
	privacy    cache[privacy] // by channel
	membership cache[bool]    // by channel and decider's account
}

// NewOutbox returns an outbox and registers its jobs with the store.
func NewOutbox(cfg OutboxConfig) *Outbox {
	o := &Outbox{w: cfg.Workspace, store: cfg.Store, approvals: cfg.Approvals, files: cfg.Files}
	cardJobs.Handle(o.store, deliveriesAtOnce, o.deliverCard)
	copyJobs.Handle(o.store, deliveriesAtOnce, o.deliverCard)
	for p, queue := range redrawQueues {
		queue.Handle(o.store, redrawsWaiting, func(ctx context.Context, job *store.Job, j cardJob) error { return o.awaitRedraw(ctx, job, j, p) })
	}
	placeJobs.Handle(o.store, deliveriesAtOnce, o.deliverPlaces)
	notifyJobs.Handle(o.store, notificationsAtOnce, o.notifyOutsiders)
	reminderJobs.Handle(o.store, deliveriesAtOnce, o.deliverReminder)
	answerJobs.Handle(o.store, deliveriesAtOnce, o.deliverAnswer)
	noticeJobs.Handle(o.store, deliveriesAtOnce, o.deliverNotice)
	speechJobs.Handle(o.store, deliveriesAtOnce, o.deliverSpeech)
	lateEditJobs.Handle(o.store, deliveriesAtOnce, o.deliverLateEdit)
	privateNoticeJobs.Handle(o.store, deliveriesAtOnce, o.deliverPrivateNotice)
	rootJobs.Handle(o.store, deliveriesAtOnce, o.deliverRoot)
	return o
}

// RequestChanged is the bot's part of [approvals.Config.Changed].
func (o *Outbox) RequestChanged(tx *store.Tx, r approvals.Request, event approvals.Event) {
	openThread(tx, r, event)
	j := requestJob{r.ID, r.Thread}
	// An unknown outcome needs a card's buttons even if nobody had to approve it.
	_, open := openCards.Get(tx, r.ID)
	if r.Gated() || r.State == approvals.Unknown || open {
		c, _ := cards.Get(tx, r.ID)
		c.requestJob = j // there is no record before the first drawing
		for i := range max(1, len(c.Copies)) {
			redraw(tx, c, i)
		}
		if event == approvals.OnProposal {
			tx.Signal(newCardTopic(r.Thread))
		}
		indexOpenCard(tx, r)
		o.tellFollowers(tx, c.Followers, r, event)
	}
	switch {
	case event == approvals.OnProposal && goesBeyondThread(r), event == approvals.OnReminder:
		placeJobs.At(tx, tx.Now(), placeJob{requestJob: j})
	case event == approvals.OnEscalation:
		placeJobs.At(tx, tx.Now(), placeJob{requestJob: j})
		o.notify(tx, r.Thread, "Request "+r.ID+" is still undecided, so it has been escalated: "+strings.Join(r.Escalation.To, " or ")+" may now decide it too.")
	case event == approvals.OnRejudged && len(r.NewDeciders) > 0:
		placeJobs.At(tx, tx.Now(), placeJob{j, r.NewDeciders})
	case event == approvals.OnQuestion:
		o.announceQuestion(tx, r)
	case event == approvals.OnHold && !r.Gated():
		noticeJobs.Add(tx, deliveryLane(r.Thread), noticeJob{ID: o.store.NewID(), Thread: r.Thread, Request: r.ID, Held: true})
	case event == approvals.OnSettled && needsNotice(r):
		o.announceOutcome(tx, r)
	}
}

// needsNotice is true where no card states the outcome of a write in full, and where
// the card's quiet redrawing might leave people believing that it went through.
func needsNotice(r approvals.Request) bool {
	if !r.Gated() {
		// A read goes unremarked, unless it was set aside, used a grant or was held, which gave it a deadline.
		return r.State.Settled() && (r.Writes || r.SetAside || r.Under != "" || !r.Expires.IsZero())
	}
	switch r.State {
	case approvals.Refused, approvals.Stale, approvals.Failed, approvals.Unknown, approvals.Undeliverable:
		return true
	}
	return r.State.Settled() && render.PointsToOutcome(r)
}

func deliveryLane(thread string) store.Lane {
	return store.Lane{Lock: approvals.ThreadLock(thread), Name: "delivery"}
}

func newCardTopic(thread string) string { return "bot/new_card/" + thread }

// threadPoster posts for a job in the thread's lane. Cards go first, but a thread keeps its
// order, so a message that has a new card behind it is as urgent as that card.
func (o *Outbox) threadPoster(job *store.Job, thread string, to location) *poster {
	return &poster{w: o.w, job: job, to: to, holdsUpCard: func(ctx context.Context) error {
		return o.store.Await(ctx, newCardTopic(thread), func(tx *store.Tx) bool {
			return slices.ContainsFunc(approvals.Open(tx, thread), func(r approvals.Request) bool {
				c, _ := cards.Get(tx, r.ID)
				return r.Gated() && !first(c.Copies).posted() && first(c.Copies).Lost == ""
			})
		})
	}}
}

// shouldGiveUp reports whether a delivery that met err should be given up.
func shouldGiveUp(ctx context.Context, job *store.Job, err error) bool {
	if hasCode(err, "channel_not_found") {
		return job.Failures()+1 >= renameAttempts
	}
	exhausted := job.Failures()+1 >= deliveryAttempts && ctx.Err() == nil && !errors.Is(err, store.ErrOutdated)
	return err != nil && (permanent(err) || exhausted)
}

// keepsRefusing reports whether an edit has held up its thread for long enough. The error
// may still pass, but Slack is answering, so the messages behind the edit could be posted.
func keepsRefusing(job *store.Job, err error) bool {
	return errorCode(err) != "" && !badToken(err) && !permanent(err) && job.Failures()+1 >= editAttempts
}

// giveUp drops a message that cannot be delivered, so that it does not hold up its thread for ever.
func (o *Outbox) giveUp(ctx context.Context, job *store.Job, what, thread string, err error) error {
	if shouldGiveUp(ctx, job, err) {
		o.w.log.Error("cannot deliver "+what, "thread", thread, "error", err)
		return nil
	}
	return err
}
