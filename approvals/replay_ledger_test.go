package approvals

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAReplaysLedgerCapsHugeSumsAndForgetsThemAfterTheirWindow(t *testing.T) {
	ledger, start := newReplayLedger(), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	action := &Action{def: Definition{Budgets: []Budget{{Name: "hourly", Window: time.Hour}}}}
	asking := func(amount int64) *record {
		return &record{frozen: frozen{Action: "pay", Charges: []charge{{Budget: "hourly", Amount: amount}}}}
	}
	huge, small := ledger.claimOf(happened, action, asking(math.MaxInt64)), ledger.claimOf(happened, action, asking(10))
	for _, held := range []claim{small, huge, huge} { // 8 in 64 bits
		ledger.hold(held)
	}
	assert.EqualValues(t, int64(math.MaxInt64), ledger.total(happened, action, asking(1), 0))
	assert.EqualValues(t, 1, ledger.total(wouldHappen, action, asking(1), 0))

	ledger.release(huge)
	ledger.release(huge)
	ledger.apply(small, start)
	ledger.expire(start.Add(time.Hour - time.Nanosecond))
	assert.EqualValues(t, 11, ledger.total(happened, action, asking(1), 0))
	ledger.expire(start.Add(time.Hour))
	assert.Empty(t, ledger.totals)
}
