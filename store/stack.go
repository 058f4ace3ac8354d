package store

import "runtime"

// jobStack is a little less than the stack that a usual job comes to need.
const jobStack = 24 << 10

// growStack makes the runtime enlarge a new goroutine's stack once, while it is nearly empty.
// Otherwise it doubles several times from deep inside the job, and moves every frame each time.
//
//go:noinline
func growStack() {
	var frame [jobStack]byte
	runtime.KeepAlive(&frame)
}
