package approvals_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

func (d *desk) revocable(account identity.Account) (n int) {
	require.NoError(d.t, d.store.View(d.ctx, func(tx *store.Tx) error {
		n = len(d.Revocable(tx, account, approvals.Page{Limit: 50}))
		return nil
	}))
	return n
}

func TestListingOnesOwnGrantsCostsTheSameAtTenTimesTheOthers(t *testing.T) {
	d := newSerialDesk(t, priorityRule, grantRule)
	allocations := func(more int) float64 {
		for range more {
			d.must(lead1, approvals.ApproveAndGrant, d.propose("set_priority", raise, support1))
		}
		return testing.AllocsPerRun(5, func() { assert.Zero(t, d.revocable(finance1)) })
	}
	usual, large := allocations(2), allocations(18)
	assert.Less(t, large, 1.3*usual)
	assert.Equal(t, 20, d.revocable(support1))
}

func TestAGrantOfTheFirstReleaseIsListedForThoseWhoCanRevokeIt(t *testing.T) {
	d := newDesk(t, priorityRule, grantRule, "admins: [leads]", "admins: [finance]")
	giver := d.propose("set_priority", raise, support1)
	d.must(lead1, approvals.ApproveAndGrant, giver)
	d.update(giver.ID, func(tx *store.Tx) { approvals.ListAsFormat1(tx, giver.ID) })
	require.NoError(t, d.Review(d.ctx)) // as at every start
	for account, want := range map[identity.Account]int{support1: 1, lead2: 1, finance1: 1, support2: 0} {
		assert.Equal(t, want, d.revocable(account), account)
	}
}
