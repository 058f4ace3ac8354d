package app

import (
	"context"
	"errors"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

const sweepEvery = time.Hour

// retain deletes what the configuration no longer keeps, at start and then hourly. It is
// no job, since it owes nobody anything: a sweep that is cut off is finished by the next,
// and replicas that sweep together find each other's work done.
func (a *App) retain(ctx context.Context) {
	for {
		now := a.store.Now()
		if err := a.sweep(ctx, now); err != nil && !errors.Is(err, store.ErrOutdated) {
			a.log.Error("cannot delete old records; will try again in an hour", "error", err)
		}
		select {
		case <-a.alarm(now.Add(sweepEvery)):
		case <-ctx.Done():
			return
		}
	}
}

func (a *App) alarm(at time.Time) <-chan time.Time {
	if a.opts.Clock != nil {
		return a.opts.Clock.At(at)
	}
	return time.After(time.Until(at))
}

func (a *App) sweep(ctx context.Context, now time.Time) (err error) {
	keep := a.current.Load().config.Retention
	// Whoever takes a setting back must not have to wait for a long sweep to end.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a.stopSweep.Store(&cancel)
	if keep != a.current.Load().config.Retention {
		return nil
	}

	var sessions, requests int
	if keep.Requests > 0 {
		before := now.Add(-keep.Requests)
		requests, err = a.requests.Forget(ctx, before, func(tx *store.Tx, r approvals.Request) bool {
			if !session.Dormant(tx, r.Thread, before) || !bot.ForgetCard(tx, r) {
				return false
			}
			session.ForgetErrand(tx, r)
			return true
		})
		err = errors.Join(err, bot.ForgetPresses(ctx, a.store, before))
	}
	if keep.Transcripts > 0 {
		var failed error
		sessions, failed = session.Forget(ctx, a.store, now.Add(-keep.Transcripts))
		err = errors.Join(err, failed)
	}
	if sessions+requests > 0 {
		a.log.Info("deleted old records", "sessions", sessions, "requests", requests)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// retentionChanged ends a sweep that follows the old setting.
func (a *App) retentionChanged() {
	if stop := a.stopSweep.Load(); stop != nil {
		(*stop)()
	}
}
