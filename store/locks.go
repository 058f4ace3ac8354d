package store

import (
	"context"
	"sync"
)

// lockTable holds named locks within one process. Only locks in use take memory.
type lockTable struct {
	mu    sync.Mutex
	inUse map[Lock]*namedLock
}

type namedLock struct {
	held  chan struct{}
	users int // the holder and those who wait
}

// acquire takes all of locks in the order given, or none.
func (t *lockTable) acquire(ctx context.Context, locks []Lock) (unlock func(), err error) {
	if len(locks) == 0 {
		return func() {}, nil
	}
	name := locks[0]
	lock := t.join(name)
	select {
	case lock.held <- struct{}{}:
	case <-ctx.Done():
		t.leave(name)
		return nil, ctx.Err()
	}
	unlockFirst := func() {
		<-lock.held
		t.leave(name)
	}
	unlockRest, err := t.acquire(ctx, locks[1:])
	if err != nil {
		unlockFirst()
		return nil, err
	}
	return func() { unlockRest(); unlockFirst() }, nil
}

func (t *lockTable) join(name Lock) *namedLock {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.inUse == nil {
		t.inUse = map[Lock]*namedLock{}
	}
	if t.inUse[name] == nil {
		t.inUse[name] = &namedLock{held: make(chan struct{}, 1)}
	}
	t.inUse[name].users++
	return t.inUse[name]
}

func (t *lockTable) leave(name Lock) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.inUse[name].users--; t.inUse[name].users == 0 {
		delete(t.inUse, name)
	}
}
