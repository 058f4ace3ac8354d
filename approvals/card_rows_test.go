package approvals_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
)

// deskWithItems has an action whose fact is the rows of query.
func deskWithItems(t *testing.T, query, more string) *desk {
	d := newDesk(t, probe("n: {type: integer}", fmt.Sprintf(`facts: {items: {sql: {db: helpdesk, rows: true, query: "%s"}%s}}
    rules: [{when: "facts.items.exists(row, row.qty > 50)", deny: Too many.}, {approve: {by: [leads]}}]
    card: {tables: [items]}`, query, more))...)
	d.exec("CREATE TABLE items (id INTEGER, name TEXT, qty INTEGER); INSERT INTO items VALUES (10, 'Red cup', 1), (9, 'Jug', 2)")
	return d
}

func TestRowsAreShownAsAStoredTable(t *testing.T) {
	d := deskWithItems(t, "SELECT * FROM items WHERE qty >= :n", "")
	card := terminal.Card(d.propose("probe", `{"n":1}`, support1))
	assert.Regexp(t, `2 in all \(stored text\)\n.*id \| name +\| qty\n.*\n.*9  \| "Jug" +\| 2\n.*10 \| "Red cup" \| 1\n`, card)
	assert.NotContains(t, card, "written by the agent")
	assert.Equal(t, []string{"items: operator((no rows))"}, sketch(d.propose("probe", `{"n":3}`, support1).Card.Facts))
	d.exec("UPDATE items SET qty = 51 WHERE id = 9")
	assert.Equal(t, "Too many.", d.submit("probe", `{"n":1}`, support1).Reason)
}

func TestAnyChangeInTheRowsMakesARequestStale(t *testing.T) {
	const (
		all     = "SELECT * FROM items"
		reorder = "UPDATE items SET rowid = 99 WHERE id = 10"
		jug     = `{"id":9,"name":"Jug","qty":2}`
	)
	for name, c := range map[string]struct {
		query, more, change string
		want                []string
	}{
		"a cell":       {all, "", "UPDATE items SET qty = 3 WHERE id = 9", []string{"items[id=9].qty: 2 → 3"}},
		"a row goes":   {all, "", "DELETE FROM items WHERE id = 9", []string{"items: " + jug + " → (none)"}},
		"a row again":  {all, "", "INSERT INTO items VALUES (9, 'Jug', 2)", []string{"items: (none) → " + jug}},
		"no key":       {"SELECT qty FROM items WHERE id = 9", "", "UPDATE items SET qty = 3", []string{`items: {"qty":2} → (none)`, `items: (none) → {"qty":3}`}},
		"no ORDER BY":  {all, "", reorder, nil},
		"ORDER BY":     {"SELECT qty FROM items ORDER BY rowid", "", reorder, []string{`the order of items: [{"qty":1},{"qty":2}] → [{"qty":2},{"qty":1}]`}},
		"not bound":    {all, ", bind: false", "DELETE FROM items", nil},
		"not selected": {all, `, select: "value.map(row, {'qty': row.qty})"`, "UPDATE items SET name = 'Pot'", nil},
	} {
		t.Run(name, func(t *testing.T) {
			d := deskWithItems(t, c.query, c.more)
			r := d.propose("probe", `{"n":1}`, support1)
			d.exec(c.change)
			d.must(lead1, approvals.Approve, r)
			d.work()
			r = d.settled(r)
			var changes []string
			for _, change := range r.Changes {
				changes = append(changes, change.Name+": "+change.Old.Text+" → "+change.New.Text)
			}
			assert.Equal(t, c.want, changes)
			if c.want == nil {
				require.Equal(t, approvals.Applied, r.State, r.Reason)
			} else {
				assert.Equal(t, approvals.Stale, r.State)
				assert.Zero(t, d.refunds())
			}
		})
	}
}

func TestRowsThatOutgrowTheLimitStopTheWrite(t *testing.T) {
	d := deskWithItems(t, "SELECT * FROM items", "")
	r := d.propose("probe", `{"n":1}`, support1)
	d.exec("WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 199) INSERT INTO items SELECT n, '', 0 FROM s")
	assert.Contains(t, d.submit("probe", `{"n":2}`, support1).Reason, "more than 200 rows")
	d.must(lead1, approvals.Approve, r)
	d.work()
	assert.Contains(t, d.settled(r).Reason, "more than 200 rows")
	assert.Zero(t, d.refunds())
}
