package bot

import (
	"context"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A sweep finds out from Slack what the missed deliveries would have said. A catchUpJob plans
// it as stored steps. Each step is then one job, which starts the next as it finishes, so a
// restart loses no progress. A step that fails leaves the lane and is tried again on its own.
//
// Slack allows about 50 reads a minute. A quiet conversation costs one. Each thread with a new
// reply costs one more, and so does a live session whose thread is too old for the first to show.

var (
	sweepJobs  = store.Queue[sweepJob]("bot.sweep")
	retrySteps = store.Queue[sweepStep]("bot.sweep_retry")

	// sweepLane also takes the jobs that plan, so a new gap waits for one step at most.
	sweepLane = store.Lane{Lock: catchUpState{}.Lock(), Name: "all"}
)

const (
	// catchUpAttempts spans about 50 minutes of the store's back-off.
	catchUpAttempts = 20
	// maxRetriesInLane spans about a minute of it.
	maxRetriesInLane = 8
)

// A sweepJob is the step that is under way.
type sweepJob struct {
	sweepStep
	// Plan is which of catchUpState's it was taken from. A newer plan has a job of its own.
	Plan int `json:"plan"`
	// FailedBefore counts the steps just before it that failed in a row.
	FailedBefore int `json:"failed_before,omitzero"`
}

// start gives j the next step of its plan, and adds it. It reports whether the plan has run out.
func (j sweepJob) start(tx *store.Tx) (over bool) {
	if j.Plan != readCatchUpState(tx).Plans {
		return false
	}
	planned := plannedSteps.Scan(tx, store.Range{Limit: 1})
	if len(planned) == 0 {
		return true
	}
	plannedSteps.Delete(tx, planned[0])
	j.sweepStep = planned[0].sweepStep
	sweepJobs.Add(tx, sweepLane, j)
	return false
}

// A historyReader runs the sweeps.
type historyReader struct {
	w        *Workspace
	store    *store.Store
	messages *messageReader
	people   *directorySync
	watcher  *cardWatcher
}

func (h *historyReader) handleJobs() {
	catchUps.Handle(h.store, deferredAtOnce, h.catchUp)
	sweepJobs.Handle(h.store, 1, h.runInLane)
	retrySteps.Handle(h.store, deferredAtOnce, h.runAlone)
}

// catchUp plans a sweep, unless j names one thread.
func (h *historyReader) catchUp(ctx context.Context, job *store.Job, j catchUpJob) error {
	if j.Thread.Channel != "" {
		return h.runAlone(ctx, job, sweepStep{At: j.Thread, Since: j.Since})
	}
	began, err := view(ctx, h.store, readCatchUpState)
	if err != nil || j.Gap != 0 && j.Gap <= began.Covered {
		return err
	}
	failed, err := h.checkApprovers(ctx)
	if err != nil {
		return err
	}
	s, err := view(ctx, h.store, takeSurvey)
	if err != nil {
		return err
	}
	var steps []sweepStep
	for _, kind := range conversationKinds {
		listed, err := h.list(ctx, kind, j.Since, s)
		if steps = append(steps, listed...); err != nil {
			failed = append(failed, sweepStep{Kind: kind, Since: j.Since})
		}
	}
	steps = slices.Concat(steps, s.unlisted(steps, j.Since), s.cardChecks())
	return h.finish(ctx, job, failed, func(tx *store.Tx) bool { return addToPlan(tx, steps, s, began.Gaps) })
}

// checkApprovers reads every approver, however many there are: a closed account's vote must not count anywhere. It
// comes before history is read, where a typed approval may complete a quorum.
func (h *historyReader) checkApprovers(ctx context.Context) (failed []sweepStep, _ error) {
	approvers := map[identity.Account]bool{}
	err := openCards.Pages(ctx, h.store, "", func(page []openCard) error {
		return h.store.View(ctx, func(tx *store.Tx) error {
			for _, open := range page {
				r, _ := approvals.Get(tx, open.Request)
				for _, vote := range r.Votes {
					approvers[vote.Account] = true
				}
			}
			return nil
		})
	})
	for account := range approvers {
		if h.people.readProfile(ctx, account) != nil {
			failed = append(failed, sweepStep{Approver: account})
		}
	}
	return failed, err
}

func (h *historyReader) runInLane(ctx context.Context, job *store.Job, j sweepJob) error {
	failed, err := h.run(ctx, job, j.sweepStep)
	next := sweepJob{Plan: j.Plan}
	if err != nil {
		// The more steps fail in a row, the likelier that Slack is down, and the longer we wait for it.
		if ctx.Err() != nil || job.Failures() < min(j.FailedBefore/2, maxRetriesInLane) {
			return err
		}
		h.w.log.Warn("a step of catching up failed, and is tried again on its own", "channel", j.At.Channel, "request", j.Card, "error", err)
		failed, next.FailedBefore = append(failed, j.sweepStep), j.FailedBefore+1
	}
	return h.finish(ctx, job, failed, next.start)
}

// finish ends job and has the failed steps tried again, in one commit with what follows.
func (h *historyReader) finish(ctx context.Context, job *store.Job, failed []sweepStep, follow func(*store.Tx) (over bool)) error {
	var over bool
	err := h.store.Update(ctx, []store.Lock{sweepLane.Lock}, func(tx *store.Tx) error {
		for _, step := range failed {
			retrySteps.At(tx, tx.Now(), step)
		}
		over = follow(tx)
		job.Finish(tx)
		return nil
	})
	if err == nil && over {
		h.w.log.Info("caught up")
	}
	return err
}

func (h *historyReader) runAlone(ctx context.Context, job *store.Job, step sweepStep) error {
	failed, err := h.run(ctx, job, step)
	switch {
	case err != nil && job.Failures()+1 >= catchUpAttempts && ctx.Err() == nil:
		h.w.log.Error("cannot catch up; messages sent while the bot was away may go unanswered", "channel", step.At.Channel, "request", step.Card, "error", err)
		return nil
	case err != nil || len(failed) == 0:
		return err
	}
	return h.finish(ctx, job, failed, func(*store.Tx) bool { return false })
}
