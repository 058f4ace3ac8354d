// Package openai is a tool-calling loop for any server that speaks OpenAI's Chat
// Completions API, such as Ollama, vLLM and llama.cpp.
package openai

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/session"
)

// Config says which model to use and how far to let it go.
type Config struct {
	BaseURL      string
	APIKey       string // may be empty, for a local server
	Model        string
	Name         string
	Instructions string
	MaxSteps     int           // model calls in one turn
	Timeout      time.Duration // of one model call
	Logger       *slog.Logger
}

// An Agent implements [session.Agent].
type Agent struct {
	cfg    Config
	client *api.Client
}

// New returns an agent. It makes no connection.
func New(cfg Config) *Agent {
	clientConfig := api.DefaultConfig(cfg.APIKey)
	clientConfig.BaseURL = cmp.Or(cfg.BaseURL, clientConfig.BaseURL)
	clientConfig.HTTPClient = transport{&http.Client{
		// The key and the conversation go to the configured address and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	return &Agent{cfg, api.NewClientWithConfig(clientConfig)}
}

// Respond takes one turn.
func (a *Agent) Respond(ctx context.Context, turn *session.Turn) (string, error) {
	history, err := turn.History(ctx)
	if err != nil {
		return "", err
	}
	talk := newTranscript(a.cfg.Name, a.cfg.Instructions, history)
	request := api.ChatCompletionRequest{Model: a.cfg.Model}
	for _, action := range turn.Actions() {
		request.Tools = append(request.Tools, api.Tool{Type: api.ToolTypeFunction, Function: &api.FunctionDefinition{
			Name: action.Name(), Description: action.Description(), Parameters: action.Schema(),
		}})
	}
	for range a.cfg.MaxSteps {
		request.Messages = talk.messages
		reply, err := a.complete(ctx, request, turn.Draft)
		if err != nil || len(reply.calls) == 0 {
			return reply.text, err
		}
		if err := turn.Say(ctx, reply.text); err != nil {
			return "", err
		}
		talk.replied(reply.text)
		for _, call := range reply.calls {
			arguments := cmp.Or(call.Arguments, "{}")
			result, err := turn.Call(ctx, call.Name, arguments)
			if err != nil {
				return "", err
			}
			talk.called(arguments, result)
		}
	}
	return "", session.Fault(fmt.Sprintf("It reached its limit of %d steps in one turn. Reply here to let it go on.", a.cfg.MaxSteps))
}
