package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 5 * time.Minute

	// troublePause spaces out attempts while the store itself is failing.
	troublePause = 250 * time.Millisecond
)

type worker struct {
	limit   int
	running atomic.Int64
	run     func(context.Context, *Job) error
}

// Run runs jobs as they fall due, until ctx ends. Running jobs then get drain to
// finish before they are cancelled; those stay stored and run again later.
func (s *Store) Run(ctx context.Context, drain time.Duration) {
	jobCtx, cancelJobs := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelJobs()
	wake, stop := s.signals.watch(jobsTopic)
	defer stop()

	var running sync.WaitGroup
	starts := newStartLimit()
	var failing bool // an outage is logged once, not at every try
	for ctx.Err() == nil {
		jobs, next, err := s.claim(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.log.Error("cannot look for jobs; will keep trying", "error", err)
		}
		if failing = err != nil; failing {
			pause(ctx)
			continue
		}
		for _, job := range jobs {
			running.Go(s.prepare(jobCtx, job, starts))
		}
		var alarm <-chan time.Time
		if !next.IsZero() {
			alarm = s.clock.At(next)
		}
		select {
		case <-wake:
		case <-alarm:
		case <-ctx.Done():
		}
	}
	defer time.AfterFunc(drain, cancelJobs).Stop()
	running.Wait()
}

func (s *Store) freeWorkers() map[string]int {
	room := make(map[string]int, len(s.workers))
	for kind, w := range s.workers {
		if free := w.limit - int(w.running.Load()); free > 0 {
			room[kind] = free
		}
	}
	return room
}

// prepare counts job as running, and returns the function that runs it.
func (s *Store) prepare(ctx context.Context, job *Job, starts startLimit) func() {
	job.store = s
	w := s.workers[job.stored.Kind]
	w.running.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	unclaim := s.backend.hold(job, func() {
		// A job that its own attempt removed is gone, not lost.
		if !job.finishing.Load() && !job.finished.Load() {
			cancel(ErrSuperseded)
		}
	})
	return func() {
		leave := starts.enter(ctx)
		s.attempt(ctx, w, job)
		leave()
		job.ended.Store(true)
		cancel(nil)
		unclaim()
		w.running.Add(-1)
		s.signals.raise(jobsTopic)
	}
}

// attempt runs job once and records what became of it. Where it records nothing,
// the job is left as it was for the next attempt.
func (s *Store) attempt(ctx context.Context, w *worker, job *Job) {
	failure := w.runSafely(context.WithValue(ctx, jobKey{s}, job), job)
	job.noteOutdated(failure)
	if job.finished.Load() || job.outdated.Load() || ctx.Err() != nil {
		return
	}
	// A result decides nothing, and losing it would repeat work that is done.
	result := changes{finished: job, fences: []*Job{job}, anyConfig: true}
	var wait time.Duration
	if failure != nil {
		if _, told := errors.AsType[*retryError](failure); !told {
			s.observer.Failed(job.stored.Kind)
		}
		wait = job.backOff(failure)
		job.stored.Due = s.Now().Add(wait)
		result.finished, result.postponed = nil, job
	}
	lock := Lock(fmt.Sprint("store/job/", job.id))
	switch err := s.Update(ctx, []Lock{lock}, func(tx *Tx) error { tx.changes = result; return nil }); {
	case errors.Is(err, ErrSuperseded):
		s.log.Info("job is no longer this attempt's", "kind", job.stored.Kind, "lane", job.stored.Lane)
	case err != nil:
		s.log.Error("cannot record a job's result; it will run again", "kind", job.stored.Kind, "error", errors.Join(err, failure))
		pause(ctx)
	case failure != nil:
		s.log.Warn("job will be retried", "kind", job.stored.Kind, "lane", job.stored.Lane, "failures", job.Failures(), "in", wait, "error", failure)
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

func pause(ctx context.Context) {
	select {
	case <-time.After(troublePause):
	case <-ctx.Done():
	}
}
