package store

import (
	"context"
	"sync"
	"time"
)

const (
	maxStarting = 16
	// A job that takes longer is waiting for something else, and makes way.
	startTime = 20 * time.Millisecond
)

// A startLimit lets only a few jobs begin at once. Goroutines have no priorities, so a backlog
// that began all together would stand in line ahead of the commits that a caller waits
// for, such as those that Slack wants acknowledged in three seconds.
type startLimit chan struct{}

func newStartLimit() startLimit { return make(startLimit, maxStarting) }

// enter returns when the caller may begin, or ctx ends. Callers go in the order they came.
func (l startLimit) enter(ctx context.Context) (leave func()) {
	select {
	case l <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	makeWay := sync.OnceFunc(func() { <-l })
	overdue := time.AfterFunc(startTime, makeWay)
	return func() { overdue.Stop(); makeWay() }
}
