package bot

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/slack-go/slack"
)

const (
	// After a 429, calls of that kind go one at a time for a while, and cards get a
	// head start at each turn.
	throttlePeriod = 15 * time.Second
	spacing        = time.Second
	headStart      = 200 * time.Millisecond
)

var errRateLimited = errors.New("rate limited by Slack")

// A pacer keeps a gate for each of Slack's rate limits that we have run into.
type pacer struct {
	mu    sync.Mutex
	gates map[string]*gate
}

type gate struct {
	opens, clears time.Time
}

// A limit names one of Slack's rate limits: a method, and for posts a channel.
type limit struct {
	name string
	// canWait, if set, is asked while calls are throttled whether this call can let others go first.
	canWait func() bool
}

// call runs fn when the limit allows, again after each 429, for as long as ctx lasts.
func (w *Workspace) call(ctx context.Context, l limit, fn func() error) error {
	for {
		if err := w.pacer.wait(ctx, l); err != nil {
			return err
		}
		err := w.observeCall(fn())
		retryAfter, limited := rateLimit(err)
		if !limited {
			return err
		}
		w.pacer.throttle(l.name, retryAfter)
		w.log.Info("rate limited by Slack", "limit", l.name, "retry_after", retryAfter)
	}
}

func rateLimit(err error) (retryAfter time.Duration, limited bool) {
	if e, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return e.RetryAfter, true
	}
	e, _ := errors.AsType[slack.StatusCodeError](err)
	return spacing, e.Code == http.StatusTooManyRequests
}

func (p *pacer) throttle(name string, retryAfter time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gates == nil {
		p.gates = map[string]*gate{}
	}
	opens := time.Now().Add(max(retryAfter, headStart))
	if g := p.gates[name]; g == nil || opens.After(g.opens) {
		p.gates[name] = &gate{opens, opens.Add(throttlePeriod)}
	}
}

func (p *pacer) throttled(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if g := p.gates[name]; g != nil && time.Now().After(g.clears) {
		delete(p.gates, name)
	}
	return p.gates[name] != nil
}

func (p *pacer) wait(ctx context.Context, l limit) error {
	for p.throttled(l.name) {
		var extraWait time.Duration
		if l.canWait != nil && l.canWait() {
			extraWait = headStart
		}
		wait := p.enter(l.name, extraWait)
		if wait <= 0 {
			break
		}
		if deadline, set := ctx.Deadline(); set && time.Until(deadline) < wait {
			return errRateLimited
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
	return nil
}

// enter passes the gate and shuts it behind, or says how long to wait.
func (p *pacer) enter(name string, extraWait time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.gates[name]
	if g == nil {
		return 0
	}
	wait := time.Until(g.opens) + extraWait
	if wait <= 0 {
		g.opens = time.Now().Add(spacing)
	}
	return wait
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
