package approvals_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// A format1Charge is a share of credit's budget as the first release stored it.
type format1Charge struct {
	Action  string    `json:"action"`
	Budget  string    `json:"budget"`
	Amount  int64     `json:"amount"`
	Request string    `json:"request"`
	Applied time.Time `json:"applied,omitzero"`
}

func (c format1Charge) Key() string    { return "credit/daily//" + c.Request }
func (format1Charge) Lock() store.Lock { return "budgets/credit" }

// inherit stores n such shares of one cent. They are open if applied is zero.
func (d *desk) inherit(n int, applied time.Time) {
	require.NoError(d.t, d.store.Update(d.ctx, []store.Lock{format1Charge{}.Lock()}, func(tx *store.Tx) error {
		for range n {
			store.Table[format1Charge]("approvals.charges").Put(tx, format1Charge{"credit", "daily", 1, d.store.NewID(), applied})
		}
		return nil
	}))
}

func (d *desk) count(table string) (n int) {
	require.NoError(d.t, d.store.View(d.ctx, func(tx *store.Tx) error { n = store.Table[format1Charge](table).Count(tx); return nil }))
	return n
}

func TestAProposalCostsTheSameAtTenTimesTheShares(t *testing.T) {
	// The rules refuse 100,000 cents, so a refusal too has to keep what it has added up.
	for _, cents := range []int64{1, 100_000} {
		allocations := func(shares int) float64 {
			d := newSerialDesk(t, "actions:\n", strings.Replace(creditAction("sum: args.cents"), "<= 200,", "<= 10000,", 1))
			d.inherit(shares/2, d.clock.Now())
			d.inherit(shares/2, time.Time{})
			d.inherit(shares/10, d.clock.Now().Add(-25*time.Hour))
			cost := testing.AllocsPerRun(5, func() { d.credit(cents, support1) })
			own := map[int64]int{1: 6}[cents]
			assert.EqualValues(t, shares+own, spent(d.credit(0, support1)))
			return cost
		}
		usual, large := allocations(500), allocations(5000)
		t.Logf("%d cents: %v and %v allocations", cents, usual, large)
		assert.Less(t, large, 1.3*usual)
	}
}

func TestABudgetIsAlwaysTheSumOfItsShares(t *testing.T) {
	d := newDesk(t, "actions:\n", strings.NewReplacer("<= 100,", "< 0,", "<= 200,", "<= 600,", "[leads]", "[leads], expires: 365d").Replace(creditAction("sum: args.cents")))
	d.work()
	type share struct {
		cents   int64
		applied time.Time
	}
	applied := []share{{7, d.clock.Now().Add(-20 * time.Hour)}, {11, d.clock.Now().Add(-30 * time.Hour)}}
	for _, s := range applied {
		d.inherit(int(s.cents), s.applied)
	}
	var open []approvals.Request
	cents := map[string]int64{}
	random := rand.New(rand.NewPCG(1, 2))
	forget := func() {
		_, err := d.Forget(d.ctx, d.clock.Now().Add(-time.Hour), func(*store.Tx, approvals.Request) bool { return true })
		require.NoError(t, err)
	}
	for step := range 80 {
		switch move := random.IntN(8); {
		case move == 0:
			d.clock.Advance(7 * time.Hour) // no multiple of this is near a window's end
		case move == 1:
			forget()
		case move == 2 && len(open) > 0:
			d.must(support1, approvals.Cancel, open[0])
			open = open[1:]
		case move <= 4 && len(open) > 0:
			d.update(open[0].ID, func(tx *store.Tx) { d.MarkDelivered(tx, open[0].ID) })
			d.must(lead1, approvals.Approve, open[0])
			require.Equal(t, approvals.Applied, d.settled(open[0]).State)
			applied, open = append(applied, share{cents[open[0].ID], d.clock.Now()}), open[1:]
		default:
			amount := random.Int64N(200)
			want := amount
			applied = slices.DeleteFunc(applied, func(s share) bool { return d.clock.Now().Sub(s.applied) >= 24*time.Hour })
			for _, s := range applied {
				want += s.cents
			}
			for _, r := range open {
				want += cents[r.ID]
			}
			r := d.credit(amount, support1)
			require.Equal(t, want > 600, r.State == approvals.Refused, "step %d", step)
			if r.State != approvals.Refused {
				require.Equal(t, want, spent(r), "step %d", step)
				open, cents[r.ID] = append(open, r), amount
			}
		}
	}
	for _, r := range open {
		d.must(support1, approvals.Cancel, r)
	}
	d.clock.Advance(25 * time.Hour)
	forget()
	for _, table := range []string{"approvals.charges", "approvals.applied_charges", "approvals.balances"} {
		assert.Zero(t, d.count(table), table)
	}
}

func TestABudgetPastTheLargestNumberComesBackExactly(t *testing.T) {
	d := newDesk(t, "actions:\n", strings.Replace(creditAction("sum: args.cents"), "<= 200,", "> 100,", 1))
	kept, a, b := d.credit(150, support1), d.credit(math.MaxInt64, support1), d.credit(math.MaxInt64, support1)
	assert.EqualValues(t, int64(math.MaxInt64), spent(b))
	d.must(support1, approvals.Cancel, a)
	d.must(support1, approvals.Cancel, b)
	assert.Equal(t, spent(kept)+1, spent(d.credit(1, support1)))
}
