package openai

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	api "github.com/sashabaranov/go-openai"
)

// ErrKeyRefused stands in for the server's own words, which may quote part of the key.
var ErrKeyRefused = errors.New("the server refused the key")

// Probe makes one small request, streamed as a turn's are, and reports whether the
// model called the tool that it was told to. Its error may quote the server.
func (a *Agent) Probe(ctx context.Context) (callsTools bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, a.cfg.Timeout)
	defer cancel()
	stream, err := a.client.CreateChatCompletionStream(ctx, api.ChatCompletionRequest{
		Model:    a.cfg.Model,
		Messages: []api.ChatCompletionMessage{{Role: api.ChatMessageRoleUser, Content: "Call the tool named ping, and say nothing."}},
		Tools: []api.Tool{{Type: api.ToolTypeFunction, Function: &api.FunctionDefinition{
			Name: "ping", Description: "Tests the connection.", Parameters: json.RawMessage(`{"type":"object","properties":{}}`),
		}}},
	})
	if whole, ok := errors.AsType[*wholeResponse](err); ok {
		answer, err := whole.reply()
		return len(answer.calls) > 0, err
	} else if err != nil {
		return false, hideRefusal(err)
	}
	defer stream.Close()
	for answered := false; ; {
		chunk, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF) && answered:
			return false, nil
		case err != nil:
			return false, err
		case len(chunk.Choices) == 0:
		case len(chunk.Choices[0].Delta.ToolCalls) > 0:
			return true, nil
		default:
			answered = true
		}
	}
}

func hideRefusal(err error) error {
	inBody, _ := errors.AsType[*api.APIError](err)
	bare, _ := errors.AsType[*api.RequestError](err)
	if inBody != nil && inBody.HTTPStatusCode == http.StatusUnauthorized || bare != nil && bare.HTTPStatusCode == http.StatusUnauthorized {
		return ErrKeyRefused
	}
	return err
}
