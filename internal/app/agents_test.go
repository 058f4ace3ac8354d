package app

import (
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/session"
)

type closingAgent struct {
	session.Agent
	closed atomic.Int32
}

func (c *closingAgent) Close() error { c.closed.Add(1); return nil }

func (c *closingAgent) snapshot() *snapshot {
	return &snapshot{config: &config.Config{}, backends: &config.Backends{}, settings: session.Settings{Agents: []session.Assignment{{Agent: c}}}}
}

func TestAgentsAreClosedOnRetirementAndAtShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var retired, retiring, current closingAgent
		a := &App{closing: make(chan struct{})}
		a.current.Store(current.snapshot())

		a.retire(retired.snapshot())
		assert.EqualValues(t, 1, retired.closed.Load())

		a.retiring.Go(func() { a.retire(retiring.snapshot()) })
		synctest.Wait()
		assert.Zero(t, retiring.closed.Load(), "a turn may still be using it")

		assert.NoError(t, a.close())
		assert.EqualValues(t, 1, retiring.closed.Load())
		assert.EqualValues(t, 1, current.closed.Load())
	})
}
