package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 5 * time.Minute

	cannotStart = "cannot start a job; will try again"
)

// attempt runs job once and records what became of it. Where it records nothing,
// the job is left as it was for the next attempt. It reports whether that leaves the attempt
// counted as a crash.
func (s *Store) attempt(ctx context.Context, w *worker, job *Job, suspects startLimit) (stillCounted bool) {
	if job.rerun {
		err := s.readCrashes(ctx, job)
		if err != nil {
			s.reportTrouble(ctx, job, cannotStart, err)
			return false
		}
		if job.crashes > crashesToSetAside {
			s.log.Error("a job that was running at several crashes is set aside", "kind", job.stored.Kind.queue(), "lane", job.stored.Lane, "for", setAsideWait)
			s.observer.Failed(job.stored.Kind.queue())
			s.recordResult(ctx, job, RetryIn(setAsideWait, errKeepsCrashing))
			return false
		}
		if job.crashes > 0 {
			job.letNextStart = job.slot.pool.startSuspect(ctx, suspects)
			defer job.letNextStart()
		}
		if err := s.countAttempt(ctx, job); err != nil {
			s.reportTrouble(ctx, job, cannotStart, err)
			return true // the count may have landed all the same
		}
	}
	failure := w.runSafely(context.WithValue(ctx, jobKey{s}, job), job)
	job.noteOutdated(failure)
	recorded := job.finished.Load() || !job.outdated.Load() && ctx.Err() == nil && s.recordResult(ctx, job, failure)
	return job.rerun && !recorded
}

// recordResult finishes the job, or puts it off after a failure.
func (s *Store) recordResult(ctx context.Context, job *Job, failure error) (recorded bool) {
	result := changes{finished: job}
	var wait time.Duration
	if failure != nil {
		if _, told := errors.AsType[*retryError](failure); !told {
			s.observer.Failed(job.stored.Kind.queue())
		}
		wait = job.backOff(failure)
		job.stored.Due = s.Now().Add(wait)
		result = changes{postponed: job}
	}
	err := s.commitEnd(ctx, job, result)
	if err != nil {
		s.reportTrouble(ctx, job, "cannot record a job's result; it will run again", errors.Join(err, failure))
	} else if failure != nil {
		s.log.Warn("job will be retried", "kind", job.stored.Kind.queue(), "lane", job.stored.Lane, "failures", job.Failures(), "in", wait, "error", failure)
	}
	return err == nil
}

func (s *Store) commitEnd(ctx context.Context, job *Job, result changes) error {
	// A result decides nothing, and losing it would repeat work that is done.
	result.fences, result.anyConfig = []*Job{job}, true
	return s.Update(ctx, []Lock{Lock(fmt.Sprint("store/job/", job.id))}, func(tx *Tx) error {
		tx.changes = result
		job.uncount(tx, result.finished != nil)
		return nil
	})
}

func (s *Store) reportTrouble(ctx context.Context, job *Job, message string, err error) {
	switch kind := job.stored.Kind.queue(); {
	case errors.Is(err, ErrSuperseded):
		s.log.Info("job is no longer this attempt's", "kind", kind, "lane", job.stored.Lane)
	case ctx.Err() == nil:
		s.log.Error(message, "kind", kind, "error", err)
		pause(ctx)
	}
}

// runSafely keeps one bad job from taking the others down with it.
func (w *worker) runSafely(ctx context.Context, job *Job) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	return w.run(ctx, job)
}

func (j *Job) backOff(cause error) time.Duration {
	if retry, ok := errors.AsType[*retryError](cause); ok {
		return retry.wait
	}
	j.stored.Failures++
	return min(firstBackoff<<min(j.stored.Failures-1, 20), maxBackoff)
}
