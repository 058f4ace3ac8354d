package session_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func offering(t *testing.T, r *rig.Rig, thread *rig.Thread, label string) slacksim.Message {
	t.Helper()
	card, err := r.Sim.Wait(r.Context(), rig.Channel, thread.Root.TS, func(m slacksim.Message) bool { return slices.Contains(m.Buttons(), label) })
	require.NoError(t, err)
	return card
}

func TestTheAgentHearsOfASuggestionAndOfItsAcceptanceAfterTheSessionEnded(t *testing.T) {
	t.Parallel()
	model := eager(t, calling("refund", `{"ticket_id":"TKT-2","amount_cents":24000}`))
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Support1, "go")
	thread.Wait(rig.Agent, "pending")
	thread.Ask(rig.Finance1, "suggest "+rig.RequestID(thread.Wait(rig.Card))+" amount_cents=$210.00")
	thread.Wait(rig.Agent, held)
	assert.Regexp(t, `"state":"denied".*"suggested":\[\{"name":"amount_cents".*21000.*can press Accept`, outcomes(model)[0])

	thread.Reply(rig.Support1, "end")
	thread.Wait(rig.Notice, "ended this session")
	r.Click(rig.Support1, offering(t, r, thread, "Accept"), "Accept")
	require.Eventually(t, func() bool { return len(thread.All(rig.Agent, held)) == 2 }, time.Minute, 10*time.Millisecond)
	assert.Regexp(t, `"state":"applied","proposed_by":\{"choice":"accept".*"person":"support1".*You did not propose this.*21000`, outcomes(model)[1])
	assert.Equal(t, "21000", r.Value("SELECT sum(amount_cents) FROM refunds"))
}

func TestAnUndoHoldsTheAgentEvenOnceTheTranscriptIsDeleted(t *testing.T) {
	t.Parallel()
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch last := p.Last(); {
		case strings.Contains(last, `"text":"go"`):
			a.Call("set_priority", raiseArguments)
		case strings.Contains(last, `"proposed_by"`):
			a.Call("refund", smallRefund)
		default:
			a.Say("`" + last + "`")
		}
	})
	r := rig.New(t, rig.Options{Model: model, Edits: []string{
		"\ndatabases:", "\nretention: {transcripts: 2d}\ndatabases:",
		"    description: Change a ticket's priority.\n",
		"    description: Change it.\n    undo: {action: set_priority, within: 300d, args: {ticket_id: args.ticket_id, priority: facts.ticket.priority}}\n",
	}})
	thread := r.Ask(rig.Support1, "go")
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Agent, `"state":"applied"`)
	r.Clock.Advance(3 * day)
	require.Eventually(t, func() bool {
		r.Clock.Advance(time.Hour)
		return strings.Contains(r.Bot.Log(), `"sessions":1`)
	}, time.Minute, 50*time.Millisecond)

	r.Click(rig.Lead1, offering(t, r, thread, "Undo"), "Undo")
	r.Click(rig.Lead2, offering(t, r, thread, "Approve"), "Approve")
	thread.Wait(rig.Agent, held)
	assert.Regexp(t, `(?s)has deleted the conversation.*"proposed_by":\{"choice":"undo".*"person":"lead1"`, model.Newest().Text())
	assert.Equal(t, "low", r.Priority("TKT-1"))
}

func TestTheAgentLearnsNoFactFromAnUndo(t *testing.T) {
	t.Parallel()
	for action, arguments := range map[string]string{"set_priority": raiseArguments, approvals.PlanAction: planOf(raiseStep)} {
		t.Run(action, func(t *testing.T) {
			model := eager(t, calling(action, arguments))
			r := rig.New(t, rig.Options{Model: model, Edits: []string{
				"    description: Change a ticket's priority.\n",
				"    description: Change it.\n    undo: {action: set_priority, within: 1h, args: {ticket_id: args.ticket_id, priority: facts.ticket.priority}}\n",
			}})
			thread := r.Ask(rig.Support1, "go")
			r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
			thread.Wait(rig.Agent, `"state":"applied"`)
			r.Click(rig.Support1, offering(t, r, thread, "Undo"), "Undo")
			undo := offering(t, r, thread, "Approve")
			thread.Ask(rig.Lead1, "ask "+rig.RequestID(undo)+" why?")
			thread.Wait(rig.Agent, held)
			r.Click(rig.Lead1, undo, "Approve")
			require.Eventually(t, func() bool { return len(outcomes(model)) == 2 }, time.Minute, 10*time.Millisecond)

			for _, p := range model.Prompts() {
				if last := p.Last(); strings.Contains(last, `"proposed_by"`) {
					assert.NotRegexp(t, `\blow\b|rows_affected`, last)
				}
			}
		})
	}
}
