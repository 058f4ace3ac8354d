package openai_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

const (
	ticket = `{"ticket_id":"TKT-1"}`
	raise  = `{"ticket_id":"TKT-1","priority":"high"}`
)

// Each provider that sends reasoning, with the API by which it does.
var reasoners = map[string]struct {
	provider rig.Provider
	api      string
}{
	"DeepSeek":   {rig.DeepSeek, "api: chat_completions"},
	"Gemini":     {rig.Gemini, "api: chat_completions"},
	"OpenRouter": {rig.OpenRouter, "api: chat_completions"},
	"OpenAI":     {rig.OpenAI, "api: responses"},
}

// start runs a bot whose agent has more keys.
func start(t *testing.T, model *rig.Model, keys ...string) *rig.Rig {
	return rig.New(t, rig.Options{Model: model, Edits: []string{"name: Helpdesk agent", strings.Join(keys, "\n  ")}})
}

// raises reads two tickets at once, proposes a write, and answers whatever follows.
func raises(p rig.Prompt, a *rig.Answer) {
	switch {
	case strings.Contains(p.Last(), "raise it"):
		a.Say("Looking.")
		a.Call("get_ticket", ticket)
		a.Call("get_ticket", `{"ticket_id":"TKT-2"}`)
	case strings.Contains(p.Last(), "Wrong part"):
		a.Call("set_priority", raise)
	case strings.Contains(p.Last(), `"state":"pending"`):
		a.Say("I have asked.")
	case strings.Contains(p.Last(), "question "):
		_, number, _ := strings.Cut(p.Last(), "question ")
		a.Say("Answer " + number[:1])
	default:
		a.Say("All done.")
	}
}

func TestReasoningGoesBackAcrossTurnsAndRestartsAndNowhereElse(t *testing.T) {
	for name, c := range reasoners {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := rig.NewModelLike(t, c.provider, raises)
			r := start(t, model, c.api)
			thread := r.Ask(rig.Support1, "raise it")
			thread.Wait(rig.Agent, "I have asked.")
			during, issued := model.Newest().Messages, model.Issued()
			r.Restart()
			r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
			thread.Wait(rig.Agent, "All done.")

			assert.Empty(t, model.Refusals())
			assert.Equal(t, during, model.Newest().Messages[:len(during)], "the history rebuilds the turn as it was")
			require.GreaterOrEqual(t, len(issued), 2)
			for _, reasoning := range issued {
				assert.Contains(t, model.Newest().Body, `"`+reasoning+`"`)
			}

			shown := fmt.Sprintf("%s %+v %s", r.Bot.Log(), r.AuditLog(), asJSON(t, thread.All(rig.Agent), thread.All(rig.Card), thread.All(rig.Notice)))
			r.Inspect(func(tx *store.Tx) {
				_, history, _ := session.Transcript(tx, session.Summaries(tx, "", 1, false)[0].ID)
				shown += fmt.Sprintf("%+v", history)
			})
			assert.Contains(t, shown, "I have asked.")
			assert.NotContains(t, shown, rig.Reasoning)
		})
	}
}

func TestATurnThatIsTriedAgainStillHasItsReasoning(t *testing.T) {
	for name, c := range reasoners {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			model := rig.NewModelLike(t, c.provider, func(p rig.Prompt, a *rig.Answer) {
				if calls.Add(1) == 2 {
					a.Fail(http.StatusBadGateway, "", "away")
				} else {
					raises(p, a)
				}
			})
			start(t, model, c.api).Ask(rig.Support1, "raise it").Wait(rig.Agent, "I have asked.")
			assert.Empty(t, model.Refusals())
			assert.Equal(t, model.Prompts()[1].Body, model.Prompts()[2].Body)
			assert.Contains(t, model.Prompts()[2].Body, model.Issued()[0])
		})
	}
}

// The second call is the same write, so the history has one entry for the two.
func TestAReplyWithARepeatedCallCanGoBack(t *testing.T) {
	for name, c := range reasoners {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := rig.NewModelLike(t, c.provider, func(p rig.Prompt, a *rig.Answer) {
				if len(p.Messages) == 2 {
					a.Call("set_priority", raise)
					a.Call("set_priority", raise)
				} else {
					raises(p, a)
				}
			})
			thread := start(t, model, c.api).Ask(rig.Support1, "go")
			thread.Wait(rig.Agent, "I have asked.")
			thread.Reply(rig.Support1, "thanks")
			thread.Wait(rig.Agent, "All done.")
			assert.Empty(t, model.Refusals())
		})
	}
}

