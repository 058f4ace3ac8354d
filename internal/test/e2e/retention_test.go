package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

const day = 24 * time.Hour

func keeping(retention string) []string {
	return []string{"\ndatabases:", "\nretention: " + retention + "\ndatabases:"}
}

// ageUntil lets hours pass until the log has text n times. One sweep may come too early,
// while a job of the thread's is still finishing.
func ageUntil(t *testing.T, r *rig.Rig, text string, n int) {
	t.Helper()
	require.Eventually(t, func() bool {
		r.Clock.Advance(time.Hour)
		return strings.Count(r.Bot.Log(), text) >= n
	}, time.Minute, 50*time.Millisecond, text)
}

// endSession ends a session once its agent has answered all that came before.
func endSession(thread *rig.Thread) {
	thread.Reply(rig.Support1, "end")
	thread.Wait(rig.Notice, "ended this session")
}

// An anyRecord lets a test count the records of a table by its name.
type anyRecord struct{}

func (anyRecord) Key() string      { return "" }
func (anyRecord) Lock() store.Lock { return "" }

func assertCounts(t *testing.T, r *rig.Rig, want map[string]int) {
	t.Helper()
	r.Inspect(func(tx *store.Tx) {
		for table, n := range want {
			assert.Equal(t, n, store.Table[anyRecord](table).Count(tx), table)
		}
	})
}

func TestRetentionDeletesWhatIsOverAndKeepsTheGuarantees(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: append(keeping("{transcripts: 2d, requests: 2d}"),
		"approve: {by: [leads], expires: 72h}", "approve: {by: [leads], expires: 365d}", "  bot_token:", "  catch_up: 365d\n  bot_token:")})
	old := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	card := old.Wait(rig.Card)
	old.Ask(rig.Stranger, "let me in")
	old.Ask(rig.Lead1, "get_ticket leadspoke")
	old.Wait(rig.Agent, "leadspoke")
	r.Click(rig.Finance1, card, "Approve")
	old.Wait(rig.Card, "Applied")
	old.Drain(rig.Support1)
	endSession(old)
	waiting := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	pending := waiting.Wait(rig.Card)
	endSession(waiting)

	r.Clock.Advance(2 * day)
	ageUntil(t, r, `"sessions":1`, 1)
	ageUntil(t, r, `"requests":1`, 1)
	assertCounts(t, r, map[string]int{
		"session.threads": 2, "session.sessions": 1, "session.receipts": 2, "approvals.requests": 1, "approvals.tails": 1,
		"approvals.reservations": 1, "bot.cards": 1,
	})
	answers := len(old.All(rig.Agent))
	missed := r.Sim.Record(slacksim.Post{User: rig.Support1, Channel: rig.Channel, Thread: old.Root.TS, Text: r.Mention("get_ticket missed")})
	r.Start() // catches up on every message, with no receipt for the old ones
	r.ThreadOf(missed).Wait(rig.Agent, "missed")
	assert.Len(t, old.All(rig.Agent), answers+1, "an old message ran again")

	// Only the reservation is left to say that the ticket has had its refund.
	r.Exec("DELETE FROM refunds")
	r.Exec("UPDATE orders SET refunded_cents = 0")
	old.Reply(rig.Support1, "refund ticket_id=TKT-2 amount_cents=1")
	old.Wait(rig.Agent, "only once", rig.RequestID(card), "applied")
	old.Reply(rig.Support1, "set_priority ticket_id=TKT-2 priority=urgent")
	r.Click(rig.Lead1, old.Wait(rig.Card, "urgent"), "Approve")
	r.Click(rig.Lead2, pending, "Approve")
	waiting.Wait(rig.Card, "Applied")

	refused := r.Audit("decision_refused")
	require.Len(t, refused, 1)
	assert.Contains(t, refused[0].Requesters, "lead1")
	assert.Len(t, r.Audit("message_refused"), 1)
	assert.Len(t, r.Audit("transcript_deleted"), 1)
	assert.Equal(t, rig.RequestID(card), r.Audit("applied")[0].Request)
}

func TestRetentionTakesALongTranscriptAndTellsTheAgent(t *testing.T) {
	t.Parallel()
	model := rig.NewModelLike(t, rig.DeepSeek, func(p rig.Prompt, a *rig.Answer) {
		if strings.Contains(p.Last(), "refused") {
			a.Say("Gave up.")
			return
		}
		if strings.Contains(p.Last(), "still there") {
			a.Say("Yes.")
			return
		}
		for range 30 {
			a.Call("no_such_action", "{}")
		}
	})
	r := rig.New(t, rig.Options{Model: model, Edits: keeping("{transcripts: 2d}")})
	thread := r.Ask(rig.Support1, "confidential 0")
	for i := 1; i < 4; i++ { // more entries than one batch holds
		thread.Reply(rig.Support1, fmt.Sprint("confidential ", i))
	}
	thread.Reply(rig.Support1, "still there?")
	thread.Wait(rig.Agent, "Yes.")
	assert.Contains(t, model.Newest().Body, rig.Reasoning)
	endSession(thread)

	r.Clock.Advance(2 * day)
	ageUntil(t, r, `"sessions":1`, 1)
	assertCounts(t, r, map[string]int{"session.entries": 0, "session.memos": 0, "session.receipts": 0, "session.sessions": 0})
	r.Start()
	thread.Reply(rig.Support1, "and now?")
	require.Eventually(t, func() bool { return len(thread.All(rig.Agent, "Gave up.")) == 5 }, time.Minute, 10*time.Millisecond)
	assert.Contains(t, model.Newest().Text(), "has deleted the conversation")
	assert.NotContains(t, model.Newest().Text(), "confidential")
	assert.Len(t, r.Audit("transcript_deleted"), 1)
	assert.NotEmpty(t, r.Audit("session_opened")[1].Predecessor)
}

func TestRetentionOfRequestsLeavesTranscriptsAndBudgets(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: append(keeping("{requests: 2d}"), "    once_per: args.ticket_id",
		"    budgets: {day: {window: 1d}, year: {window: 365d}}\n    once_per: args.ticket_id")})
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	r.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Card, "Applied")
	endSession(thread)

	r.Clock.Advance(2 * day)
	ageUntil(t, r, `"requests":1`, 1)
	assertCounts(t, r, map[string]int{
		"approvals.requests": 0, "approvals.lists": 0, "approvals.tallies": 0, "approvals.applied_charges": 1, "approvals.balances": 1, "bot.cards": 0, "bot.presses": 0,
		"session.sessions": 1, "session.receipts": 2,
	})
}
