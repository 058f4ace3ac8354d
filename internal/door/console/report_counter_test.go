package console

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/clocktest"
	"github.com/countersign-dev/countersign/store"
)

func TestPagesShareOneCountAndEachReadsLittle(t *testing.T) {
	clock := &clocktest.Clock{}
	clock.Advance(time.Until(time.Date(2030, 1, 10, 12, 0, 0, 0, time.UTC)))
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db"), Clock: clock})
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	propose := func(days ...int) {
		require.NoError(t, s.Update(t.Context(), []store.Lock{"test"}, func(tx *store.Tx) error {
			for _, day := range days {
				store.Log(tx, json.RawMessage(fmt.Sprintf(`{"time":"2030-01-%02dT00:00:00Z","event":"proposed","request":"R%[1]d","action":"a","rule":1}`, day)))
			}
			return nil
		}))
	}
	c := newReportCounter()
	c.budget = 2
	const week, all = 0, 3
	page := func(period int) string {
		r, done, err := c.advance(t.Context(), s, period)
		require.NoError(t, err)
		return fmt.Sprintf("%d read, %d cards, %t", r.Records, r.Total.Cards, done)
	}

	propose(2, 3, 4, 5, 6)
	assert.Equal(t, "2 read, 0 cards, false", page(week))
	assert.Equal(t, "4 read, 0 cards, false", page(all))
	assert.Equal(t, "5 read, 3 cards, true", page(week))
	assert.Equal(t, "5 read, 5 cards, true", page(all))
	propose(7)
	assert.Equal(t, "6 read, 4 cards, true", page(week))

	clock.Advance(24 * time.Hour)
	assert.Equal(t, "2 read, 0 cards, false", page(week))
	assert.Equal(t, "4 read, 0 cards, false", page(week))
	assert.Equal(t, "6 read, 3 cards, true", page(week))

	// A visitor who leaves while another page is counting costs nothing.
	c.turn <- struct{}{}
	gone, leave := context.WithCancel(t.Context())
	leave()
	_, _, err = c.advance(gone, s, week)
	assert.ErrorIs(t, err, context.Canceled)
	<-c.turn
	assert.Equal(t, "6 read, 3 cards, true", page(week))
}
