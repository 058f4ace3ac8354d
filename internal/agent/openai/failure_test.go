package openai_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A spoiltReply begins well, with words and a call. Then comes its ending, and no more.
type spoiltReply struct {
	responses   bool
	contentType string // if set, ending is the whole response
	ending      string
	cause       string // in the log
}

// start runs a bot whose model spoils its first reply only.
func (s spoiltReply) start(t *testing.T) (*rig.Rig, *rig.Model) {
	var calls atomic.Int32
	model := rig.NewModelLike(t, rig.OpenAI, func(_ rig.Prompt, a *rig.Answer) {
		if calls.Add(1) > 1 {
			a.Say("Second try.")
			return
		}
		if s.contentType == "" {
			a.Say("I will refund")
			a.Call("refund", `{"ticket_id":"TKT-1","amount_cents":1}`)
		}
		a.Raw().Header().Set("Content-Type", s.contentType)
		_, _ = fmt.Fprint(a.Raw(), s.ending)
	})
	api := map[bool]string{true: "responses", false: "chat_completions"}[s.responses]
	return start(t, model, "api: "+api, "reasoning_effort: none"), model
}

func event(data string) string { return "data: " + data + "\n\n" }

func TestAStreamThatBreaksOffOrReportsAnErrorIsAnOutage(t *testing.T) {
	const failing, breaksOff, limited = "is failing", "breaks off", "rate limit"
	done := event("[DONE]")
	for name, c := range map[string]spoiltReply{
		"just ends":            {cause: breaksOff},
		"ends inside an event": {ending: `data: {"choices":[{"del`, cause: breaksOff},
		"only the last line":   {contentType: "text/event-stream", ending: done, cause: breaksOff},
		"half of the JSON":     {contentType: "application/json", ending: `{"choices":[{"mess`, cause: breaksOff},
		"OpenRouter":           {ending: event(`{"id":"1","error":{"code":"server_error","message":"gone"},"choices":[{"delta":{"content":""},"finish_reason":"error"}]}`) + done, cause: failing},
		"error in the choice":  {ending: event(`{"choices":[{"delta":{},"error":{"code":429,"message":"slow down"}}]}`) + done, cause: limited},
		"only the reason":      {ending: event(`{"choices":[{"delta":{},"finish_reason":"error"}]}`) + done, cause: failing},
		"DeepSeek":             {ending: event(`{"choices":[{"delta":{},"finish_reason":"insufficient_system_resource"}]}`) + done, cause: failing},
		"vLLM":                 {ending: event(`{"object":"error","message":"engine died","code":500}`) + done, cause: failing},
		"error as a string":    {ending: event(`{"error":"runner stopped"}`) + done, cause: failing},
		"error event":          {ending: "event: error\n" + event("upstream reset") + done, cause: failing},
		"error as a field":     {ending: `error: {"code":500,"message":"slot lost"}` + "\n\n" + done, cause: failing},
		"error as a bare line": {ending: `{"error":{"code":429,"message":"slow down"}}` + "\n" + done, cause: limited},
		"error with 200":       {contentType: "application/json", ending: `[{"error":{"code":503,"message":"busy"}}]`, cause: failing},

		"responses: just ends": {responses: true, ending: done, cause: breaksOff},
		"responses: error":     {responses: true, ending: event(`{"type":"error","code":"rate_limit_exceeded","message":"slow down"}`), cause: limited},
		"responses: failed":    {responses: true, ending: event(`{"type":"response.failed","response":{"status":"failed","error":{"code":"server_error"}}}`), cause: failing},
		"responses: no cause":  {responses: true, ending: event(`{"type":"response.failed","response":{"status":"failed"}}`), cause: failing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _ := c.start(t)
			thread := r.Ask(rig.Support1, "go")
			thread.Wait(rig.Agent, "Second try.")
			assert.Contains(t, r.Bot.Log(), c.cause)
			assert.Empty(t, thread.All(rig.Agent, "I will refund"))
			assert.Empty(t, r.Audit("allowed"))
		})
	}
}

func TestAReplyThatCannotBeReadIsReportedAsThat(t *testing.T) {
	for name, c := range map[string]spoiltReply{
		"a page":           {contentType: "text/html", ending: "<html>Sign in</html>", cause: "neither a stream nor JSON"},
		"other JSON":       {contentType: "application/json", ending: `{"status":"ok"}`, cause: "no message"},
		"not JSON":         {ending: event("{oops}"), cause: "invalid character"},
		"a wrong type":     {ending: event(`{"choices":[{"delta":{"content":7}}]}`), cause: "cannot unmarshal"},
		"Gemini's":         {ending: event(`{"choices":[{"delta":{},"finish_reason":"function_call_filter: MALFORMED_FUNCTION_CALL"}]}`), cause: "MALFORMED"},
		"too large":        {ending: strings.Repeat(": "+strings.Repeat("x", 1<<10)+"\n\n", 33<<10), cause: "too large"},
		"a long event":     {ending: event(`{"pad":"` + strings.Repeat("x", 4<<20) + `"}`), cause: "too large"},
		"many values":      {ending: event(`{"choices":[` + strings.Repeat("{},", 100_000) + `{}]}`), cause: "too large"},
		"long reasoning":   {ending: strings.Repeat(event(`{"choices":[{"delta":{"reasoning":"`+strings.Repeat("x", 1<<20)+`"}}]}`), 5), cause: "too large"},
		"responses: other": {responses: true, ending: event(`{"choices":[]}`), cause: "not a stream of the Responses API"},
		"responses: JSON":  {responses: true, contentType: "application/json", ending: `{"choices":[]}`, cause: "not a response"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, model := c.start(t)
			thread := r.Ask(rig.Support1, "go")
			thread.Wait(rig.Notice, "could not be read")
			assert.Len(t, model.Prompts(), 1)
			assert.Contains(t, r.Bot.Log(), c.cause)
			thread.Reply(rig.Support1, "again")
			thread.Wait(rig.Agent, "Second try.")
			assert.Empty(t, r.Audit("allowed"))
		})
	}
}

func TestAStreamCanSayThatThePromptIsTooLong(t *testing.T) {
	for name, c := range map[string]spoiltReply{
		"OpenAI": {responses: true, ending: event(`{"type":"error","error":{"type":"invalid_request_error","code":"context_length_exceeded"}}`)},
		"Gemini": {ending: event(`{"error":{"code":400,"message":"The input token count (9) exceeds the maximum (8)"}}`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _ := c.start(t)
			r.Ask(rig.Support1, "go").Wait(rig.Notice, "more than its model can read")
		})
	}
}
