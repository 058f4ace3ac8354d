package store

import (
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
