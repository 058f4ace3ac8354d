package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// The server is idle if it allocates less than idleBytes in idleSpan. Its own timers,
	// a health check and a scrape of its metrics stay below that.
	idleSpan  = 5 * time.Second
	idleBytes = 512 << 10
)

// heapUse is how many bytes have ever been allocated, and how many the last collection kept.
type heapUse struct{ allocated, live uint64 }

func readHeap() heapUse {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return heapUse{samples[0].Value.Uint64(), samples[1].Value.Uint64()}
}

// releaseWhenIdle calls release once work has stopped, until ctx ends. The runtime would
// keep the heap at the size that it may grow to, headroom included, for good.
func releaseWhenIdle(ctx context.Context, read func() heapUse, release func()) {
	ticker := time.NewTicker(idleSpan)
	defer ticker.Stop()
	var atLastTick, atLastRelease uint64
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		heap := read()
		// A collection costs by what is live, so a large heap waits for more garbage.
		if heap.allocated-atLastTick < idleBytes && heap.allocated-atLastRelease > max(heap.live, smallestHeap)/2 {
			release()
			atLastRelease = heap.allocated
		}
		atLastTick = heap.allocated
	}
}

// releaseMemory returns to the system all that is not live.
func releaseMemory() {
	runtime.GC() // a sync.Pool outlasts one collection
	debug.FreeOSMemory()
}
