package app

import (
	"context"
	"errors"
	"time"

	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/store"
)

const (
	checkpointEvery = 15 * time.Minute
	// lastCheckpointWait keeps a store that is away from holding up a shutdown.
	lastCheckpointWait = 2 * time.Second
)

// logCheckpoints writes a checkpoint to the server's log, and so out of the store's
// reach: at start, now and then, and once ctx ends. Each replica is a witness of its
// own, so this is no job.
func (a *App) logCheckpoints(ctx context.Context) {
	witness := audit.Witness{Store: a.store}
	var logged audit.Checkpoint
	sign := func(ctx context.Context) {
		key, err := a.host().AuditKey(ctx)
		var c audit.Checkpoint
		if err == nil {
			c, err = witness.Checkpoint(ctx, key)
		}
		switch {
		case errors.Is(ctx.Err(), context.Canceled), errors.Is(err, store.ErrOutdated):
		case err != nil:
			a.log.Error("cannot sign an audit checkpoint", "error", err)
		case c.Seq > 0 && (c.Seq != logged.Seq || c.Key != logged.Key):
			logged = c
			a.log.Info("audit checkpoint", "checkpoint", c)
		}
	}
	for ctx.Err() == nil {
		next := a.after(checkpointEvery)
		sign(ctx)
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastCheckpointWait)
	defer cancel()
	sign(ctx)
}

func (a *App) after(wait time.Duration) <-chan time.Time {
	if clock := a.opts.Clock; clock != nil {
		return clock.At(clock.Now().Add(wait))
	}
	return time.After(wait)
}
