package main

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestMemoryIsReleasedOnceWorkHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var allocated, live, releases atomic.Uint64
		go releaseWhenIdle(t.Context(), func() heapUse { return heapUse{allocated.Load(), live.Load()} }, func() { releases.Add(1) })
		releasesAfter := func(spans ...uint64) uint64 {
			for _, bytes := range spans {
				allocated.Add(bytes)
				time.Sleep(idleSpan)
				synctest.Wait()
			}
			return releases.Swap(0)
		}
		const busy, idle = 8 << 20, 10 << 10

		assert.Zero(t, releasesAfter(busy, busy, busy), "not during work")
		assert.EqualValues(t, 1, releasesAfter(idle, idle, idle, idle), "once after it")
		assert.Zero(t, releasesAfter(1<<20, idle), "not for a little garbage")
		live.Store(100 << 20)
		assert.Zero(t, releasesAfter(busy, idle), "nor for what is little beside a large heap")
		assert.EqualValues(t, 1, releasesAfter(8*busy, idle))
	})
}

var garbage []byte

func TestReleasedMemoryGoesBackToTheSystem(t *testing.T) {
	const size = 32 << 20
	held := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapSys - stats.HeapReleased
	}
	before := readHeap()
	garbage = make([]byte, size)
	assert.GreaterOrEqual(t, readHeap().allocated-before.allocated, uint64(len(garbage)))
	full := held()
	garbage = nil
	releaseMemory()
	assert.Less(t, held(), full-size/2)
}
