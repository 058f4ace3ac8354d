package bot

import (
	"context"
	"errors"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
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
	progressJobs.Handle(o.store, deliveriesAtOnce, o.showProgress)
	placeJobs.Handle(o.store, deliveriesAtOnce, o.deliverPlaces)
	notifyJobs.Handle(o.store, notificationsAtOnce, o.notifyOutsiders)
	reminderJobs.Handle(o.store, deliveriesAtOnce, o.deliverReminder)
	answerJobs.Handle(o.store, deliveriesAtOnce, o.deliverAnswer)
	noticeJobs.Handle(o.store, deliveriesAtOnce, o.deliverNotice)
	speechJobs.Handle(o.store, deliveriesAtOnce, o.deliverSpeech)
	lateEditJobs.Handle(o.store, deliveriesAtOnce, o.deliverLateEdit)
	privateNoticeJobs.Handle(o.store, deliveriesAtOnce, o.deliverPrivateNotice)
	resultJobs.Handle(o.store, resultsAtOnce, o.deliverResult)
	rootJobs.Handle(o.store, deliveriesAtOnce, o.deliverRoot)
	return o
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
