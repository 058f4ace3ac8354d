package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const reportedActions = `actions:
  add_note:
    description: Put a note on the first ticket.
    args: {text: {type: string}}
    rules:
      - when: args.text == "both"
        approve: {all: [{by: [leads]}, {by: [finance]}], expires: 1h}
      - approve: {by: [leads], grant: {resource: args.text, for: 30m, times: 3}}
    card: {title: Add a note}
    run: {sql: {db: helpdesk, exec: ["UPDATE tickets SET note = :text WHERE id = 'TKT-3'"]}}
  credit:
    description: Give a goodwill credit.
    args: {amount: {type: integer}}
    rules:
      - {when: args.amount <= 10, allow: true}
      - {when: args.amount <= 100, approve: {by: [finance], expires: 3h}}
      - {approve: {quorum: 2, by: [finance]}}
    card: {title: 'Credit {{.args.amount}}'}
    run: {sql: {db: helpdesk, exec: ["UPDATE orders SET refunded_cents = refunded_cents + :amount WHERE id = 'ORD-3'"]}}
`

// A cardHistory is two days of the helpdesk. Its clock runs on between the jumps, so every time
// to decide is a little over the minutes that are written here.
type cardHistory struct {
	*rig.Rig
	*rig.Console
	t *testing.T
	// secondDay is a date, and firstPlan is the ID of its first request.
	secondDay, firstPlan string
}

// A historyCard is a card that has been posted.
type historyCard struct {
	*rig.Thread
	h  *cardHistory
	id string
}

func (h *cardHistory) card(text string) historyCard {
	h.t.Helper()
	thread := h.Ask(rig.Support1, text)
	id := rig.RequestID(thread.Wait(rig.Card, "Waiting"))
	thread.Drain(rig.Support1) // a typed approval counts only once the server has noted that the card is up
	return historyCard{thread, h, id}
}

// after lets minutes pass, has user type a command about the card, and waits for the card to show text.
func (c historyCard) after(minutes int, user, command, text string) historyCard {
	c.h.t.Helper()
	c.h.Clock.Advance(time.Duration(minutes) * time.Minute)
	c.Ask(user, strings.Replace(command+" ", " ", " "+c.id+" ", 1))
	c.Wait(rig.Card, text)
	return c
}

func (c historyCard) expire(after time.Duration) {
	c.h.Clock.Advance(after)
	c.Wait(rig.Card, "Expired")
}

func newCardHistory(t *testing.T) *cardHistory {
	r := rig.New(t, rig.Options{Stopped: true, Edits: []string{"actions:\n", reportedActions}, Workspace: func(c *slacksim.Config) {
		c.Channels = append(c.Channels, slacksim.Channel{ID: "C0OLD", Name: "old"})
	}})
	h := &cardHistory{Rig: r, Console: r.WithConsole(false), t: t}
	r.Clock.Advance(time.Until(time.Now().Truncate(day).Add(day + 9*time.Hour)))
	r.Start()
	h.notes()
	h.credits()
	r.Clock.Advance(day)
	h.secondDay = r.Clock.Now().UTC().Format(time.DateOnly)
	h.plans()
	h.edit()
	return h
}

func (h *cardHistory) notes() {
	for range 9 {
		h.card("add_note text=private-words").after(0, rig.Lead1, "approve", "Applied")
	}
	granting := h.card("add_note text=private-words")
	h.Click(rig.Lead1, granting.Wait(rig.Card), "Approve and grant")
	granting.Wait(rig.Agent, "was applied")
	granting.Ask(rig.Support1, "add_note text=private-words")
	granting.Wait(rig.Card, "Used 1 of 3")
	h.card("add_note text=private-words").after(7, rig.Lead2, "approve", "Applied")

	// Two votes for two seats, which are no approval since nobody from finance gave one.
	h.card("add_note text=both").after(1, rig.Lead1, "approve", "so far by: lead1").after(1, rig.Lead2, "approve", "so far by: lead1, lead2").expire(time.Hour)
	h.card("add_note text=both").after(2, rig.Lead2, "approve", "so far by: lead2").after(4, rig.Finance1, "approve", "Applied")

	// It is approved, though nothing comes of that.
	moved := h.card("set_priority ticket_id=TKT-1 priority=high")
	h.Exec("UPDATE tickets SET priority = 'medium' WHERE id = 'TKT-1'")
	moved.after(5, rig.Lead2, "approve", "Stale")
}

