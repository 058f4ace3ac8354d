package approvals_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

func TestPeopleSeeOnlyTheirOwnRequests(t *testing.T) {
	d := newDesk(t)
	change, own, refund := d.propose("set_priority", raise, support1), d.propose("set_priority", raise, lead1), d.propose("refund", twoRefund, support1)
	d.submit("get_ticket", `{"ticket_id":"TKT-1"}`, support1)
	d.must(finance1, approvals.Approve, refund)

	type lister func(*store.Tx, identity.Account, approvals.Page) []approvals.Request
	// One at a time, so that paging is tried too.
	all := func(list lister, account identity.Account) (ids []string) {
		d.update(change.ID, func(tx *store.Tx) {
			for page := (approvals.Page{Limit: 1}); ; ids = append(ids, page.Before) {
				found := list(tx, account, page)
				if len(found) == 0 {
					return
				}
				page.Before = found[0].ID
			}
		})
		return ids
	}
	for account, want := range map[identity.Account]struct{ waiting, involving, shown []string }{
		support1:     {nil, []string{change.ID, refund.ID}, []string{change.ID, refund.ID}},
		support2:     {},
		"U0STRANGER": {},
		lead1Alt:     {[]string{change.ID}, []string{own.ID}, []string{change.ID, own.ID}},
		lead2:        {[]string{change.ID, own.ID}, nil, []string{change.ID, own.ID}},
		finance1:     {nil, []string{refund.ID}, []string{refund.ID}},
		finance2:     {[]string{refund.ID}, nil, []string{refund.ID}},
	} {
		assert.ElementsMatch(t, want.waiting, all(d.Waiting, account), account)
		assert.ElementsMatch(t, want.involving, all(d.Involving, account), account)
		var shown []string
		d.update(change.ID, func(tx *store.Tx) {
			for _, id := range []string{change.ID, own.ID, refund.ID} {
				if r, ok := d.Show(tx, account, id); ok {
					shown = append(shown, r.ID)
				}
			}
		})
		assert.ElementsMatch(t, want.shown, shown, account)
	}
	d.must(lead2, approvals.Deny, change)
	assert.Empty(t, all(d.Waiting, lead1))
}
