package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestACardHasLinksATableAndTheResult(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Edits: []string{"actions:\n", `actions:
  annotate:
    args:
      ticket_id: {type: string, pattern: '^TKT-[0-9]+$'}
      items: {type: array}
    facts:
      ticket: {sql: {db: helpdesk, query: "SELECT subject FROM tickets WHERE id = :ticket_id"}}
    rules: [{approve: {by: [leads]}}]
    card:
      links: {Ticket: "https://desk.example/t/{{.args.ticket_id}}?q={{.facts.ticket.subject}}"}
      tables: [items]
      result: "{{.result.changed}} ticket changed"
    run:
      sql: {db: helpdesk, exec: "UPDATE tickets SET note = :items WHERE id = :ticket_id"}
      select: '{"changed": value.rows_affected[0]}'
`}})
	thread := r.Ask(rig.Support1, `annotate ticket_id=TKT-1 items='[{"sku":"jar","n":12},{"sku":"a\nb | 3 &lt;!here&gt;"}]'`)
	card := thread.Wait(rig.Card, "items: 2 in all (written by the agent, unverified)")
	assert.Contains(t, card.PlainText(), "n  | sku\n---|-------------------\n12 | \"jar\"\n   | \"a\\nb | 3 <!here>\"")
	assert.Contains(t, string(card.Blocks), `https://desk.example/t/TKT-1?q=Box%20arrived%20crushed`)

	r.Click(rig.Lead2, card, "Ticket ↗")
	r.Click(rig.Lead2, card, "Approve")
	assert.Empty(t, thread.Wait(rig.Card, "Applied", "Result: 1 ticket changed").Buttons())
	assert.Len(t, r.Audit("decision"), 1, "following a link decides nothing")
}
