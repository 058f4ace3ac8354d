package approvals

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// planConfirmations lets the steps of a plan share one confirmation of each approver, for as
// long as a vote itself would be fresh. A hundred steps would otherwise ask a hundred times.
type planConfirmations struct {
	calls singleflight.Group
	mu    sync.Mutex
	until map[string]time.Time
}

func (s *Service) confirmForPlan(ctx context.Context, plan string, vote Vote, roles []string, holds time.Duration) error {
	c, key := s.confirmations, fmt.Sprintf("%s %q %q", plan, vote.Account, roles)
	_, err, _ := c.calls.Do(key, func() (any, error) {
		asked := s.cfg.Store.Now()
		if c.holds(key, asked) {
			return nil, nil //nolint:nilnil // the call has no result
		}
		err := s.confirm(ctx, vote.Account, roles)
		if err == nil {
			c.note(key, asked, holds)
		}
		return nil, err
	})
	return err
}

func (c *planConfirmations) holds(key string, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return now.Before(c.until[key])
}

func (c *planConfirmations) note(key string, now time.Time, holds time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.until == nil {
		c.until = map[string]time.Time{}
	}
	maps.DeleteFunc(c.until, func(_ string, until time.Time) bool { return until.Before(now) })
	c.until[key] = now.Add(holds)
}
