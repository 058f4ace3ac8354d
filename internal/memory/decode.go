package memory

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// MaxDecoded is the most that one value may take once it is decoded.
	MaxDecoded = 192 << 20

	// Work of up to tiny bytes is not counted. The rest goes in one of two queues, by its size.
	tiny      = 128 << 10
	smallWork = 8 << 20
	smallRoom = 16 << 20
	largeRoom = 96 << 20 // work that needs more has all of it

	// collectAfter is the size of work whose garbage is collected before more begins. Left
	// alone, the collector would let the heap grow to twice what it last found in use.
	collectAfter = 24 << 20
)

var (
	small = semaphore.NewWeighted(smallRoom)
	large = semaphore.NewWeighted(largeRoom)
	// queued holds a mutex for each owner. Owners' names come from the configuration.
	queued sync.Map
)

// ErrTooManyValues means that JSON would take more than [MaxDecoded].
var ErrTooManyValues = fmt.Errorf("it holds too many values: decoded, it would take over %d MiB", MaxDecoded>>20)

// Decode runs work, which decodes data, when there is room for that. The rules of [Take] apply.
func Decode(owner string, data []byte, work func() error) error {
	size := DecodedSize(data)
	if size > MaxDecoded {
		return ErrTooManyValues
	}
	defer Take(owner, size)()
	return work()
}

// Take waits for size bytes. Until it calls release, the caller must not use the network, nor
// ask this package for more. The wait therefore ends, and cannot be cancelled: an answer
// that has arrived is never lost to it.
func Take(owner string, size int) (release func()) {
	switch {
	case size <= tiny:
		return func() {}
	case size <= smallWork:
		return acquire(small, size)
	}
	stored, _ := queued.LoadOrStore(owner, new(sync.Mutex))
	own := stored.(*sync.Mutex)
	own.Lock()
	giveBack := acquire(large, min(size, largeRoom))
	return func() {
		if size >= collectAfter {
			runtime.GC()
		}
		giveBack()
		own.Unlock()
	}
}

func acquire(room *semaphore.Weighted, size int) (release func()) {
	_ = room.Acquire(context.Background(), int64(size)) // it fails only when its context ends
	return func() { room.Release(int64(size)) }
}
