package memory

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

var (
	answers = &pool{size: 32 << 20, small: 64 << 10}
	kept    = &pool{size: 64 << 20, small: 128 << 10}

	// Each step in the order of taking has turns of its own, so that none waits for an earlier one.
	callerTurns, requestTurns, answerTurns turns
)

// A turn lets a hold go beyond its pool. There are mostTurns at a time, and all but one of
// them cover usualTurn bytes, which is enough for any answer of an HTTP API.
const mostTurns, usualTurn = 8, 4 << 20

// turns are guarded by the mutex of their holds' pool.
type turns struct {
	taken     int
	unlimited *Hold // the one whose turn covers any size
}

// A pool is one part of the allowance.
type pool struct {
	size  int
	small int // so much of each hold is not counted

	mu      sync.Mutex
	used    int
	owners  map[string]share
	waiting []*waiter // oldest first
}

// A share is what one owner has of a pool.
type share struct {
	used      int
	turnTaken bool
}

type waiter struct {
	hold    *Hold
	size    int
	granted chan struct{}
}

// A Hold is the memory of one piece of work. The nil Hold counts nothing and never waits.
type Hold struct {
	pool  *pool
	turns *turns
	// These are guarded by the pool's mutex.
	owner    string
	counted  int
	hasTurn  bool
	released bool
}

// ForKeeping returns an empty hold for what an agent or a token keeps through slow calls.
func ForKeeping() *Hold { return &Hold{pool: kept, turns: &callerTurns} }

// ForRequest is [ForKeeping] for a request's arguments and facts.
func ForRequest() *Hold { return &Hold{pool: kept, turns: &requestTurns} }

type answerKey struct{}

// ForAnswer returns a context in which a back end finds the hold for its answer. The caller
// releases that once it has no more use for the answer's bytes.
func ForAnswer(ctx context.Context) (context.Context, *Hold) {
	h := &Hold{pool: answers, turns: &answerTurns}
	return context.WithValue(ctx, answerKey{}, h), h
}

// Answer returns the hold that [ForAnswer] put in ctx, or nil.
func Answer(ctx context.Context) *Hold {
	h, _ := ctx.Value(answerKey{}).(*Hold)
	return h
}

// TryGrow makes h hold at least size bytes in all, if that takes no waiting. owner names
// what the work depends on, such as a back end. A hold stays with its first owner.
func (h *Hold) TryGrow(owner string, size int) bool {
	if h == nil || size <= h.pool.small {
		return true
	}
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	if h.owner == "" {
		h.owner = owner
	}
	return h.pool.grant(h, size)
}

// Grow is [Hold.TryGrow], but waits.
func (h *Hold) Grow(ctx context.Context, owner string, size int) error {
	if h.TryGrow(owner, size) {
		return nil
	}
	p, w := h.pool, &waiter{h, size, make(chan struct{})}
	p.mu.Lock()
	p.waiting = append(p.waiting, w)
	p.wake() // there may be room by now
	p.mu.Unlock()
	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
		p.mu.Lock()
		defer p.mu.Unlock()
		p.waiting = slices.DeleteFunc(p.waiting, func(other *waiter) bool { return other == w })
		return fmt.Errorf("%w: %w", ErrNoRoom, ctx.Err())
	}
}

// Shrink gives back what h holds beyond size.
func (h *Hold) Shrink(size int) {
	if h == nil {
		return
	}
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	h.pool.takeBack(h, max(size-h.pool.small, 0))
}

// Release gives back all that h holds, for good.
func (h *Hold) Release() {
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	h.released = true
	h.pool.takeBack(h, 0)
}

// takeBack leaves h with keep bytes. It keeps the owner's turn only if it needs that for them.
func (p *pool) takeBack(h *Hold, keep int) {
	if keep > h.counted || keep == h.counted && !h.hasTurn {
		return
	}
	s, less := p.owners[h.owner], h.counted-keep
	p.used, s.used, s.turnTaken = p.used-less, s.used-less, s.turnTaken && !h.hasTurn
	if h.hasTurn {
		h.turns.taken--
	}
	if h.turns.unlimited == h {
		h.turns.unlimited = nil
	}
	h.counted, h.hasTurn = keep, false
	p.setShare(h.owner, s)
	p.wake()
}

// grant takes from the pool, or else takes the owner's turn. So holds that have each
// got a part of what they need cannot keep one another from finishing.
func (p *pool) grant(h *Hold, size int) bool {
	s, more := p.owners[h.owner], size-p.small-h.counted
	switch {
	case more <= 0, h.released, h.hasTurn && more <= usualTurn, h.turns.unlimited == h:
		return true
	case p.used+more <= p.size && s.used+more <= p.size/2:
		p.used, s.used, h.counted = p.used+more, s.used+more, h.counted+more
	case !h.hasTurn && (s.turnTaken || h.turns.taken == mostTurns), more > usualTurn && h.turns.unlimited != nil:
		return false
	default:
		if !h.hasTurn {
			h.turns.taken++
		}
		if more > usualTurn {
			h.turns.unlimited = h
		}
		s.turnTaken, h.hasTurn = true, true
	}
	p.setShare(h.owner, s)
	return true
}

func (p *pool) setShare(owner string, s share) {
	if p.owners == nil {
		p.owners = map[string]share{}
	}
	if p.owners[owner] = s; s == (share{}) {
		delete(p.owners, owner)
	}
}

func (p *pool) wake() {
	var still []*waiter
	for _, w := range p.waiting {
		if p.grant(w.hold, w.size) {
			close(w.granted)
		} else {
			still = append(still, w)
		}
	}
	p.waiting = still
}
