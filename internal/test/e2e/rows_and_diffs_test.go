package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var withRowsAndDiff = []string{"\nactions:\n", `
actions:
  set_note:
    description: Replace a ticket's note.
    args: {ticket_id: {type: string, pattern: '^TKT-[0-9]+$'}, note: {type: string}}
    facts:
      ticket: {sql: {db: helpdesk, query: "SELECT note FROM tickets WHERE id = :ticket_id"}}
      others: {sql: {db: helpdesk, rows: true, query: "SELECT id, priority FROM tickets WHERE id <> :ticket_id"}}
    rules:
      - {when: 'facts.others.exists(t, t.priority == "blocker")', deny: Another ticket comes first.}
      - approve: {by: [leads]}
    card:
      title: Change the note of {{.args.ticket_id}}
      tables: [others]
      diffs:
        Note: {before: "{{.facts.ticket.note}}", after: "{{.args.note}}"}
    run:
      sql: {db: helpdesk, exec: "UPDATE tickets SET note = :note WHERE id = :ticket_id"}
`}

func TestRowsAndADiffFromSlackToTheWrite(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true})
	console := r.WithConsole(false)
	r.Edit(withRowsAndDiff...)
	r.Start()
	r.Exec("UPDATE tickets SET note = 'Call Ann', priority = 'low'")
	const ask = `set_note ticket_id=TKT-1 note="Call &lt;b&gt;Bob&lt;/b&gt;"`
	thread := r.Ask(rig.Support1, ask)
	card := thread.Wait(rig.Card, "▌- Call Ann", "▌+ Call <b>Bob</b>", "stored text", `"TKT-2" | "low"`)

	page := console.SignIn(rig.As("lead1")).Get("requests/" + rig.RequestID(card))
	assert.Contains(t, page.HTML, `<span class="added">▌&#43; Call &lt;b&gt;Bob&lt;/b&gt;`)
	assert.Contains(t, page.Text(), `stored text id priority "TKT-2" "low"`)

	r.Exec("UPDATE tickets SET priority = 'high' WHERE id = 'TKT-2'")
	r.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "Stale", "others[id=TKT-2].priority", "low → high")

	thread = r.Ask(rig.Support1, ask)
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, "Call <b>Bob</b>", r.Value("SELECT note FROM tickets WHERE id = 'TKT-1'"))
}

func TestPolicyTestAndDoctorTakeAFactWithRows(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Edits: withRowsAndDiff})
	const ask = "- {action: set_note, requester: support1, args: {ticket_id: TKT-1, note: x}, facts: {ticket: {note: y}, others: "
	path := filepath.Join(r.Dir, "cases.yaml")
	test := func(cases string) string {
		require.NoError(t, os.WriteFile(path, []byte("cases:\n"+cases), 0o600))
		output, _ := r.Run("policy", "test", "--config", r.ConfigPath, path)
		return output
	}
	assert.Contains(t, test(ask+"[]}, expect: approve}\n"+ask+"[{priority: blocker}]}, expect: deny}\n"), "2 passed, 0 failed.")
	assert.Contains(t, test(ask+"null}, expect: approve}\n"), "it has `rows: true`, so give a list")

	r.Edit("SELECT id, priority FROM", "SELECT id, urgency FROM")
	output, _ := r.Run("doctor", "--config", r.ConfigPath)
	assert.Regexp(t, `facts\.others\.sql.*urgency`, output)
}
