package approvals

import (
	"hash/maphash"
	"math"
	"math/bits"
	"time"
)

// A replayLedger counts budgets and once_per values as the next policy defines them. It counts
// each twice: for what happened, and for what would have. Keys are hashes, since a long log has many.
type replayLedger struct {
	seed   maphash.Seed
	totals map[uint64]sum
	taken  map[uint64]int32
	// applied holds the charges that are within each length of window, oldest first.
	applied map[time.Duration][]appliedShare
}

// A course is one of the two histories that a replay follows.
type course byte

const (
	happened course = iota
	wouldHappen
)

// A claim is what one request holds in one course.
type claim struct {
	shares []heldShare
	once   uint64 // zero for none
}

type heldShare struct {
	total  uint64
	amount uint64
	window time.Duration
}

type appliedShare struct {
	total, amount uint64
	at            int64 // Unix nanoseconds
}

// A sum has 128 bits, since one that had been capped could not be taken from again.
type sum struct{ high, low uint64 }

func newReplayLedger() replayLedger {
	return replayLedger{maphash.MakeSeed(), map[uint64]sum{}, map[uint64]int32{}, map[time.Duration][]appliedShare{}}
}

func (l replayLedger) key(c course, action, budget, holder string) uint64 {
	return maphash.Comparable(l.seed, struct {
		course
		action, budget, holder string
	}{c, action, budget, holder})
}

// claimOf returns what r would hold, once it has its charges and its once_per value.
func (l replayLedger) claimOf(c course, a *Action, r *record) (held claim) {
	for i, asked := range r.Charges {
		b := a.def.Budgets[i]
		for _, holder := range r.holders(b, asked) {
			held.shares = append(held.shares, heldShare{l.key(c, r.Action, b.Name, holder), uint64(asked.Amount), b.Window}) //nolint:gosec // never negative
		}
	}
	if r.OnceKey != "" {
		held.once = l.key(c, r.Action, "", r.OnceKey)
	}
	return held
}

// total is r's i-th budget, with r included.
func (l replayLedger) total(c course, a *Action, r *record, i int) (total int64) {
	for _, holder := range r.holders(a.def.Budgets[i], r.Charges[i]) {
		spent := l.totals[l.key(c, r.Action, r.Charges[i].Budget, holder)]
		if spent.high > 0 || spent.low > math.MaxInt64 {
			return math.MaxInt64
		}
		total = max(total, addCapped(int64(spent.low), r.Charges[i].Amount))
	}
	return total
}

// takers counts the requests that hold r's once_per value.
func (l replayLedger) takers(c course, r *record) int64 {
	return int64(l.taken[l.key(c, r.Action, "", r.OnceKey)])
}

func (l replayLedger) hold(c claim) {
	for _, share := range c.shares {
		s := l.totals[share.total]
		low, carry := bits.Add64(s.low, share.amount, 0)
		l.totals[share.total] = sum{s.high + carry, low}
	}
	if c.once != 0 {
		l.taken[c.once]++
	}
}

// release gives back all of a claim that was held.
func (l replayLedger) release(c claim) {
	for _, share := range c.shares {
		l.subtract(share.total, share.amount)
	}
	if l.taken[c.once]--; l.taken[c.once] <= 0 {
		delete(l.taken, c.once)
	}
}

func (l replayLedger) subtract(total, amount uint64) {
	s := l.totals[total]
	low, borrow := bits.Sub64(s.low, amount, 0)
	if l.totals[total] = (sum{s.high - borrow, low}); l.totals[total] == (sum{}) {
		delete(l.totals, total)
	}
}

// apply starts the windows of a claim that was held.
func (l replayLedger) apply(c claim, at time.Time) {
	for _, share := range c.shares {
		l.applied[share.window] = append(l.applied[share.window], appliedShare{share.total, share.amount, at.UnixNano()})
	}
}

// expire takes out the charges that were applied a window ago or more.
func (l replayLedger) expire(now time.Time) {
	for window, shares := range l.applied {
		for ; len(shares) > 0 && now.Sub(time.Unix(0, shares[0].at)) >= window; shares = shares[1:] {
			l.subtract(shares[0].total, shares[0].amount)
		}
		l.applied[window] = shares
	}
}
