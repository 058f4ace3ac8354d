package approvals

import (
	"math"
	"math/big"
	"time"

	"github.com/countersign-dev/countersign/store"
)

var (
	balances       = store.Table[balance]("approvals.balances")
	appliedCharges = store.Table[appliedCharge]("approvals.applied_charges")
)

// An appliedCharge is keyed by its time, so that those which have left the window are found
// without reading the rest.
type appliedCharge struct{ charge }

func (c appliedCharge) Key() string { return c.total() + timeKey(c.Applied) + "/" + c.Request }

func timeKey(t time.Time) string { return t.UTC().Format("20060102150405.000000000") }

// A balance is the sum of one total's stored charges, so that a proposal need not read them.
// Every change to those charges goes through it.
type balance struct {
	Action string `json:"action"`
	Total  string `json:"total"`
	// Sum cannot overflow, since a sum that had been capped could not be taken from again.
	Sum     *big.Int `json:"sum"`
	Charges int      `json:"charges"`

	// These are written by save.
	unfiled []charge // applied ones that format 1 left among the open ones
	expired []charge
	changed bool
}

func (b balance) Key() string      { return b.Total }
func (b balance) Lock() store.Lock { return charge{Action: b.Action}.Lock() }

// readBalance returns the balance of c's total. It writes nothing. Format 1 kept no balances,
// so one that is missing is added up from the charges.
func readBalance(tx *store.Tx, c charge) *balance {
	b, found := balances.Get(tx, c.total())
	if found {
		return &b
	}
	b = balance{Action: c.Action, Total: c.total(), Sum: new(big.Int)}
	for _, old := range charges.Scan(tx, store.Range{Prefix: b.Total}) {
		if b.add(old); !old.Applied.IsZero() {
			b.unfiled = append(b.unfiled, old)
		}
	}
	return &b
}

func (b *balance) add(c charge) {
	b.Sum.Add(b.Sum, big.NewInt(c.Amount))
	b.Charges, b.changed = b.Charges+1, true
}

func (b *balance) subtract(c charge) {
	b.Sum.Sub(b.Sum, big.NewInt(c.Amount))
	b.Charges, b.changed = b.Charges-1, true
}

// amount is the sum, capped at what a rule can read.
func (b *balance) amount() int64 {
	if !b.Sum.IsInt64() {
		return math.MaxInt64
	}
	return b.Sum.Int64()
}

// expire takes out the charges that were applied a window ago or more. It writes nothing.
func (b *balance) expire(tx *store.Tx, window time.Duration) {
	oldest := tx.Now().Add(-window).Add(time.Nanosecond) // that still counts
	for _, c := range appliedCharges.Scan(tx, store.Range{Prefix: b.Total, Before: b.Total + timeKey(oldest)}) {
		b.expired = append(b.expired, c.charge)
	}
	for _, c := range b.unfiled {
		if c.Applied.Before(oldest) {
			b.expired = append(b.expired, c)
		}
	}
	for _, c := range b.expired {
		b.subtract(c)
	}
}

func (b *balance) save(tx *store.Tx) {
	for _, c := range b.unfiled {
		charges.Delete(tx, c)
		appliedCharges.Put(tx, appliedCharge{c})
	}
	for _, c := range b.expired {
		appliedCharges.Delete(tx, appliedCharge{c})
	}
	switch {
	case !b.changed:
	case b.Charges == 0:
		balances.Delete(tx, *b)
	default:
		balances.Put(tx, *b)
	}
	b.unfiled, b.expired, b.changed = nil, nil, false
}

// changeBalance lets fn change the charges of c's total, each of which it finds in its proper table.
func changeBalance(tx *store.Tx, c charge, fn func(*balance)) {
	b := readBalance(tx, c)
	b.save(tx)
	fn(b)
	b.save(tx)
}

// put stores c, unless it is stored already.
func (b *balance) put(tx *store.Tx, c charge) {
	var stored bool
	if c.Applied.IsZero() {
		_, stored = charges.Get(tx, c.Key())
		charges.Put(tx, c)
	} else {
		_, stored = appliedCharges.Get(tx, appliedCharge{c}.Key())
		appliedCharges.Put(tx, appliedCharge{c})
	}
	if !stored {
		b.add(c)
	}
}

// delete removes c, if it is stored.
func (b *balance) delete(tx *store.Tx, c charge) {
	var stored bool
	if c.Applied.IsZero() {
		_, stored = charges.Get(tx, c.Key())
		charges.Delete(tx, c)
	} else {
		_, stored = appliedCharges.Get(tx, appliedCharge{c}.Key())
		appliedCharges.Delete(tx, appliedCharge{c})
	}
	if stored {
		b.subtract(c)
	}
}
