package store

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// ErrSuperseded means that an attempt no longer holds its job, so its commit was
// refused. Another attempt has the job or has finished it; the handler should
// return.
var ErrSuperseded = errors.New("this attempt no longer holds its job")

// A Job is one attempt at a stored job.
type Job struct {
	store  *Store
	id     uint64
	claim  int64 // which claim on the job this is, where replicas compete for it
	stored storedJob
	rerun  bool

	slot    *slot
	crashes int // as counted before this attempt
	// letNextStart is set if the job was started alone, after a crash.
	letNextStart func()

	finishing atomic.Bool // a commit that removes the job is under way
	finished  atomic.Bool
	outdated  atomic.Bool // the attempt met ErrOutdated
	ended     atomic.Bool
}

// Failures counts the earlier attempts that returned an error.
func (j *Job) Failures() int { return j.stored.Failures }

// Rerun reports whether an earlier attempt may have started. False is certain.
func (j *Job) Rerun() bool { return j.rerun }

// Finish removes the job in the same commit as the rest of tx. The next job in
// the lane may then start, even before the handler returns, and what the handler
// goes on to commit no longer depends on holding the job.
func (j *Job) Finish(tx *Tx) {
	if tx.writable("a job") && !j.finished.Load() {
		tx.changes.finished = j
		tx.changes.fence(j)
		j.uncount(tx, true)
	}
}

// Confirm returns nil only if this attempt holds the job right now, and renews
// its lease. Call it just before an effect that the store cannot refuse, such as
// a commit in another database. Like a commit, it may return [ErrSuperseded] or
// [ErrOutdated]. It must not be called inside [Store.Update].
func (j *Job) Confirm(ctx context.Context) error {
	if ctx.Err() != nil {
		return explainLostClaim(ctx, ctx.Err())
	}
	if j.finished.Load() || j.hasEnded() {
		return ErrSuperseded
	}
	err := j.store.backend.confirm(ctx, j)
	j.noteOutdated(err)
	return explainLostClaim(ctx, err)
}

func (j *Job) hasEnded() bool { return j.ended.Load() }

// noteOutdated remembers ErrOutdated, so that the job is handed on even if its handler
// hides the error.
func (j *Job) noteOutdated(err error) {
	if errors.Is(err, ErrOutdated) {
		j.outdated.Store(true)
	}
}

// jobKey finds, in a handler's context, the attempt that it runs for a store.
type jobKey struct{ store *Store }

func (s *Store) jobOf(ctx context.Context) *Job {
	job, _ := ctx.Value(jobKey{s}).(*Job)
	return job
}

// fence makes the commit depend on job's claim. An attempt that finished its job
// has no rival left, for as long as it runs.
func (c *changes) fence(job *Job) {
	if (job.hasEnded() || !job.finished.Load()) && !slices.Contains(c.fences, job) {
		c.fences = append(c.fences, job)
	}
}

// explainLostClaim names the lost claim, if that is what ended ctx and so caused err.
func explainLostClaim(ctx context.Context, err error) error {
	if err != nil && errors.Is(context.Cause(ctx), ErrSuperseded) {
		return ErrSuperseded
	}
	return err
}
