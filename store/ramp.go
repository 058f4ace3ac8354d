package store

import (
	"context"
	"sync"
	"time"
)

const (
	rampWidth = 16
	// A job that takes longer is waiting for something else, and makes way.
	rampTime = 20 * time.Millisecond
)

// A ramp lets only a few jobs begin at once. Goroutines have no priorities, so a backlog
// that began all together would stand in line ahead of the commits that a caller waits
// for, such as those that Slack wants acknowledged in three seconds.
type ramp chan struct{}

func newRamp() ramp { return make(ramp, rampWidth) }

// enter returns when the caller may begin, or ctx ends. Callers go in the order they came.
func (r ramp) enter(ctx context.Context) (leave func()) {
	select {
	case r <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	makeWay := sync.OnceFunc(func() { <-r })
	overdue := time.AfterFunc(rampTime, makeWay)
	return func() { overdue.Stop(); makeWay() }
}
