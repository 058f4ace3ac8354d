package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	api "github.com/sashabaranov/go-openai"
)

// An Answer is a model's reply in the making.
type Answer struct {
	// Context ends if the bot hangs up.
	Context context.Context
	w       http.ResponseWriter
	model   *Model
	prompt  Prompt

	begun, raw bool
	calls      int
	finished   string // the finish reason, once there is one
	// For the Responses API:
	items []responseItem
	usage api.ResponseUsage
}

// Say streams some text.
func (a *Answer) Say(text string) {
	if a.prompt.Responses {
		a.outputText(text)
	} else {
		a.send(api.ChatCompletionStreamChoiceDelta{Content: text})
	}
}

// Call streams a tool call, in pieces as real servers do.
func (a *Answer) Call(action, arguments string) {
	index, half := a.calls, len(arguments)/2
	id := fmt.Sprint("call_", index)
	a.calls++
	switch {
	case a.prompt.Responses:
		a.output(responseItem{Type: "function_call", CallID: id, Name: action, Arguments: arguments})
	case a.model.provider == Gemini: // whole, with no index, and signed if it is the first
		function, _ := json.Marshal(api.FunctionCall{Name: action, Arguments: arguments})
		var signature string
		if index == 0 {
			signature = fmt.Sprintf(`,"extra_content":{"google":{"thought_signature":%q}}`, a.model.issue())
		}
		a.delta(fmt.Sprintf(`{"tool_calls":[{"id":%q,"type":"function","function":%s%s}]}`, id, function, signature))
	default:
		for _, piece := range []api.ToolCall{
			{Index: &index, ID: id, Type: api.ToolTypeFunction, Function: api.FunctionCall{Name: action, Arguments: arguments[:half]}},
			{Index: &index, Function: api.FunctionCall{Arguments: arguments[half:]}},
		} {
			a.send(api.ChatCompletionStreamChoiceDelta{ToolCalls: []api.ToolCall{piece}})
		}
	}
}

// Raw gives the script the response, to answer or go on in some other way. Nothing is
// added to what it writes, so a stream that it does not end has broken off.
func (a *Answer) Raw() http.ResponseWriter {
	a.raw = true
	return a.w
}

func (a *Answer) send(delta api.ChatCompletionStreamChoiceDelta) {
	if !a.begun {
		a.think()
	}
	data, _ := json.Marshal(delta)
	a.delta(string(data))
}

func (a *Answer) delta(delta string) {
	a.event(`{"choices":[{"index":0,"delta":` + delta + `,"finish_reason":null}]}`)
}

func (a *Answer) event(data string) { a.write("data: " + data + "\n\n") }

func (a *Answer) write(text string) {
	a.begun = true
	a.w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(a.w, text) // the bot may have hung up
	_ = http.NewResponseController(a.w).Flush()
}
