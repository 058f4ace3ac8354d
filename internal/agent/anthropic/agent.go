// Package anthropic calls a model through Anthropic's Messages API. No other package
// imports the SDK.
//
// The address and the key come only from the configuration. The SDK is set up so that it does
// not read the environment or the disk, follow redirects, retry or trace.
package anthropic

import (
	"context"
	"fmt"
	"net/http"

	api "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

type model struct {
	cfg      chat.Config
	messages api.MessageService
}

// New returns an agent. It makes no connection.
func New(cfg chat.Config) *chat.Agent {
	options := []option.RequestOption{
		option.WithBaseURL(cfg.BaseURL),
		option.WithHTTPClient(transport{chat.Transport{Headers: cfg.Headers}}),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
		option.WithOpenTelemetryPropagation(false),
	}
	if cfg.APIKey != "" {
		options = append(options, option.WithAPIKey(cfg.APIKey))
	}
	// Unlike a whole client, a bare service has no options but those that it is given.
	return chat.New(cfg, &model{cfg, api.NewMessageService(options...)})
}

// transport notices an answer that is no stream, such as a proxy's page. The SDK would
// take it for a stream that broke off.
type transport struct{ chat.Transport }

func (t transport) Do(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.Do(request)
	if err != nil || chat.Streams(response) || response.ContentLength == 0 {
		return response, err
	}
	defer response.Body.Close()
	return nil, fmt.Errorf("%w: it is %q, not a stream", chat.ErrUnreadable, response.Header.Get("Content-Type"))
}

// Complete implements [chat.Model].
func (m *model) Complete(ctx context.Context, prompt chat.Request, draft func(string)) (chat.Reply, error) {
	stream := m.messages.NewStreaming(ctx, api.MessageNewParams{
		Model:     m.cfg.Model,
		MaxTokens: int64(m.cfg.MaxOutputTokens),
		// The cache reads tools, system and messages in that order. Each ends in a breakpoint.
		Tools:    toolsOf(prompt),
		System:   []api.TextBlockParam{{Text: prompt.System, CacheControl: api.NewCacheControlEphemeralParam()}},
		Messages: messagesOf(prompt),

		OutputConfig: api.OutputConfigParam{Effort: api.OutputConfigEffort(m.cfg.ReasoningEffort)},
	})
	defer func() { _ = stream.Close() }() // Err reports what went wrong
	answer := answer{arguments: map[int64]string{}}
	for stream.Next() {
		if err := answer.add(stream.Current(), draft); err != nil {
			return answer.soFar(), fmt.Errorf("%w: %w", chat.ErrUnreadable, err)
		}
		if err := chat.Keep(ctx, answer.kept); err != nil {
			return answer.soFar(), err
		}
	}
	if err := stream.Err(); err != nil {
		return answer.soFar(), streamError(err)
	}
	return answer.whole()
}
