package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tmaxmax/go-sse"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

// An answer is a reply that is still arriving.
type answer interface {
	// add takes an event of a stream or a whole response, and reports whether more can follow.
	add(data []byte, whole bool) (more bool, err error)
}

// post sends a request and gives the answer what comes back. It is for the answer to
// know whether that was all.
func post[T completionRequest | responseRequest](ctx context.Context, cfg chat.Config, path string, body T, a answer) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, cfg.BaseURL+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "text/event-stream")
	if cfg.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+cfg.APIKey)
	}
	response, err := chat.Transport{Headers: cfg.Headers}.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if !chat.Streams(response) {
		return readWhole(response.Body, a)
	}
	for event, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: 2 * chat.MaxResponse}) {
		if err != nil {
			return err
		}
		data := []byte(strings.TrimSpace(event.Data))
		if event.Type == "error" {
			return failureOf(data)
		} else if len(data) == 0 || event.Type == "ping" {
			continue
		}
		if more, err := a.add(data, false); err != nil || !more {
			return err
		}
	}
	return nil
}

// readWhole is for a server that ignored the request to stream.
func readWhole(body io.Reader, a answer) error {
	var data json.RawMessage
	if err := json.NewDecoder(body).Decode(&data); err != nil {
		if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
			return fmt.Errorf("%w: it is neither a stream nor JSON: %w", chat.ErrUnreadable, err)
		}
		return err
	}
	_, err := a.add(data, true)
	return err
}

// decode reads an event or a whole response, either of which may report an error instead.
func decode[T chunk | responseEvent | response](data []byte, into *T) error {
	if reportsFailure(data) {
		return failureOf(data)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%w: %w", chat.ErrUnreadable, err)
	}
	return nil
}

// A failure is an error that came after a 200. Servers give it at the top level or under
// "error", as an object or a string, alone or in a list.
type failure struct {
	Error  json.RawMessage `json:"error"`
	Object string          `json:"object"`
	Type   string          `json:"type"`
	Code   json.RawMessage `json:"code"`
}

func readFailure(data []byte) (f failure) {
	_ = json.Unmarshal(bytes.Trim(data, "[]"), &f) // what cannot be read stays empty
	return f
}

func reportsFailure(data []byte) bool {
	f := readFailure(data)
	return given(f.Error) || f.Object == "error" || f.Type == "error"
}

func given(value json.RawMessage) bool {
	return len(value) > 0 && string(value) != "null" && string(value) != `""`
}

var statuses = map[string]int{
	"rate_limit_exceeded":     http.StatusTooManyRequests,
	"insufficient_quota":      http.StatusTooManyRequests,
	"server_is_overloaded":    chat.StatusOverloaded,
	"context_length_exceeded": http.StatusRequestEntityTooLarge,
	"invalid_prompt":          http.StatusBadRequest,
	"invalid_request_error":   http.StatusBadRequest,
}

// failureOf gives an error that came after a 200 the status that it stands for.
func failureOf(data []byte) error {
	f := readFailure(data)
	if given(f.Error) {
		data, f = f.Error, readFailure(f.Error)
	}
	code := strings.Trim(string(f.Code), `"`)
	number, _ := strconv.Atoi(code)
	for _, status := range []int{number, statuses[code], statuses[f.Type]} {
		if status >= http.StatusBadRequest && status < 600 {
			return &chat.ServerError{Status: status, Text: string(data)}
		}
	}
	return &chat.ServerError{Status: http.StatusInternalServerError, Text: string(data)}
}
