package openai

import (
	"context"
	"regexp"
	"sync/atomic"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

// completions is the Chat Completions API.
type completions struct {
	cfg     chat.Config
	learned atomic.Pointer[quirks]
}

// quirks are what a server has shown of itself by refusing requests.
type quirks struct {
	noUsage bool // it cannot be asked to count tokens
	// It wants these even on replies that have none, such as another model's.
	needsReasoning, needsSignature bool
}

var (
	aboutReasoning = regexp.MustCompile(`(?i)reasoning_content`)
	aboutSignature = regexp.MustCompile(`(?i)thought[_ ]?signature`)
)

// after returns what to try after a refusal, which is q itself if nothing is left.
func (q quirks) after(refusal error) quirks {
	switch {
	case aboutReasoning.MatchString(refusal.Error()):
		q.needsReasoning = true
	case aboutSignature.MatchString(refusal.Error()):
		q.needsSignature = true
	default: // not every server names the option that it dislikes, so only trying tells
		q.noUsage = true
	}
	return q
}

type completionRequest struct {
	Model               string             `json:"model"`
	Messages            []message          `json:"messages"`
	Tools               []api.Tool         `json:"tools,omitempty"`
	MaxCompletionTokens int                `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string             `json:"reasoning_effort,omitempty"`
	Stream              bool               `json:"stream"`
	StreamOptions       *api.StreamOptions `json:"stream_options,omitempty"`
}

// Complete implements [chat.Model].
func (m *completions) Complete(ctx context.Context, prompt chat.Request, draft func(string)) (chat.Reply, error) {
	var q quirks
	if learned := m.learned.Load(); learned != nil {
		q = *learned
	}
	for {
		reply, err := m.try(ctx, prompt, q, draft)
		if err == nil {
			m.learned.Store(&q)
		}
		if !chat.Malformed(err) || q.after(err) == q {
			return reply, err
		}
		q = q.after(err)
	}
}

func (m *completions) try(ctx context.Context, prompt chat.Request, q quirks, draft func(string)) (chat.Reply, error) {
	request := completionRequest{
		Model: m.cfg.Model, Messages: messagesOf(prompt, q), Stream: true,
		MaxCompletionTokens: m.cfg.MaxOutputTokens, ReasoningEffort: m.cfg.ReasoningEffort,
	}
	for _, tool := range prompt.Tools {
		request.Tools = append(request.Tools, api.Tool{Type: api.ToolTypeFunction, Function: &api.FunctionDefinition{
			Name: tool.Name, Description: tool.Description, Parameters: tool.Schema,
		}})
	}
	if !q.noUsage {
		request.StreamOptions = &api.StreamOptions{IncludeUsage: true}
	}
	answer := completion{draft: draft}
	if err := post(ctx, m.cfg, "/chat/completions", request, &answer); err != nil {
		return answer.soFar(), err
	}
	return answer.whole()
}
