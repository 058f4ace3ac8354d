package openai

import (
	"context"
	"encoding/json"
	"regexp"
	"sync/atomic"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

// responses is the Responses API. The server is told to store nothing, so each request
// carries the whole history.
type responses struct {
	cfg chat.Config
	// noReasoning is set once the server has refused to be asked for encrypted reasoning.
	noReasoning atomic.Bool
}

type responseRequest struct {
	Model           string                 `json:"model"`
	Instructions    string                 `json:"instructions"`
	Input           []item                 `json:"input"`
	Tools           []responseTool         `json:"tools,omitempty"`
	MaxOutputTokens int                    `json:"max_output_tokens,omitempty"`
	Reasoning       *api.ResponseReasoning `json:"reasoning,omitempty"`
	Include         []api.ResponseInclude  `json:"include,omitempty"`
	Store           bool                   `json:"store"`
	Stream          bool                   `json:"stream"`
}

type responseTool struct {
	Type        api.ToolType    `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is always sent as false. Without it, the server makes optional arguments required.
	Strict bool `json:"strict"`
}

var aboutInclude = regexp.MustCompile(`(?i)encrypted.content is not supported|\binclude\b`)

// Complete implements [chat.Model].
func (m *responses) Complete(ctx context.Context, prompt chat.Request, draft func(string)) (chat.Reply, error) {
	request := responseRequest{Model: m.cfg.Model, Instructions: prompt.System, Input: itemsOf(prompt), MaxOutputTokens: m.cfg.MaxOutputTokens, Stream: true}
	for _, tool := range prompt.Tools {
		request.Tools = append(request.Tools, responseTool{Type: api.ToolTypeFunction, Name: tool.Name, Description: tool.Description, Parameters: tool.Schema})
	}
	if m.cfg.ReasoningEffort != "" {
		request.Reasoning = &api.ResponseReasoning{Effort: m.cfg.ReasoningEffort}
	}
	if m.noReasoning.Load() {
		return m.try(ctx, request, draft)
	}
	withReasoning := request
	withReasoning.Include = []api.ResponseInclude{api.ResponseIncludeReasoningEncryptedContent}
	reply, err := m.try(ctx, withReasoning, draft)
	if !chat.Malformed(err) || !aboutInclude.MatchString(err.Error()) {
		return reply, err
	}
	if reply, err = m.try(ctx, request, draft); err == nil {
		m.noReasoning.Store(true)
	}
	return reply, err
}

func (m *responses) try(ctx context.Context, request responseRequest, draft func(string)) (chat.Reply, error) {
	answer := responseAnswer{draft: draft}
	if err := post(ctx, m.cfg, "/responses", request, &answer); err != nil {
		return answer.soFar(), err
	}
	return answer.whole()
}
