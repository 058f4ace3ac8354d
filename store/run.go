package store

import (
	"context"
	"sync"
	"time"
)

// troublePause spaces out attempts while the store itself is failing.
const troublePause = 250 * time.Millisecond

type worker struct {
	limit int
	run   func(context.Context, *Job) error
}

// Run runs jobs as they fall due, until ctx ends. Running jobs then get drain to
// finish before they are cancelled; those stay stored and run again later.
func (s *Store) Run(ctx context.Context, drain time.Duration) {
	jobCtx, cancelJobs := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelJobs()
	wake, stop := s.signals.watch(jobsTopic)
	defer stop()

	var running sync.WaitGroup
	starts := startLimits{all: newStartLimit(maxStarting, startTime), suspects: newStartLimit(1, suspectStartTime)}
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

// claim reserves the jobs that are due and have room, and says when to look again.
func (s *Store) claim(ctx context.Context) (jobs []*Job, next time.Time, err error) {
	// A job whose result cannot be stored would call its model or back end again at every try.
	if s.unwritable.Load() {
		if err := s.testWrite(ctx); err != nil {
			return nil, next, err
		}
	}
	now := s.Now()
	ready, next, err := s.backend.survey(ctx, now, s.slots.fullShares())
	room := s.slots.divide(ready, s.workers)
	if err != nil || len(room) == 0 {
		return nil, next, err
	}
	jobs, err = s.backend.claim(ctx, now, room)
	for _, job := range jobs {
		// This backlog may have more, and another may have left its part unused.
		if room[job.stored.Kind]--; room[job.stored.Kind] == 0 {
			s.signals.raise(jobsTopic)
		}
	}
	return jobs, next, err
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// prepare counts job as running, and returns the function that runs it.
func (s *Store) prepare(running context.Context, job *Job, starts startLimits) func() {
	w := s.workers[job.stored.Kind.queue()]
	job.store, job.slot = s, s.slots.take(job.stored.Kind, w.limit)
	ctx, cancel := context.WithCancelCause(running)
	unclaim := s.backend.hold(job, func() {
		// A job that its own attempt removed is gone, not lost.
		if !job.finishing.Load() && !job.finished.Load() {
			cancel(ErrSuperseded)
		}
	})
	return func() {
		leave := starts.all.enter(ctx)
		growStack()
		stillCounted := s.attempt(ctx, w, job, starts.suspects)
		if leave(); stillCounted {
			s.dropCount(running, job)
		}
		job.ended.Store(true)
		cancel(nil)
		unclaim()
		s.slots.release(job.slot)
		s.signals.raise(jobsTopic)
	}
}

func pause(ctx context.Context) {
	select {
	case <-time.After(troublePause):
	case <-ctx.Done():
	}
}
