//go:build integration

package memory

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const sqlActions = `
actions:
  by_fact:
    facts:
      ticket: {sql: {db: helpdesk, query: "SELECT description FROM tickets WHERE id = 'TKT-1'"}}
    rules: [{allow: true}]
    run: {sql: {db: helpdesk, query: SELECT 1}}
  subjects:
    rules: [{allow: true}]
    run: {sql: {db: helpdesk, query: "SELECT id, subject FROM tickets WHERE id <= 'TKT-2' ORDER BY id DESC"}}
  run_sql:
    args: {sql: {type: string}}
    rules: [{approve: {by: [leads]}}]
    run: {sql: {db: helpdesk, statement: sql}}
`

// useLargeCell reads a cell of 64 MiB, writes to its row, and runs statements that would take more.
func useLargeCell(t *testing.T, r *rig.Rig, cell string, statements map[string]string) {
	r.Exec("UPDATE tickets SET description = " + cell + " WHERE id = 'TKT-1'")
	askAtOnce(t, r, 8, "get_ticket ticket_id=TKT-1", rig.Agent, "row is too large")
	askAtOnce(t, r, 8, "by_fact", rig.Agent, "row is too large")

	thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=urgent")
	r.Click(rig.Lead2, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, "urgent", r.Priority("TKT-1"))

	r.Exec("UPDATE tickets SET subject = substr(description, 1, 70000) WHERE id = 'TKT-1'")
	r.Ask(rig.Support1, "subjects").Wait(rig.Agent, "TKT-2", "Row 2 is too large")

	for statement, outcome := range statements {
		thread := r.Ask(rig.Support1, `run_sql sql="`+statement+`"`)
		r.Click(rig.Lead2, thread.Wait(rig.Card), "Approve")
		thread.Wait(rig.Card, outcome)
	}
}

func TestLargeCellInSQLite(t *testing.T) {
	if rig.OnPostgres {
		t.Skip("the helpdesk is not in SQLite")
	}
	useLargeCell(t, capped(t, rig.Options{}, sqlActions), "hex(zeroblob(32 << 20))", map[string]string{
		"SELECT zeroblob(900000000)":                                        "too large",
		"SELECT group_concat(hex(zeroblob(4000000))) FROM tickets, tickets": "too large",
		"UPDATE tickets SET note = hex(zeroblob(450000000))":                "too large",
		"UPDATE tickets SET note = 'x' WHERE id = 'TKT-2' RETURNING *":      "Applied",
	})
}

func TestLargeCellInPostgres(t *testing.T) {
	useLargeCell(t, capped(t, rig.Options{Postgres: pgtest.Shared(t)}, sqlActions), "repeat('x', 64 << 20)", map[string]string{
		"SELECT repeat(description, 2) FROM tickets":                   "too large",
		"SELECT description::integer FROM tickets WHERE id = 'TKT-1'":  "too large", // the error quotes the value
		"UPDATE tickets SET note = 'x' WHERE id = 'TKT-1' RETURNING *": "too large",
	})
}
