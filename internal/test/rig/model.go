package rig

import (
	"encoding/json"
	"errors"
	"io"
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

// A Model is a scripted server of OpenAI's APIs, on loopback.
type Model struct {
	URL      string
	provider Provider

	mu       sync.Mutex
	prompts  []Prompt
	refusals []string
	issued   []string
}

// A Prompt is one request to a [Model].
type Prompt struct {
	Messages []api.ChatCompletionMessage
	Tools    []api.Tool

	StreamOptions   *api.StreamOptions `json:"stream_options"`
	MaxOutput       int                `json:"max_completion_tokens"`
	ReasoningEffort string             `json:"reasoning_effort"`

	// Files are those of all its messages, in order.
	Files []PromptFile `json:"-"`

	// Body and Header are the request as it came.
	Body      string      `json:"-"`
	Header    http.Header `json:"-"`
	Responses bool        `json:"-"` // it came by the Responses API

	wantsReasoning bool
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

// NewModel starts a model that answers each prompt by script. Make it before the rig.
func NewModel(t testing.TB, script func(Prompt, *Answer)) *Model {
	return NewModelLike(t, Generic, script)
}

// NewModelLike is [NewModel] for a model that behaves like one provider's.
func NewModelLike(t testing.TB, provider Provider, script func(Prompt, *Answer)) *Model {
	m := &Model{provider: provider}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, err := m.read(r)
		a := &Answer{Context: r.Context(), w: w, model: m, prompt: p}
		m.mu.Lock()
		if err != nil {
			m.refusals = append(m.refusals, err.Error())
		} else {
			m.prompts = append(m.prompts, p)
		}
		m.mu.Unlock()
		if err != nil {
			a.Fail(http.StatusBadRequest, "", err.Error())
			return
		}
		script(p, a)
		a.end()
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL + "/v1"
	return m
}

func (m *Model) read(r *http.Request) (Prompt, error) {
	body, err := io.ReadAll(r.Body)
	p := Prompt{Body: string(body), Header: r.Header, Responses: r.URL.Path == "/v1/responses"}
	switch {
	case err != nil:
	case r.Header.Get("Authorization") != "Bearer "+ModelKey:
		err = errors.New("the key is wrong")
	case p.Responses && (m.provider == OpenAI || m.provider == OpenAIWithoutReasoning):
		err = m.readResponseRequest(&p)
	case r.URL.Path == "/v1/chat/completions":
		if err = json.Unmarshal(body, &p); err == nil {
			err = errors.Join(m.checkCompletion(p), m.readCompletionFiles(&p))
		}
	default:
		err = errors.New("there is no such route")
	}
	for _, tool := range p.Tools {
		if m.provider == Kimi || m.provider == Gemini {
			err = errors.Join(err, checkSchema(tool.Function.Name, tool.Function.Parameters))
		}
	}
	return p, err
}

// Refusals returns why each request was refused that never reached the script.
func (m *Model) Refusals() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.refusals)
}

// Prompts returns every request so far that reached the script.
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
