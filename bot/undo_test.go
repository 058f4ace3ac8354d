package bot_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// undoable lets a change of priority be undone for an hour.
func undoable(edits ...string) rig.Options {
	const description = "    description: Change a ticket's priority.\n"
	return rig.Options{Edits: append([]string{
		description, description + "    undo: {action: set_priority, within: 1h, args: {ticket_id: args.ticket_id, priority: facts.ticket.priority}}\n",
	}, edits...)}
}

var needsNoApproval = []string{"- approve: {by: [leads], expires: 72h}", "- allow: true"}

func TestUndoIsConfirmedAndGoesThroughPolicy(t *testing.T) {
	d := newDesk(t, undoable())
	thread, card := d.pending(rig.Channel, raise)
	d.Click(rig.Lead1, card, "Approve")
	card = d.await(thread, offers("Undo"))
	assert.Contains(t, string(card.Blocks), "it runs at once")
	d.Click(rig.Finance1, card, "Undo")
	d.Told(rig.Finance1, "Only someone who asked")
	d.Exec("UPDATE tickets SET priority = 'urgent' WHERE id = 'TKT-1'")
	d.Click(rig.Lead1, card, "Undo")
	d.Told(rig.Lead1, "Nothing was proposed. An urgent ticket cannot be downgraded here.")

	d.Exec("UPDATE tickets SET priority = 'high' WHERE id = 'TKT-1'")
	d.Click(rig.Lead1, card, "Undo")
	d.Told(rig.Lead1, "You have proposed request")
	d.Click(rig.Lead2, d.await(thread, offers("Approve")), "Approve")
	d.until(func() bool {
		return len(thread.All(rig.Card, "Applied.", "lead2")) == 1 && !offers("Undo")(thread.All(rig.Card)[0])
	})
	assert.Equal(t, "low", d.Priority("TKT-1"))
}

func TestAWriteThatNeededNoApprovalHasACardWhileItCanBeUndone(t *testing.T) {
	plan := `countersign_plan {"items":[{"steps":[{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high"}}]},` +
		`{"steps":[{"action":"set_priority","arguments":{"ticket_id":"TKT-2","priority":"high"}}]}]}`
	for name, command := range map[string]string{"request": raise, "plan": plan} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, undoable(needsNoApproval...))
			thread := d.Ask(rig.Support1, command)
			card := d.await(thread, offers("Undo"))
			thread.Drain(rig.Support1)
			assert.Empty(t, thread.All(rig.Notice), "the card says it all")
			d.openHome(rig.Support1, "can be undone until")

			d.Clock.Advance(time.Hour)
			d.until(func() bool { return !offers("Undo")(thread.All(rig.Card)[0]) })
			d.Click(rig.Support1, card, "Undo")
			d.Told(rig.Support1, "the time for that is over")
			assert.Equal(t, "high", d.Priority("TKT-1"))
		})
	}
}

func TestAnUndoWhoseFactsAreSlowOutlivesARestartAndProposesOnce(t *testing.T) {
	var slow atomic.Bool
	facts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if slow.Load() {
			<-r.Context().Done()
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"open":true}`)
	}))
	t.Cleanup(facts.Close)
	d := newDesk(t, undoable(append([]string{"      ticket:\n", "      desk: {http: {url: '" + facts.URL + "/desk'}}\n      ticket:\n"}, needsNoApproval...)...))
	thread := d.Ask(rig.Support1, raise)
	press := bytes.Replace(d.approval(rig.Support1, d.await(thread, offers("Undo"))), []byte(`"action_id":"countersign_approve"`), []byte(`"action_id":"countersign_undo"`), 1)

	slow.Store(true)
	d.must(d.Sim.DeliverInteraction(d.Context(), press))
	d.Told(rig.Support1, "there is no need to repeat it")
	d.Bot.Kill()
	slow.Store(false)
	d.Start()
	d.hurry()
	d.Told(rig.Support1, "You have proposed request")
	thread.Wait(rig.Card, "Applied, and then undone.")
	thread.Wait(rig.Card, "Applied.") // the undo's own
	assert.Len(t, thread.All(rig.Card), 2)

	d.must(d.Sim.DeliverInteraction(d.Context(), press))
	assert.Equal(t, "low", d.Priority("TKT-1"))
	assert.Len(t, d.Audit("decision"), 1)
	assert.Empty(t, d.Audit("decision_refused"))
}

func TestEverydayWordsStillReachTheAgent(t *testing.T) {
	d := newDesk(t, undoable(append([]string{"  get_ticket:\n", "  accept:\n    args: {quote: {type: integer}}\n    rules: [{allow: true}]\n" +
		"    run: {sql: {db: helpdesk, query: 'SELECT 7700 + :quote AS n'}}\n  get_ticket:\n"}, needsNoApproval...)...))
	thread := d.Ask(rig.Support1, raise)
	id := rig.RequestID(d.await(thread, offers("Undo")))
	thread.Drain(rig.Support1)
	for _, text := range []string{"undo that", "undo 3f9a2c1 in the repository", "suggest changes", "accept 123456", "leave out the greeting", "accept quote=77"} {
		before := len(thread.All(rig.Agent))
		thread.Ask(rig.Support1, text)
		d.until(func() bool { return len(thread.All(rig.Agent)) > before })
	}
	thread.Wait(rig.Agent, "7777")
	assert.Empty(t, d.Sim.Ephemerals(rig.Support1))

	d.tell(thread, rig.Support1, "undo", "undo ID", id)
	d.tell(thread, rig.Support1, "undo "+id+" item 2", "takes no items or values")
	d.tell(thread, rig.Support1, "undo "+id+" because it was the wrong ticket", "You asked to undo")
	d.Told(rig.Support1, "Update on a request that you proposed")
	assert.Equal(t, "low", d.Priority("TKT-1"))
}
