package bot

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// allowances gives calls their turns at each of Slack's rate limits. The zero value is ready to use.
type allowances struct {
	mu  sync.Mutex
	all map[allowanceKey]*allowance
	// enforced is set from the start for Slack itself, and for any other server at its first
	// 429. So a stand-in that limits nothing is not waited for.
	enforced bool
}

type allowanceKey struct{ method, channel string }

// of returns l's allowance. The caller holds the mutex.
func (as *allowances) of(l limit) *allowance {
	key := allowanceKey{l.name, l.channel}
	if as.all[key] == nil {
		if as.all == nil {
			as.all = map[allowanceKey]*allowance{}
		}
		as.all[key] = &allowance{tier: tierOf(l.name), served: map[priority]time.Time{}}
	}
	return as.all[key]
}

// isFree reports whether a call could be made at once. It spends nothing.
func (as *allowances) isFree(l limit) bool {
	as.mu.Lock()
	defer as.mu.Unlock()
	return as.of(l).isFree(l.priority, as.enforced, time.Now())
}

// wait returns nil at the call's turn, which counts as spent.
func (as *allowances) wait(ctx context.Context, l limit) error {
	a, w, err := as.join(ctx, l)
	if w == nil {
		return err
	}
	if l.holdsUpCard != nil {
		waiting, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			if l.holdsUpCard(waiting) == nil {
				as.change(a, func() { w.priority = forNewCard })
			}
		}()
	}
	select {
	case err := <-w.turn:
		return err
	case <-ctx.Done():
		as.change(a, func() { a.release(w, nil) })
		return context.Cause(ctx)
	}
}

// join returns a waiter only if the call has to wait.
func (as *allowances) join(ctx context.Context, l limit) (*allowance, *waiter, error) {
	as.mu.Lock()
	defer as.mu.Unlock()
	if l.channel != "" && as.all[allowanceKey{l.name, l.channel}] == nil {
		return nil, nil, nil // channels are many, so one is followed only after a 429
	}
	a, now := as.of(l), time.Now()
	switch {
	case l.granted && !a.opens.After(now):
		return nil, nil, nil
	case a.isFree(l.priority, as.enforced, now):
		a.spend(l.priority, now)
		return nil, nil, nil
	case l.noWait:
		return nil, nil, errRateLimited
	}
	w := &waiter{priority: l.priority, since: now, turn: make(chan error, 1)}
	w.deadline, _ = ctx.Deadline()
	a.waiting = append(a.waiting, w)
	as.dispatch(a)
	return a, w, nil
}

// refused takes note of a 429.
func (as *allowances) refused(l limit, retryAfter time.Duration) {
	as.mu.Lock()
	defer as.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(as.all, func(key allowanceKey, a *allowance) bool {
		return key.channel != "" && len(a.waiting) == 0 && now.After(a.spaced)
	})
	as.enforced = true
	as.of(l).refuse(retryAfter, now)
	as.dispatch(as.of(l))
}

func (as *allowances) change(a *allowance, fn func()) {
	as.mu.Lock()
	defer as.mu.Unlock()
	fn()
	as.dispatch(a)
}

// dispatch gives out the turns that have come, and sets a timer for the next. The caller holds the mutex.
func (as *allowances) dispatch(a *allowance) {
	if a.timer != nil {
		a.timer.Stop()
	}
	for now := time.Now(); len(a.waiting) > 0; {
		w, again := a.next(as.enforced, now)
		if w == nil {
			a.releaseThoseDueBefore(a.nextCall(now))
			a.timer = time.AfterFunc(again.Sub(now), func() { as.change(a, func() {}) })
			return
		}
		a.spend(w.priority, now)
		a.release(w, nil)
	}
}

func (a *allowance) release(w *waiter, err error) {
	if i := slices.Index(a.waiting, w); i >= 0 {
		a.waiting = slices.Delete(a.waiting, i, i+1)
		w.turn <- err
	}
}

// releaseThoseDueBefore fails calls that cannot wait so long, while their callers still have time to do something else.
func (a *allowance) releaseThoseDueBefore(next time.Time) {
	for _, w := range slices.Clone(a.waiting) {
		if !w.deadline.IsZero() && w.deadline.Before(next) {
			a.release(w, errRateLimited)
		}
	}
}
