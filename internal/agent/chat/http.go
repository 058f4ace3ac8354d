package chat

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

const (
	maxResponse  = 32 << 20
	maxErrorBody = 64 << 10
)

// The key and the conversation go to the configured address and nowhere else.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Transport is the HTTP client for a provider's library. It follows no redirect,
// bounds what it reads, and turns every status but 200 into a [ServerError].
type Transport struct{}

// Do sends a request.
func (Transport) Do(request *http.Request) (*http.Response, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status says enough
	return nil, &ServerError{Status: response.StatusCode, Text: string(body), wait: retryAfter(response.Header.Get("Retry-After"))}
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

// ErrTooLong means that a prompt did not fit in the model's context window.
var ErrTooLong = errors.New("the prompt is too long")

// A ServerError is a provider's answer of no. Its Text is not for the thread.
type ServerError struct {
	Status int
	Text   string
	wait   time.Duration
}

func (e *ServerError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Text) }

// Servers agree on no code for this, so their words have to do.
var tooLong = regexp.MustCompile(`(?i)(prompt|input) is too long|context[ _](length|window|size|limit)|maximum (model|prompt) length`)

// Is recognises [ErrTooLong].
func (e *ServerError) Is(target error) bool {
	return target == ErrTooLong && (e.Status == http.StatusRequestEntityTooLarge || !e.passing() && tooLong.MatchString(e.Text))
}

// passing reports whether the same request may succeed later.
func (e *ServerError) passing() bool {
	return e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests || e.Status >= http.StatusInternalServerError
}
