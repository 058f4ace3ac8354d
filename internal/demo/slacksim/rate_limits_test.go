package slacksim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

func TestEachMethodHasItsTiersCallsInAMinute(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) { c.RateLimits = true })
	for method, tier := range map[string]int{"usergroups.list": 20, "conversations.history": 50, "users.info": 100} {
		call := func() string { return w.call(method, "channel", "CHELP", "user", "UANA").Error }
		for range tier {
			require.Empty(t, call(), method)
		}
		w.elapsed.Add(int64(time.Minute - 1))
		assert.Equal(t, "ratelimited", call(), method)
		w.elapsed.Add(1)
		assert.Empty(t, call(), method)
	}
}
