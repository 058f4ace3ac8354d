// Package openai is the model behind any server that speaks OpenAI's Chat
// Completions API, such as Ollama, vLLM and llama.cpp.
package openai

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

type model struct {
	cfg    chat.Config
	client *api.Client
	// noUsage is set once the server has shown that it cannot be asked to count tokens.
	noUsage atomic.Bool
}

// New returns an agent. It makes no connection.
func New(cfg chat.Config) *chat.Agent {
	clientConfig := api.DefaultConfig(cfg.APIKey)
	clientConfig.BaseURL, clientConfig.HTTPClient = cfg.BaseURL, transport{}
	return chat.New(cfg, &model{cfg: cfg, client: api.NewClientWithConfig(clientConfig)})
}

// Complete implements [chat.Model].
func (m *model) Complete(ctx context.Context, prompt chat.Request, draft func(string)) (chat.Reply, error) {
	request := api.ChatCompletionRequest{
		Model: m.cfg.Model, MaxCompletionTokens: m.cfg.MaxOutputTokens, Messages: messagesOf(prompt), Tools: toolsOf(prompt),
	}
	if m.noUsage.Load() {
		return m.stream(ctx, request, draft)
	}
	counted := request
	counted.StreamOptions = &api.StreamOptions{IncludeUsage: true}
	reply, err := m.stream(ctx, counted, draft)
	if !malformed(err) {
		return reply, err
	}
	// Not every server names the option that it dislikes, so only trying tells.
	if reply, err = m.stream(ctx, request, draft); err == nil {
		m.noUsage.Store(true)
	}
	return reply, err
}

func malformed(err error) bool {
	server, ok := errors.AsType[*chat.ServerError](err)
	return ok && !errors.Is(err, chat.ErrTooLong) && (server.Status == http.StatusBadRequest || server.Status == http.StatusUnprocessableEntity)
}
