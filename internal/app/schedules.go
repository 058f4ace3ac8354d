package app

import (
	"context"
	"errors"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// clockJump is how far apart two readings of the clock, a poll apart, must be to show that it was set.
const clockJump = 10 * pollEvery

// syncSchedules leaves them to the others if this replica is outdated.
func (a *App) syncSchedules(ctx context.Context) error {
	if err := a.sessions.SyncSchedules(ctx); !errors.Is(err, store.ErrOutdated) {
		return err
	}
	return nil
}

// watchClock has the schedules looked at when the clock is set, or the machine has slept. Their
// timers would notice too late, or after a wrong date not for years. It owes nobody anything,
// since a start does the same.
func (a *App) watchClock(ctx context.Context, last time.Time) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		now := a.store.Now()
		if now.Sub(last).Abs() > clockJump {
			if err := a.syncSchedules(ctx); err != nil {
				a.log.Warn("the clock has jumped, and the schedules cannot be checked; will try again", "error", err)
				continue
			}
			a.log.Debug("the clock has jumped, and the schedules are checked", "to", now)
		}
		last = now
	}
}
