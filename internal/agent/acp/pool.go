package acp

import (
	"context"
	"sync"
	"time"
)

// A seat is one thread's right to a process. Only whoever took it may touch program.
type seat struct {
	thread  string
	program *program // nil until one is started
	taken   bool
	left    time.Time
	reaper  *time.Timer
}

func (s *seat) vacate() {
	if s.program != nil {
		s.program.end()
		s.program = nil
	}
}

// A pool bounds the processes, and ends those that have been idle for long.
type pool struct {
	size int
	idle time.Duration

	mu      sync.Mutex
	seats   map[string]*seat
	changed chan struct{}
	closed  bool
}

func newPool(size int, idle time.Duration) *pool {
	return &pool{size: size, idle: idle, seats: map[string]*seat{}, changed: make(chan struct{})}
}

// take returns the thread's seat, ending another thread's idle process if that makes room.
func (p *pool) take(ctx context.Context, thread string) (*seat, error) {
	for {
		s, changed := p.claim(thread)
		switch {
		case s == nil:
			select {
			case <-changed:
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
		case s.thread == thread:
			return s, nil
		default:
			p.evict(s)
		}
	}
}

// claim takes the thread's own seat or, if there is no room for one, the longest idle.
func (p *pool) claim(thread string) (*seat, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.seats[thread]
	if s == nil && len(p.seats) < p.size {
		s = &seat{thread: thread}
		p.seats[thread] = s
	}
	if s == nil {
		for _, other := range p.seats {
			if !other.taken && (s == nil || other.left.Before(s.left)) {
				s = other
			}
		}
	}
	if s == nil || !s.seize() {
		return nil, p.changed
	}
	return s, nil
}

// seize needs the pool's lock.
func (s *seat) seize() bool {
	if s.taken {
		return false
	}
	if s.reaper != nil {
		s.reaper.Stop()
	}
	s.taken = true
	return true
}

func (p *pool) leave(s *seat) {
	p.mu.Lock()
	keep := !p.closed && s.program != nil && s.program.alive()
	if keep {
		s.taken, s.left = false, time.Now()
		s.reaper = time.AfterFunc(p.idle, func() { p.reap(s) })
		p.announce()
	}
	p.mu.Unlock()
	if !keep {
		p.evict(s)
	}
}

func (p *pool) reap(s *seat) {
	p.mu.Lock()
	idle := s.seize()
	p.mu.Unlock()
	if idle {
		p.evict(s)
	}
}

// evict frees a taken seat only once its process is gone, so the bound always holds.
func (p *pool) evict(s *seat) {
	s.vacate()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.seats, s.thread)
	p.announce()
}

func (p *pool) announce() {
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *pool) close() {
	var ending sync.WaitGroup
	p.mu.Lock()
	p.closed = true
	for _, s := range p.seats {
		ending.Go(func() { p.reap(s) })
	}
	p.mu.Unlock()
	ending.Wait()
}
