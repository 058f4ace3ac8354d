package api

import (
	"math"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/countersign-dev/countersign/internal/door/api/wire"
)

// maxAtOnce caps one token's calls in flight. Waits are slow, so a rate alone would not.
const maxAtOnce = 64

// meters limit each token, in this process. Only a token that was accepted gets one.
type meters struct {
	mu      sync.Mutex
	byToken map[string]*meter
}

type meter struct {
	bucket   *rate.Limiter
	inFlight int
}

// enter admits a call, and returns the token's bucket. It returns nil for a call too many.
func (ms *meters) enter(token string, perMinute int, now time.Time) (bucket *rate.Limiter, leave func()) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.byToken == nil {
		ms.byToken = map[string]*meter{}
	}
	if ms.byToken[token] == nil {
		ms.byToken[token] = &meter{}
	}
	m := ms.byToken[token]
	if m.bucket == nil || m.bucket.Burst() != perMinute {
		m.bucket = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	if m.inFlight >= maxAtOnce || !m.bucket.AllowN(now, 1) {
		return nil, nil
	}
	m.inFlight++
	return m.bucket, func() {
		ms.mu.Lock()
		defer ms.mu.Unlock()
		m.inFlight--
	}
}

// meterSteps counts each step of a plan as a call, since each reads facts as a call does.
func (c *call) meterSteps(steps int) error {
	switch perMinute := c.bucket.Burst(); {
	case steps > perMinute:
		return problem(http.StatusForbidden, "refused", "A token may make %d calls a minute, and each step of a plan counts as one. Split the plan.", perMinute)
	case steps > 1 && !c.bucket.AllowN(c.cfg.Store.Now(), steps-1):
		return rateLimited(perMinute, steps)
	}
	return nil
}

// rateLimited tells the caller to wait until there is room for so many calls.
func rateLimited(perMinute, calls int) *wire.Problem {
	p := problem(http.StatusTooManyRequests, "rate_limited", "A token may make %d calls a minute, and %d at once. Each step of a plan counts as a call.", perMinute, maxAtOnce)
	p.RetryAfter = int(math.Ceil(60 * float64(calls) / float64(perMinute)))
	return p
}
