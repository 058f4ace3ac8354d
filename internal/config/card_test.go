package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const withRowsAndDiff = `actions:
  close:
    args:
      order: {type: string, pattern: '^ORD-[0-9]+$'}
      note: {type: string}
    facts:
      order: {sql: {db: helpdesk, query: "SELECT customer FROM orders WHERE id = :order"}}
      tickets:
        sql: {db: helpdesk, rows: true, query: "SELECT id FROM tickets WHERE order_id = :order"}
    rules:
      - when: size(facts.tickets) == 0
        deny: None.
      - approve: {by: [leads]}
    card:
      title: Close
      tables: [tickets]
      diffs:
        Note: {before: "{{.facts.order.customer}}", after: "{{.args.note}}"}
    run: {sql: {db: helpdesk, exec: "DELETE FROM tickets WHERE order_id = :order"}}
`

func rowsAndDiffWith(t *testing.T, old, replacement string) string {
	require.Contains(t, withRowsAndDiff, old)
	return edit(t, "actions:\n", strings.Replace(withRowsAndDiff, old, replacement, 1))
}

func TestWrongUsesOfRowsAndDiffs(t *testing.T) {
	const sides = `{before: "{{.facts.order.customer}}", after: "{{.args.note}}"}`
	for _, c := range []struct{ old, new, want string }{
		{"rows: true", "rows: 10", "write true or false"},
		{"      tickets:\n", "      tickets:\n        rows: true\n", "belongs under `sql`"},
		{"exec:", "rows: true, exec:", `unknown key "rows"`},
		{"rows: true, ", "", "facts.tickets is one row, not a list; set `rows: true`"},
		{"[tickets]", "[facts.order]", "facts.order is one row"},
		{"[tickets]", "[tikets]", "args are: order, note; and facts.tikets is not defined"},
		{"[tickets]", "[facts.tickets.id]", "not a whole argument or fact"},
		{"[tickets]", "{tikets: [id]}", "facts.tikets is not defined"},
		{"[tickets]", "{tickets: [id, {id: USD}]}", "the column id is named twice"},
		{"[tickets]", "{tickets: [id USD]}", "for money, write {price: USD}"},
		{"[tickets]", "{tickets: [{id: dollars}]}", "not an ISO 4217 currency code"},
		{"[tickets]", "{tickets: [{id: USD, fee: USD}]}", "write one column and its currency"},
		{"[tickets]", "{tickets: {id: USD}}", "expected a list"},
		{"size(facts.tickets) == 0", "facts.tickets == null", "never null; for no rows, write size(facts.tickets) == 0"},
		{"size(facts.tickets) == 0", "facts.tickets.id == 1", "facts.tickets.exists(row, row.id == …)"},
		{"title: Close", "title: Close {{.facts.tickets.id}}", "list of rows, so it has no id"},
		{"DELETE FROM tickets WHERE order_id = :order", "DELETE FROM tickets WHERE id = :facts.tickets.id", "list of rows, so it has no id"},
		{"title: Close", "title: Close {{.args.note}}", "is free text"},
		{sides, `"{{.args.note}}"`, "with the keys before, after"},
		{sides, `{after: "{{.args.note}}"}`, "before is missing"},
		{"before:", "befor:", `did you mean "before"?`},
		{`"{{.args.note}}"`, `{{.args.note}}`, "quotes"},
		{"{{.args.note}}", "{{.args.text}}", "diffs.Note.after: args.text is not defined"},
		{"{{.args.note}}", "{{.args.note.body}}", "write .args.note"},
		{"{{.args.note}}", "{{.result}}", "cannot use .result"},
		{"{{.args.note}}", "{{.facts.order.customer}}", "are the same"},
	} {
		problems := refuse(t, t.TempDir(), rowsAndDiffWith(t, c.old, c.new), env())
		if assert.Len(t, problems, 1, c.new) {
			assert.Contains(t, problems[0].Message, c.want)
		}
	}
}

func TestRowsAndDiffsArePartOfThePolicyVersion(t *testing.T) {
	dir := t.TempDir()
	text := rowsAndDiffWith(t, "      tables: [tickets]\n", "")
	assert.NoError(t, compileSchema(t).Validate(parse(t, text)))
	versions := map[string]bool{}
	for _, text := range []string{text, strings.Replace(text, "rows: true", "rows: false", 1), strings.Replace(text, "{{.args.note}}", "{{.args.note}} ", 1)} {
		versions[load(t, dir, text, env()).Actions[0].Version()] = true
	}
	assert.Len(t, versions, 3)
}

func TestColumnsArePartOfThePolicyVersion(t *testing.T) {
	dir := t.TempDir()
	version := func(tables string) string {
		text := rowsAndDiffWith(t, "[tickets]", tables)
		assert.NoError(t, compileSchema(t).Validate(parse(t, text)))
		return load(t, dir, text, env()).Actions[0].Version()
	}
	assert.Equal(t, version("[tickets]"), version("{tickets: []}"))
	assert.NotEqual(t, version("[tickets]"), version("{tickets: [id]}"))
	assert.NotEqual(t, version("{tickets: [{id: EUR}]}"), version("{tickets: [{id: USD}]}"))
}
