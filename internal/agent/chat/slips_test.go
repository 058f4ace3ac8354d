package chat_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestTheCardShowsTheMendedValueAndThatValueRuns(t *testing.T) {
	t.Parallel()
	r, model := start(t, func(p rig.Prompt, a *rig.Answer) {
		switch {
		case len(p.Messages) == 2:
			a.Call("refund", `{"ticket_id":"TKT-2","amount_cents":"24.000"}`)
		case strings.Contains(p.Last(), `"state":"refused"`):
			a.Call("refund", `{"ticket_id":"TKT-2","amount_cents":"24000"}`)
		case strings.Contains(p.Last(), `"state":"applied"`):
			a.Say("Refunded.")
		}
	})
	thread := r.Ask(rig.Support1, "go")
	r.Click(rig.Finance1, thread.Wait(rig.Card, "240.00"), "Approve")
	thread.Wait(rig.Agent, "Refunded.")
	assert.Contains(t, model.Prompts()[1].Last(), "amount_cents must be a whole number, but is text")
	assert.Equal(t, "1", r.Value("SELECT count(*) FROM refunds WHERE amount_cents = 24000"))
}

func TestAnEnumReachesTheModelWithAType(t *testing.T) {
	t.Parallel()
	model := rig.NewModelLike(t, rig.Kimi, func(_ rig.Prompt, a *rig.Answer) { a.Say("Hello.") })
	r := rig.New(t, rig.Options{Model: model, Edits: []string{"\nactions:\n", `
actions:
  count: {description: Count., args: {of: {enum: [open, closed]}}, rules: [{allow: true}], run: {sql: {db: helpdesk, query: SELECT 1 AS n}}}
`}})
	r.Ask(rig.Support1, "go").Wait(rig.Agent, "Hello.")
	tools, err := json.Marshal(model.Newest().Tools)
	require.NoError(t, err)
	assert.Contains(t, string(tools), `"of":{"enum":["open","closed"],"type":"string"}`)
}

func TestOnlyTheAnswerIsPostedAndKept(t *testing.T) {
	t.Parallel()
	r, model := start(t, func(p rig.Prompt, a *rig.Answer) {
		for _, piece := range []string{"<th", "ink>secret", " plans</thi", "nk>\n\nThe answer."} {
			if a.Say(piece); len(p.Messages) > 2 && strings.Contains(piece, "secret") {
				return
			}
		}
	})
	thread := r.Ask(rig.Support1, "go")
	assert.Equal(t, "Agent, in its own words\nThe answer.", thread.Wait(rig.Agent).PlainText())
	thread.Reply(rig.Support1, "again")
	thread.Wait(rig.Notice, "in the middle of its thinking")
	assert.Len(t, thread.All(rig.Agent), 1)
	assert.NotContains(t, model.Newest().Text(), "secret")
}
