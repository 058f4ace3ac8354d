package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/session"
)

const maxResponse = 32 << 20

// A reply is the model's answer to one request.
type reply struct {
	text  string
	calls []api.FunctionCall
}

// complete makes one model call, offering its text to draft as it grows.
func (a *Agent) complete(ctx context.Context, request api.ChatCompletionRequest, draft func(context.Context, string) error) (reply, error) {
	call, cancel := context.WithTimeout(ctx, a.cfg.Timeout)
	defer cancel()
	stream, err := a.client.CreateChatCompletionStream(call, request)
	if whole, ok := errors.AsType[*wholeResponse](err); ok {
		return whole.reply()
	} else if err != nil {
		return reply{}, a.explain(err)
	}
	defer stream.Close()

	var text strings.Builder
	var calls callParts
	for answered := false; ; {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) && answered {
			return reply{text.String(), calls.whole()}, nil
		} else if err != nil {
			return reply{}, a.explain(err)
		}
		if len(chunk.Choices) == 0 {
			continue
		}
		delta := chunk.Choices[0].Delta
		answered = true
		calls.add(delta.ToolCalls)
		if more := delta.Content + delta.Refusal; more != "" {
			text.WriteString(more)
			if err := draft(ctx, text.String()); err != nil {
				return reply{}, err
			}
		}
	}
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

func (p callParts) whole() []api.FunctionCall {
	var calls []api.FunctionCall
	for _, call := range p {
		calls = append(calls, call.Function)
	}
	return calls
}

// transport bounds responses, and notices a server that ignored the request to stream.
type transport struct{ client *http.Client }

func (t transport) Do(request *http.Request) (*http.Response, error) {
	response, err := t.client.Do(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	if response.StatusCode != http.StatusOK || strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response, nil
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

func (w *wholeResponse) reply() (reply, error) {
	if len(w.Choices) == 0 {
		return reply{}, errors.New("model: the answer has no choices")
	}
	m := w.Choices[0].Message
	return reply{m.Content + m.Refusal, callParts(m.ToolCalls).whole()}, nil
}

// explain keeps the key out of an error, and the server's words out of the thread.
func (a *Agent) explain(err error) error {
	text := err.Error()
	if a.cfg.APIKey != "" {
		text = strings.ReplaceAll(text, a.cfg.APIKey, "[redacted]")
	}
	safe := fmt.Errorf("model: %.1000s", text)

	var status int
	if e, ok := errors.AsType[*api.APIError](err); ok {
		status = e.HTTPStatusCode
	} else if e, ok := errors.AsType[*api.RequestError](err); ok {
		status = e.HTTPStatusCode
	}
	if status < 400 || status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return safe
	}
	a.cfg.Logger.Error("the model's server refused a request", "error", safe)
	return session.Fault(fmt.Sprintf("The model's server refused the request (HTTP %d). An admin can find the cause in the log.", status))
}
