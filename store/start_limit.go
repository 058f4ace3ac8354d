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

// Goroutines have no priorities, so a backlog that began all together would stand in line
// ahead of the commits that a caller waits for, such as those that Slack wants acknowledged
// in three seconds. Hence all jobs pass one limit. Those that may have caused a crash pass
// another too.
type startLimits struct{ all, suspects startLimit }

// A startLimit lets only a few jobs begin at once.
type startLimit struct {
	starting  chan struct{}
	startTime time.Duration
}

func newStartLimit(atOnce int, startTime time.Duration) startLimit {
	return startLimit{make(chan struct{}, atOnce), startTime}
}

// enter returns when the caller may begin, or ctx ends. Callers go in the order they came.
func (l startLimit) enter(ctx context.Context) (leave func()) {
	select {
	case l.starting <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	makeWay := sync.OnceFunc(func() { <-l.starting })
	overdue := time.AfterFunc(l.startTime, makeWay)
	return func() { overdue.Stop(); makeWay() }
}
