package store

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// makeWayAfter is how long a job may wait for something else before it makes way.
const makeWayAfter = 250 * time.Millisecond

// slots counts the jobs that this process is running, and says which may start next.
type slots struct {
	mu    sync.Mutex
	pools map[string]*pool // by share, or by queue for the jobs that are in no share
}

type pool struct {
	share            string
	limit, perPerson int

	used    int
	usedBy  map[backlog]int
	madeWay int     // running jobs that are not counted in used
	last    backlog // the one whose turn it was last

	nextSuspect chan struct{} // a lock
}

func newPool(share string, limit int) *pool {
	p := &pool{share: share, limit: limit, perPerson: limit, usedBy: map[backlog]int{}, nextSuspect: make(chan struct{}, 1)}
	if share != "" {
		p.perPerson -= limit / 4
	}
	return p
}

// A slot is one running job's place in its pool.
type slot struct {
	pool     *pool
	backlog  backlog
	madeWay  bool
	released bool
}

func (p *pool) count(b backlog, change int) {
	p.used += change
	if p.usedBy[b] += change; p.usedBy[b] == 0 {
		delete(p.usedBy, b)
	}
}

// poolOf needs the lock.
func (s *slots) poolOf(b backlog, queueLimit int) *pool {
	name := cmp.Or(b.share(), string(b))
	if s.pools[name] == nil {
		s.pools[name] = newPool(b.share(), cmp.Or(b.limit(), queueLimit))
	}
	return s.pools[name]
}

// fullShares lists the shares in which no job can start.
func (s *slots) fullShares() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	full := []string{}
	for _, p := range s.pools {
		if p.share != "" && p.used >= p.limit {
			full = append(full, p.share)
		}
	}
	return full
}

// divide says how many jobs each of the backlogs, which are sorted, may start.
func (s *slots) divide(ready []backlog, workers map[string]*worker) map[backlog]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	rivals := map[*pool][]backlog{}
	for _, b := range ready {
		if w := workers[b.queue()]; w != nil {
			p := s.poolOf(b, w.limit)
			rivals[p] = append(rivals[p], b)
		}
	}
	room := map[backlog]int{}
	for p, backlogs := range rivals {
		p.divide(backlogs, room)
	}
	return room
}

// divide goes round the backlogs from where it left off, and gives each an equal part.
func (p *pool) divide(backlogs []backlog, room map[backlog]int) {
	next := max(slices.IndexFunc(backlogs, func(b backlog) bool { return b > p.last }), 0)
	free := p.limit - p.used
	for i, b := range slices.Concat(backlogs[next:], backlogs[:next]) {
		left := len(backlogs) - i
		if n := min((free+left-1)/left, p.perPerson-p.usedBy[b]); n > 0 {
			room[b], p.last = n, b
			free -= n
		}
	}
}

func (s *slots) take(b backlog, queueLimit int) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.poolOf(b, queueLimit)
	p.count(b, +1)
	return &slot{pool: p, backlog: b}
}

func (s *slots) release(held *slot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held.comeBack()
	held.pool.count(held.backlog, -1)
	held.released = true
}

func (held *slot) makeWay() {
	if p := held.pool; !held.madeWay && !held.released && p.madeWay < p.limit {
		held.madeWay = true
		p.madeWay++
		p.count(held.backlog, -1)
	}
}

func (held *slot) comeBack() {
	if held.madeWay {
		held.madeWay = false
		held.pool.madeWay--
		held.pool.count(held.backlog, +1)
	}
}

// MakeWay is for a job that is about to wait for something outside its share, which may hang.
// If the wait is long, another job may start in its place, so a share can be running up to
// twice its limit. The job calls done when the wait is over.
func (j *Job) MakeWay() (done func()) {
	if j.letNextStart != nil {
		j.letNextStart() // it may be waiting for that very job
	}
	s := &j.store.slots
	var over bool
	timer := time.AfterFunc(makeWayAfter, func() {
		s.mu.Lock()
		defer j.store.signals.raise(jobsTopic)
		defer s.mu.Unlock()
		if !over {
			j.slot.makeWay()
		}
	})
	return func() {
		timer.Stop()
		s.mu.Lock()
		defer s.mu.Unlock()
		over = true
		j.slot.comeBack()
	}
}
