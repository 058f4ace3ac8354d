package approvals_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
)

func deskWithPrices(t *testing.T, tables string) *desk {
	d := newDesk(t, probe("n: {type: integer}, fees: {type: array, optional: true}", fmt.Sprintf(
		`facts: {items: {sql: {db: helpdesk, rows: true, query: "SELECT * FROM items"}}}
    %s
    card: {tables: %s}`, askLeads, tables))...)
	d.exec("CREATE TABLE items (id, name, price, bin); INSERT INTO items VALUES (1, '$9.00', 123456, 7), (2, 'Jug', NULL, 8)")
	return d
}

func TestColumnsHaveAnOrderAndACurrencyAndNoneIsHidden(t *testing.T) {
	d := deskWithPrices(t, "{items: [name, {price: USD}], fees: [{fees: JPY}]}")
	r := d.propose("probe", `{"n":1,"fees":[500,-20]}`, support1)
	assert.Equal(t, &approvals.Table{
		Columns: []string{"name", "price", "bin", "id"},
		Rows:    [][]string{{`"$9.00"`, "$1,234.56", "7", "1"}, {`"Jug"`, "null", "8", "2"}},
	}, r.Card.Facts[0].Table)
	assert.Equal(t, [][]string{{"500 JPY"}, {"-20 JPY"}}, r.Card.Arguments[1].Table.Rows)

	d.exec("UPDATE items SET price = 99 WHERE id = 1")
	d.must(lead1, approvals.Approve, r)
	d.work()
	changes := d.settled(r).Changes
	require.Len(t, changes, 1)
	assert.Equal(t, []string{"items[id=1].price", "$1,234.56", "$0.99"}, []string{changes[0].Name, changes[0].Old.Money, changes[0].New.Money})
}

func TestAColumnThatCannotBeShownRefusesTheProposal(t *testing.T) {
	for tables, want := range map[string]string{
		"{items: [{cost: USD}]}": "its table items: there is no column cost",
		"{items: [{name: USD}]}": "its table items: money needs a whole number, which name is not",
		"{fees: [{fees: USD}]}":  "its table fees: money needs a whole number, which fees is not",
	} {
		t.Run(tables, func(t *testing.T) {
			r := deskWithPrices(t, tables).submit("probe", `{"n":1,"fees":[1.5]}`, support1)
			assert.Equal(t, approvals.Refused, r.State)
			assert.Contains(t, r.Reason, want)
		})
	}
}