func TestReasoningIsNeverSentToAnotherModel(t *testing.T) {
	for name, c := range reasoners {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first, second := rig.NewModelLike(t, c.provider, raises), rig.NewModelLike(t, c.provider, raises)
			r := start(t, first, c.api)
			thread := r.Ask(rig.Support1, "raise it")
			thread.Wait(rig.Agent, "I have asked.")
			for i, step := range []struct {
				model    *rig.Model
				from, to string
			}{{second, first.URL, second.URL}, {first, "scripted\n  base_url: " + second.URL, "other\n  base_url: " + first.URL}} {
				r.Edit(step.from, step.to)
				r.Restart()
				thread.Reply(rig.Support1, fmt.Sprint("question ", i))
				thread.Wait(rig.Agent, fmt.Sprint("Answer ", i))
				require.Contains(t, step.model.Newest().Last(), fmt.Sprint("question ", i))
				assert.NotContains(t, step.model.Newest().Body, rig.Reasoning)
				assert.NotRegexp(t, "invalid|corrupt", step.model.Refusals())
			}
		})
	}
}

func TestAThreadGoesOnWhenItsReasoningIsRefused(t *testing.T) {
	for _, name := range []string{"Gemini", "OpenRouter", "OpenAI"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var model *rig.Model
			model = rig.NewModelLike(t, reasoners[name].provider, func(p rig.Prompt, a *rig.Answer) {
				raises(p, a)
				model.Forget()
			})
			start(t, model, reasoners[name].api).Ask(rig.Support1, "raise it").Wait(rig.Agent, "I have asked.")
			assert.NotEmpty(t, model.Refusals())
			assert.NotContains(t, model.Newest().Body, rig.Reasoning)
			assert.Equal(t, name == "Gemini", strings.Contains(model.Newest().Body, "skip_thought_signature_validator"))
		})
	}
}

func TestReasoningThatIsTooLongToStoreGetsAPlaceholder(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 300<<10)
	model := rig.NewModelLike(t, rig.DeepSeek, func(p rig.Prompt, a *rig.Answer) {
		if len(p.Messages) > 2 {
			a.Say(fmt.Sprint("Seen ", len(p.Messages)))
			return
		}
		a.Call("get_ticket", ticket)
		_, _ = fmt.Fprintf(a.Raw(), `data: {"choices":[{"delta":{"reasoning_content":%q},"finish_reason":"tool_calls"}]}`+"\n\n", long)
	})
	thread := start(t, model, "context_tokens: 1000000").Ask(rig.Support1, "go")
	thread.Wait(rig.Agent, "Seen 4")
	assert.Greater(t, len(model.Newest().Body), len(long), "it goes back within its turn")
	thread.Reply(rig.Support1, "again")
	thread.Reply(rig.Support1, "and again")
	thread.Wait(rig.Agent, "Seen 8")
	assert.Equal(t, " ", model.Newest().Messages[2].ReasoningContent)
	assert.Len(t, model.Refusals(), 1, "one refusal is enough to learn from")
}

func TestReasoningCountsTowardsTheWindow(t *testing.T) {
	t.Parallel()
	model := rig.NewModelLike(t, rig.DeepSeek, func(p rig.Prompt, a *rig.Answer) {
		a.Say("Heard " + p.Last()[len(p.Last())-9:len(p.Last())-3])
		_, _ = fmt.Fprintf(a.Raw(), `data: {"choices":[{"delta":{"reasoning_content":%q},"finish_reason":"stop"}]}`+"\n\n", strings.Repeat("x", 10_000))
	})
	thread := start(t, model, "context_tokens: 12000").Ask(rig.Support1, "turn 0")
	for i := range 5 {
		thread.Reply(rig.Support1, fmt.Sprint("turn ", i+1))
	}
	thread.Wait(rig.Agent, "Heard turn 5")
	assert.Contains(t, model.Newest().Text(), `{"summary":`)
	for _, p := range model.Prompts() {
		assert.Less(t, len(p.Body), 3*12000)
	}
}

func asJSON(t *testing.T, values ...any) []byte {
	data, err := json.Marshal(values)
	require.NoError(t, err)
	return data
}
