package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// headroom spaces out collections of a small heap, which would take a third of the CPU
	// under load, without multiplying a large one as a fixed GOGC would.
	headroom = 16 << 20
	// The runtime paces any smaller heap as one of this size.
	smallestHeap = 4 << 20
	// A heap doubles only up to this size, and then grows by as much or by a fifth. Large
	// values leave no room for as much garbage again.
	doublingHeap = 40 << 20
)

// paceCollections lets the heap grow by what [gcPercent] says after each collection,
// unless the admin has chosen a pace.
func paceCollections() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(gcPercent(readHeap().live))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollections() }, struct{}{}) // runs after the next one
}

func gcPercent(live uint64) int {
	size := max(float64(live), smallestHeap)
	return int(100 * max(min(size, doublingHeap)+headroom, size/5) / size)
}
