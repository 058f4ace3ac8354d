package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

func (m *model) stream(ctx context.Context, request api.ChatCompletionRequest, draft func(string)) (reply chat.Reply, err error) {
	stream, err := m.client.CreateChatCompletionStream(ctx, request)
	if whole, ok := errors.AsType[*wholeResponse](err); ok {
		return whole.reply()
	} else if err != nil {
		return reply, err
	}
	defer func() { _ = stream.Close() }() // Recv reports what went wrong

	var text strings.Builder
	var calls callParts
	for answered := false; ; {
		chunk, err := stream.Recv()
		if err != nil {
			reply.Text, reply.Calls = text.String(), calls.whole()
			if errors.Is(err, io.EOF) && answered {
				return reply, nil
			}
			return reply, streamError(err)
		}
		if chunk.Usage != nil {
			reply.Tokens = tokensOf(*chunk.Usage)
		}
		if len(chunk.Choices) == 0 {
			continue
		}
		choice := chunk.Choices[0]
		answered, reply.Ending = true, cmp.Or(endings[choice.FinishReason], reply.Ending)
		calls.add(choice.Delta.ToolCalls)
		if more := choice.Delta.Content + choice.Delta.Refusal; more != "" {
			text.WriteString(more)
			draft(text.String())
		}
	}
}

var endings = map[api.FinishReason]chat.Ending{api.FinishReasonLength: chat.CutOff, api.FinishReasonContentFilter: chat.Declined}

// tokensOf needs no term for cached tokens, which are among the prompt's.
func tokensOf(u api.Usage) int { return max(u.TotalTokens, u.PromptTokens+u.CompletionTokens) }

// streamError gives an error that came after a 200 the status that it stands for.
func streamError(err error) error {
	e, ok := errors.AsType[*api.APIError](err)
	if !ok {
		return err
	}
	status, _ := e.Code.(int)
	return &chat.ServerError{Status: cmp.Or(status, http.StatusInternalServerError), Text: e.Message}
}

// callParts collects tool calls, which arrive in pieces.
type callParts []api.ToolCall

func (p *callParts) add(pieces []api.ToolCall) {
	for _, piece := range pieces {
		if call := p.continuedBy(piece); call != nil {
			call.Function.Arguments += piece.Function.Arguments
			if call.Function.Name == "" {
				call.Function.Name = piece.Function.Name
			}
		} else {
			*p = append(*p, piece)
		}
	}
}

// continuedBy finds the call that piece belongs to. Some servers give every call the
// index 0, or none, so a new ID also starts a new call.
func (p callParts) continuedBy(piece api.ToolCall) *api.ToolCall {
	for i, call := range slices.Backward(p) {
		sameIndex := piece.Index == nil || call.Index != nil && *call.Index == *piece.Index
		if sameIndex && (piece.ID == "" || piece.ID == call.ID) {
			return &p[i]
		}
	}
	return nil
}

func (p callParts) whole() (calls []chat.Call) {
	for _, call := range p {
		calls = append(calls, chat.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	return calls
}

// transport notices a server that ignored the request to stream.
type transport struct{}

func (transport) Do(request *http.Request) (*http.Response, error) {
	response, err := chat.Transport{}.Do(request)
	if err != nil || strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response, err
	}
	defer response.Body.Close()
	var whole wholeResponse
	if err := json.NewDecoder(response.Body).Decode(&whole.ChatCompletionResponse); err != nil {
		return nil, fmt.Errorf("the answer is neither a stream nor JSON: %w", err)
	}
	return nil, &whole
}

// A wholeResponse travels as an error, the only way past the client's stream reader.
type wholeResponse struct{ api.ChatCompletionResponse }

func (*wholeResponse) Error() string { return "the response was not streamed" }

func (w *wholeResponse) reply() (chat.Reply, error) {
	if len(w.Choices) == 0 {
		return chat.Reply{}, errors.New("the answer has no choices")
	}
	m := w.Choices[0].Message
	return chat.Reply{
		Text: m.Content + m.Refusal, Calls: callParts(m.ToolCalls).whole(), Ending: endings[w.Choices[0].FinishReason], Tokens: tokensOf(w.Usage),
	}, nil
}
