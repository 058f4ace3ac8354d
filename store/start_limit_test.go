package store

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestStartLimitAdmitsAnotherWhenOneLeavesOrLingers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, entered := newStartLimit(maxStarting, startTime), make(chan func(), 3*maxStarting)
		for range cap(entered) {
			go func() { entered <- r.enter(t.Context()) }()
		}
		synctest.Wait()
		assert.Len(t, entered, maxStarting)

		leave := <-entered
		leave()
		leave()
		synctest.Wait()
		assert.Len(t, entered, maxStarting, "one for the one that left")

		<-time.After(startTime) // on the bubble's clock
		synctest.Wait()
		assert.Len(t, entered, 2*maxStarting, "as many again, although none has left")
	})
}

func TestPoolsTakeTurnsToStartTheirSuspects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, crowded, other := newStartLimit(1, suspectStartTime), newPool("", 1), newPool("", 1)
		started := make(chan *pool, 101)
		start := func(p *pool) { p.startSuspect(t.Context(), limit); started <- p }
		for range 100 {
			go start(crowded)
		}
		synctest.Wait()
		go start(other)
		synctest.Wait()
		assert.Len(t, started, 1, "one at a time")

		var order []*pool
		for range cap(started) {
			order = append(order, <-started)
		}
		assert.Equal(t, 2, slices.Index(order, other))
	})
}
