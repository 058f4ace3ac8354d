package approvals

import (
	"math"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/store"
)

// A Total is what a budget came to at a proposal, with that request included.
type Total struct {
	Budget string `json:"budget"`
	Amount int64  `json:"amount"`
}

var charges = store.Table[charge]("approvals.charges")

// A charge is a request's share of one total. It counts while the request is open or
// unknown, and for a window after it was applied. So of any requests applied within one
// window, the last to be proposed was judged with all the others counted.
type charge struct {
	Action  string    `json:"action"`
	Budget  string    `json:"budget"`
	Holder  string    `json:"holder,omitempty"` // a digest of the person or the value of per
	Amount  int64     `json:"amount"`
	Request string    `json:"request,omitempty"`
	Applied time.Time `json:"applied,omitzero"`
}

func (c charge) total() string    { return c.Action + "/" + c.Budget + "/" + c.Holder + "/" }
func (c charge) Key() string      { return c.total() + c.Request }
func (c charge) Lock() store.Lock { return store.Lock("budgets/" + c.Action) }

func (c charge) of(r record) charge {
	c.Request = r.ID
	return c
}

// charges returns one for each budget, in order. Nobody knows the requesters yet.
func (a *Action) charges(in Inputs) ([]charge, error) {
	shares, err := a.compiled.Shares(in.values)
	return mapSlice(shares, func(share policy.Share) charge {
		c := charge{Action: a.Name(), Budget: share.Budget, Amount: share.Amount}
		if share.Per != "" {
			c.Holder = digest(share.Per)
		}
		return c
	}), err
}

// computeBudgets works out r's budgets. Each of several requesters is charged in full, and the
// one who has spent most decides the total.
func (r *record) computeBudgets(tx *store.Tx, a *Action, alsoSpent map[string]int64) {
	asked := r.Charges
	r.Charges = nil
	for i, c := range asked {
		b, holders := a.def.Budgets[i], []string{c.Holder}
		if b.PerRequester {
			holders = nil
			for _, p := range r.Requesters {
				holders = append(holders, digest(p.Name+c.Holder))
			}
		}
		total := Total{Budget: b.Name}
		for _, c.Holder = range holders {
			total.Amount = max(total.Amount, r.sumCharges(tx, c, b.Window))
			r.Charges = append(r.Charges, c)
		}
		total.Amount = addCapped(total.Amount, alsoSpent[b.Name])
		r.Budgets = append(r.Budgets, total)
	}
}

// sumCharges returns c's total, and notes the charges that have left the window.
func (r *record) sumCharges(tx *store.Tx, c charge, window time.Duration) int64 {
	sum := c.Amount
	for _, other := range charges.Scan(tx, store.Range{Prefix: c.total()}) {
		if !other.Applied.IsZero() && tx.Now().Sub(other.Applied) >= window {
			r.expiredCharges = append(r.expiredCharges, other)
		} else {
			sum = addCapped(sum, other.Amount)
		}
	}
	return sum
}

func addCapped(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// settleCharges gives a share back only if nothing was applied.
func (r record) settleCharges(tx *store.Tx) {
	for _, c := range r.Charges {
		switch c = c.of(r); r.State {
		case Unknown:
		case Applied, Redeemed:
			c.Applied = tx.Now()
			charges.Put(tx, c)
		default:
			charges.Delete(tx, c)
		}
	}
}
