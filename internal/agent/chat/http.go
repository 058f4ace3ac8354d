package chat

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxResponse is the most that is read of one response, in bytes.
	MaxResponse  = 32 << 20
	maxErrorBody = 64 << 10
)

// The key, the headers and the conversation go to the configured address and nowhere else.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Transport is the HTTP client for a provider's library. It follows no redirect,
// bounds what it reads, and turns every status but 200 into a [ServerError].
type Transport struct {
	Headers http.Header // added to each request
}

// Do sends a request.
func (t Transport) Do(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.Headers)
	if err := insertFiles(request); err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		lines := bufio.NewReader(http.MaxBytesReader(nil, response.Body, MaxResponse))
		response.Body = &meteredBody{Closer: response.Body, ctx: request.Context(), lines: lines, stream: Streams(response)}
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status says enough
	return nil, &ServerError{Status: response.StatusCode, Text: string(body), wait: retryAfter(response.Header.Get("Retry-After"))}
}

// Streams reports whether a response is a stream of events.
func Streams(response *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
}

// retryAfter reads seconds or a date.
func retryAfter(header string) time.Duration {
	const week = 7 * 24 * 60 * 60 // so that no number overflows
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, week) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

var (
	// ErrTooLong means that a prompt did not fit in the model's context window.
	ErrTooLong = errors.New("the prompt is too long")
	// ErrBrokeOff means that a response ended without saying that the reply was whole.
	ErrBrokeOff = errors.New("the stream ended before the reply did")
	// ErrUnreadable means that the server did answer, but not in the form of its API.
	ErrUnreadable = errors.New("the reply cannot be read")
)

// Malformed reports whether the server found fault with the form of a request.
func Malformed(err error) bool {
	server, ok := errors.AsType[*ServerError](err)
	return ok && !errors.Is(err, ErrTooLong) && (server.Status == http.StatusBadRequest || server.Status == http.StatusUnprocessableEntity)
}

// A ServerError is a provider's answer of no. Its Text is not for the thread.
type ServerError struct {
	Status int
	Text   string
	wait   time.Duration
}

func (e *ServerError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Text) }

// Servers agree on no code for this, so their words have to do.
var tooLong = regexp.MustCompile(`(?i)(prompt|input) is too long|context[ _](length|window|size|limit)|maximum (model|prompt) length|input token count.*exceeds|exceeded model token limit`)

// Is recognises [ErrTooLong].
func (e *ServerError) Is(target error) bool {
	return target == ErrTooLong && (e.Status == http.StatusRequestEntityTooLarge || !e.passing() && tooLong.MatchString(e.Text))
}

// passing reports whether the same request may succeed later.
func (e *ServerError) passing() bool {
	return e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests || e.Status >= http.StatusInternalServerError
}
