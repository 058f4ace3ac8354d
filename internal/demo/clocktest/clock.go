// Package clocktest has a clock that tests, and visitors to the demo, can move.
package clocktest

import (
	"sync"
	"time"
)

// A Clock runs with real time, so that short back-offs pass unaided, and jumps
// ahead on request. The zero Clock tells the real time.
type Clock struct {
	mu     sync.Mutex
	ahead  time.Duration
	alarms map[*time.Timer]time.Time
}

// Now tells the time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.ahead).Round(0)
}

// At returns a channel that receives once Now has reached t.
func (c *Clock) At(t time.Time) <-chan time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.alarms == nil {
		c.alarms = map[*time.Timer]time.Time{}
	}
	timer := time.NewTimer(time.Until(t) - c.ahead)
	c.alarms[timer] = t
	return timer.C
}

// Advance jumps ahead by d and rings the alarms that it passes.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead += d
	for timer, t := range c.alarms {
		left := time.Until(t) - c.ahead
		timer.Reset(left)
		if left <= 0 {
			delete(c.alarms, timer)
		}
	}
}
