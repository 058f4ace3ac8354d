package openai

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

// partSize is about what a call or an item takes besides its text.
const partSize = 256

// An answer is a reply that is still arriving.
type answer interface {
	// add takes an event of a stream or a whole response, and reports whether more can follow.
	add(data []byte, whole bool) (more bool, err error)
	// size is how many bytes it has kept.
	size() int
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
	return readStream(ctx, response.Body, a)
}

// readStream takes each line of data for an event, as go-openai does. A strict reader of
// server-sent events would wait for blank lines that some servers leave out, and would
// pass over an error that is not sent as data.
func readStream(ctx context.Context, body io.Reader, a answer) error {
	lines := bufio.NewReader(body)
	for event := ""; ; {
		line, err := lines.ReadString('\n')
		field, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		value = strings.TrimSpace(value)
		switch {
		case errors.Is(err, io.EOF) && value != "[DONE]": // the line may not be whole
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case strings.TrimSpace(line) == "", field == "event":
			event = value
		case field == "error", field == "data" && event == "error":
			return failureOf([]byte(value))
		case strings.HasPrefix(field, "{") && reportsFailure([]byte(line)):
			return failureOf([]byte(line))
		case field == "data" && value != "" && event != "ping":
			if more, err := a.add([]byte(value), false); err != nil || !more {
				return err
			}
			if err := chat.Keep(ctx, a.size()); err != nil {
				return err
			}
		}
	}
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
