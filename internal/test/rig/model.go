package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	api "github.com/sashabaranov/go-openai"
)

// ModelKey is the only key that a [Model] accepts.
const ModelKey = "dummy-model-key"

// A Model is a scripted Chat Completions server on loopback.
type Model struct {
	URL string

	mu      sync.Mutex
	prompts []Prompt
}

// A Prompt is one request to a [Model].
type Prompt struct {
	Messages []api.ChatCompletionMessage
	Tools    []api.Tool

	StreamOptions *api.StreamOptions `json:"stream_options"`
	MaxOutput     int                `json:"max_completion_tokens"`
}

// Last is the content of the newest message.
func (p Prompt) Last() string { return p.Messages[len(p.Messages)-1].Content }

// Text is the content of all messages but the system's.
func (p Prompt) Text() string {
	var all []string
	for _, m := range p.Messages[1:] {
		all = append(all, m.Content)
	}
	return strings.Join(all, "\n")
}

// An Answer is a model's reply in the making.
type Answer struct {
	// Context ends if the bot hangs up.
	Context context.Context
	w       http.ResponseWriter
	calls   int
}

// Say streams some text.
func (a *Answer) Say(text string) { a.send(api.ChatCompletionStreamChoiceDelta{Content: text}) }

// Call streams a tool call, in pieces as real servers do.
func (a *Answer) Call(action, arguments string) {
	index, half := a.calls, len(arguments)/2
	a.calls++
	for _, piece := range []api.ToolCall{
		{Index: &index, ID: fmt.Sprint("call_", index), Type: api.ToolTypeFunction, Function: api.FunctionCall{Name: action, Arguments: arguments[:half]}},
		{Index: &index, Function: api.FunctionCall{Arguments: arguments[half:]}},
	} {
		a.send(api.ChatCompletionStreamChoiceDelta{ToolCalls: []api.ToolCall{piece}})
	}
}

// Raw gives the script the response, to answer in some other way.
func (a *Answer) Raw() http.ResponseWriter { return a.w }

func (a *Answer) send(delta api.ChatCompletionStreamChoiceDelta) {
	chunk, _ := json.Marshal(api.ChatCompletionStreamResponse{Choices: []api.ChatCompletionStreamChoice{{Delta: delta}}})
	a.w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(a.w, "data: %s\n\n", chunk) // the bot may have hung up
	_ = http.NewResponseController(a.w).Flush()
}

// NewModel starts a model that answers each prompt by script. Make it before the rig.
func NewModel(t testing.TB, script func(Prompt, *Answer)) *Model {
	m := &Model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var p Prompt
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+ModelKey || json.NewDecoder(r.Body).Decode(&p) != nil {
			http.Error(w, "not a chat completion", http.StatusBadRequest)
			return
		}
		m.mu.Lock()
		m.prompts = append(m.prompts, p)
		m.mu.Unlock()
		script(p, &Answer{Context: r.Context(), w: w})
		if w.Header().Get("Content-Type") == "text/event-stream" {
			_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
		}
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL + "/v1"
	return m
}

// Prompts returns every request so far.
func (m *Model) Prompts() []Prompt {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.prompts)
}

// Newest returns the last request.
func (m *Model) Newest() Prompt {
	prompts := m.Prompts()
	return prompts[len(prompts)-1]
}