func (h *cardHistory) credits() {
	h.Ask(rig.Support1, "credit amount=5").Wait(rig.Agent, "was applied")
	h.card("credit amount=41").after(2, rig.Finance1, "approve", "Applied")
	h.card("credit amount=42").after(4, rig.Finance2, "deny", "Denied")
	h.card("credit amount=43").after(1, rig.Support1, "cancel", "Cancelled")
	h.card("credit amount=44").expire(3 * time.Hour)
	h.card("credit amount=45").after(8, rig.Finance1, "suggest amount=46", "Denied").after(1, rig.Support1, "accept", "Applied")
	h.card("credit amount=470").after(20, rig.Finance1, "approve", "so far by: finance1").after(30, rig.Finance2, "approve", "Applied")

	// A pause leaves time to say no to what was approved.
	held := func(text string, minutes int) historyCard {
		c := h.card(text)
		h.Slash(rig.Lead1, "pause credit")
		return c.after(minutes, rig.Finance1, "approve", "paused")
	}
	held("credit amount=48", 1).after(9, rig.Finance2, "deny", "Denied")
	h.Slash(rig.Lead1, "resume credit")
	held("credit amount=49", 3).after(1, rig.Support1, "cancel", "Cancelled")
	h.Slash(rig.Lead1, "resume credit")

	h.Say(slacksim.Post{User: rig.Support1, Channel: "C0OLD", Text: h.Mention("credit amount=50")}).Wait(rig.Card, "Waiting")
	require.NoError(h.t, h.Sim.Archive(h.Context(), "C0OLD"))
	_, err := h.Sim.WaitChannel(h.Context(), h.Sim.DM(rig.Support1), rig.Is(rig.Notice, "Undeliverable"))
	require.NoError(h.t, err)
}

func (h *cardHistory) plans() {
	credit := func(amount int) string {
		return fmt.Sprintf(`{"steps":[{"action":"credit","arguments":{"amount":%d}}]}`, amount)
	}
	plan := func(items ...string) historyCard {
		return h.card(`countersign_plan {"items":[` + strings.Join(items, ",") + `]}`)
	}
	mixed := plan(credit(20), credit(30), credit(5), `{"steps":[{"action":"set_priority","arguments":{"ticket_id":"TKT-2","priority":"high"}}]}`)
	h.firstPlan = mixed.id
	h.Clock.Advance(3 * time.Minute)
	mixed.Ask(rig.Finance1, "leave out "+mixed.id+" 2")
	h.Told(rig.Finance1, "Items left out: 2")
	h.Clock.Advance(9 * time.Minute)
	mixed.Ask(rig.Finance1, "approve "+mixed.id)
	h.Told(rig.Finance1, "still need someone else's approval")
	mixed.after(3, rig.Lead2, "approve", "Partly applied")
	plan(credit(21), credit(22)).after(120, rig.Finance2, "deny", "Denied")
}

// edit puts a rule before those of credit, changes who approves under its last, and changes set_priority's arguments.
func (h *cardHistory) edit() {
	moved, ended := h.card("credit amount=500"), h.card("set_priority ticket_id=TKT-4 priority=high")
	h.Edit("      - {when: args.amount <= 10,", "      - {when: args.amount == 500, approve: {by: [leads]}}\n      - {when: args.amount <= 10,",
		"{quorum: 2, by: [finance]}", "{quorum: 2, by: [leads, finance]}", "maxLength: 8000", "maxLength: 7000")
	h.Restart()
	ended.Wait(rig.Card, "Stale")
	moved.after(30, rig.Lead2, "approve", "Applied")
	h.card("credit amount=600").after(1, rig.Finance1, "approve", "so far by: finance1")
}
