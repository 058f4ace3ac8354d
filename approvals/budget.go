package approvals

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/store"
)

// A Total is what a budget came to at a proposal, with that request included.
type Total struct {
	Budget string `json:"budget"`
	Amount int64  `json:"amount"`
	// Money is Amount with its currency, if the action's templates give it one.
	Money string `json:"money,omitempty"`
	// Limit is the most before the rules treat the request differently, in the same unit. It is
	// empty if they state none. Of several, it is the highest that Amount is Over, or else the lowest.
	Limit string `json:"limit,omitempty"`
	Over  bool   `json:"over,omitzero"`
}

// String words the total, as in "daily at $189.00, over its limit of $50.00".
func (t Total) String() string {
	text := t.Budget + " at " + cmp.Or(t.Money, strconv.FormatInt(t.Amount, 10))
	switch {
	case t.Over:
		return text + ", over its limit of " + t.Limit
	case t.Limit != "":
		return text + " of " + t.Limit
	}
	return text
}

// describeBudgets returns totals with their units, and their limits under a's rules.
func (a *Action) describeBudgets(totals []Total, in Inputs, s policy.Situation) []Total {
	return mapSlice(totals, func(t Total) Total {
		t = Total{Budget: t.Budget, Amount: t.Amount, Money: a.card.BudgetMoney(in.values, t.Budget, t.Amount)}
		if most, found := a.compiled.Limit(t.Budget, in.values, s); found {
			t.Limit, t.Over = cmp.Or(a.card.BudgetMoney(in.values, t.Budget, most), strconv.FormatInt(most, 10)), t.Amount > most
		}
		return t
	})
}

// charges holds those that are not applied. Format 1 kept the applied ones here too.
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

// computeBudgets works out r's budgets, and writes nothing. Each of several requesters is
// charged in full, and the one who has spent most decides the total.
func (r *record) computeBudgets(tx *store.Tx, a *Action, alsoSpent map[string]int64, earlier []*record) {
	asked := r.Charges
	r.Charges = nil
	for i, c := range asked {
		b := a.def.Budgets[i]
		total := Total{Budget: b.Name}
		for _, c.Holder = range r.holders(b, c) {
			spent := readBalance(tx, c)
			spent.expire(tx, b.Window)
			total.Amount = max(total.Amount, addCapped(addCapped(spent.amount(), c.spentBy(earlier)), c.Amount))
			r.Charges, r.balances = append(r.Charges, c), append(r.balances, spent)
		}
		total.Amount = addCapped(total.Amount, alsoSpent[b.Name])
		r.Budgets = append(r.Budgets, total)
	}
}

// holders returns whose totals of b a charge goes to.
func (r *record) holders(b Budget, c charge) []string {
	if !b.PerRequester {
		return []string{c.Holder}
	}
	return mapSlice(names(r.Requesters), func(name string) string { return digest(name + c.Holder) })
}

// spentBy adds up what steps that are not stored yet take from c's total.
func (c charge) spentBy(steps []*record) (sum int64) {
	for _, step := range steps {
		for _, other := range step.Charges {
			if other.Action == c.Action && other.Budget == c.Budget && other.Holder == c.Holder {
				sum = addCapped(sum, other.Amount)
			}
		}
	}
	return sum
}

// saveBalances keeps what computeBudgets found, even for a proposal that is refused. Otherwise
// each later one would read the same expired charges.
func (r record) saveBalances(tx *store.Tx) {
	for _, b := range r.balances {
		b.save(tx)
	}
}

// putCharges stores r's charges as applied at that time, or as open if it is zero.
func (r record) putCharges(tx *store.Tx, applied time.Time) {
	for _, c := range r.Charges {
		c.Applied = applied
		changeBalance(tx, c, func(b *balance) { b.put(tx, c.of(r)) })
	}
}

func addCapped(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// settleCharges gives a share back only if nothing was applied.
func (r record) settleCharges(tx *store.Tx) {
	if r.State == Unknown {
		return
	}
	for _, c := range r.Charges {
		changeBalance(tx, c, func(b *balance) {
			b.delete(tx, c.of(r))
			if r.State == Applied || r.State == Redeemed {
				c.Applied = tx.Now()
				b.put(tx, c.of(r))
			}
		})
	}
}
