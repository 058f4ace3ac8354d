package openai_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestSettingsReachBothAPIs(t *testing.T) {
	for api, effort := range map[string]string{"responses": "high", "chat_completions": "none"} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			model := rig.NewModelLike(t, rig.OpenAI, func(_ rig.Prompt, a *rig.Answer) {
				a.Say("Hello.")
				a.Bill(1000, 234)
			})
			r := start(t, model, "api: "+api, "reasoning_effort: "+effort, "max_output_tokens: 500", "instructions: Be kind.", "headers: {openai-project: proj_1}")
			thread := r.Ask(rig.Support1, "hi")
			thread.Wait(rig.Agent, "Hello.")
			p := model.Newest()
			assert.Equal(t, api == "responses", p.Responses)
			assert.Equal(t, effort, p.ReasoningEffort)
			assert.Equal(t, 500, p.MaxOutput)
			assert.Equal(t, "proj_1", p.Header.Get("OpenAI-Project"))
			assert.Contains(t, p.Messages[0].Content, "Be kind.")
			thread.Reply(rig.Support1, "status")
			thread.Wait(rig.Notice, "Tokens used: 1234")
		})
	}
}

func TestAModelThatNeedsTheResponsesAPIIsNotCalledUnreachable(t *testing.T) {
	t.Parallel()
	r := start(t, rig.NewModelLike(t, rig.OpenAI, raises))
	r.Edit("model: scripted", "model: gpt-6.1-sol")
	r.Restart()
	r.Ask(rig.Support1, "hi").Wait(rig.Notice, "refused the request (HTTP 400)")
	assert.Contains(t, r.Bot.Log(), "/v1/responses")
}

func TestAModelWithoutReasoningIsAskedForItOnlyOnce(t *testing.T) {
	t.Parallel()
	model := rig.NewModelLike(t, rig.OpenAIWithoutReasoning, raises)
	start(t, model, "api: responses").Ask(rig.Support1, "raise it").Wait(rig.Agent, "I have asked.")
	assert.Len(t, model.Refusals(), 1)
}

func TestAnIncompleteResponseProposesNothing(t *testing.T) {
	for reason, notice := range map[string]string{"length": "cut off", "content_filter": "declined"} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := start(t, rig.NewModelLike(t, rig.OpenAI, func(_ rig.Prompt, a *rig.Answer) {
				a.Call("get_ticket", ticket)
				a.Finish(reason)
			}), "api: responses")
			r.Ask(rig.Support1, "go").Wait(rig.Notice, notice)
			assert.Empty(t, r.Audit("allowed"))
		})
	}
}

func TestResponsesThatComeInOtherWays(t *testing.T) {
	const (
		message = `{"type":"message","id":"m","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]}`
		call    = `{"type":"function_call","id":"f","call_id":"c","name":"get_ticket","arguments":"{\"ticket_id\":\"TKT-1\"}"}`
	)
	done := func(item string) string { return `data: {"type":"response.output_item.done","item":` + item + "}\n\n" }
	for name, c := range map[string]struct{ contentType, body, back string }{
		"without streaming":    {"application/json", `{"status":"completed","error":null,"output":[` + message + "," + call + `]}`, `"phase":"commentary"`},
		"reasoning by ID only": {"application/json", `{"status":"completed","output":[{"type":"reasoning","id":"r","summary":[]},` + message + "," + call + `]}`, `"content":"Looking."`},
		"output not repeated": {"text/event-stream", `data: {"type":"keepalive"}` + "\n\n" + done(message) + done(call) +
			`data: {"type":"response.completed","response":{"status":"completed","output":[]}}` + "\n\n", `"phase":"commentary"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := rig.NewModelLike(t, rig.OpenAI, func(p rig.Prompt, a *rig.Answer) {
				if len(p.Messages) > 2 {
					a.Say("Read.")
					return
				}
				a.Raw().Header().Set("Content-Type", c.contentType)
				_, _ = fmt.Fprint(a.Raw(), c.body)
			})
			thread := start(t, model, "api: responses").Ask(rig.Support1, "go")
			thread.Wait(rig.Agent, "Looking.")
			thread.Wait(rig.Agent, "Read.")
			assert.Contains(t, model.Newest().Text(), "Box arrived crushed")
			assert.Contains(t, model.Newest().Body, c.back)
			assert.Empty(t, model.Refusals())
		})
	}
}

func TestHeadersReachNoOtherHostAndNoLog(t *testing.T) {
	for _, api := range []string{"responses", "chat_completions"} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			elsewhere := rig.NewModelLike(t, rig.OpenAI, raises)
			model := rig.NewModelLike(t, rig.OpenAI, func(_ rig.Prompt, a *rig.Answer) {
				a.Raw().Header().Set("Location", elsewhere.URL+"/responses")
				http.Error(a.Raw(), `moved: hush/1&2, or in JSON "hush\/1\u00262"`, http.StatusTemporaryRedirect)
			})
			r := start(t, model, "api: "+api, "reasoning_effort: none", "headers: {X-Gateway: Token hush/1&2}")
			r.Ask(rig.Support1, "go").Wait(rig.Notice, "HTTP 307")
			assert.Empty(t, elsewhere.Prompts())
			assert.Empty(t, elsewhere.Refusals())
			assert.Contains(t, r.Bot.Log(), "moved: [redacted]")
			assert.NotContains(t, r.Bot.Log(), "hush")
		})
	}
}
