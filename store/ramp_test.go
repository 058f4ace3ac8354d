package store

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRampAdmitsAnotherWhenOneLeavesOrLingers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, entered := newRamp(), make(chan func(), 3*rampWidth)
		for range cap(entered) {
			go func() { entered <- r.enter(t.Context()) }()
		}
		synctest.Wait()
		assert.Len(t, entered, rampWidth)

		leave := <-entered
		leave()
		leave()
		synctest.Wait()
		assert.Len(t, entered, rampWidth, "one for the one that left")

		<-time.After(rampTime) // on the bubble's clock
		synctest.Wait()
		assert.Len(t, entered, 2*rampWidth, "as many again, although none has left")
	})
}
