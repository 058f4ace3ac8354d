package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A wiretap stands between the bot and a Slack stand-in, and keeps each call's answer.
type wiretap struct {
	mu    sync.Mutex
	calls []tappedCall
	grown chan struct{}
}

type tappedCall struct {
	Method, Request string
	OK              bool
	Error           string
}

// tapSlack points r's bot at slack, through a new wiretap.
func tapSlack(t *testing.T, r *rig.Rig, slack http.Handler) *wiretap {
	tap := &wiretap{grown: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		method := path.Base(request.URL.Path)
		if request.Header.Get("Upgrade") != "" || !strings.Contains(method, ".") { // a socket or a file
			slack.ServeHTTP(w, request)
			return
		}
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // the bot was stopped while it sent this
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		slack.ServeHTTP(answer, request)
		call := tappedCall{Method: method}
		call.Request, _ = url.QueryUnescape(string(body))
		if _ = json.Unmarshal(answer.Body.Bytes(), &call); answer.Code != http.StatusOK {
			call.Error = http.StatusText(answer.Code)
		}
		tap.add(call)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // the bot may have stopped
	}))
	t.Cleanup(server.Close)
	r.Env["SLACK_API_URL"] = server.URL + "/api/"
	return tap
}

func (w *wiretap) add(call tappedCall) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, call)
	close(w.grown)
	w.grown = make(chan struct{})
}

func (w *wiretap) read() ([]tappedCall, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.calls), w.grown
}

// failures gives an error for each method that has had one.
func (w *wiretap) failures() map[string]string {
	failures := map[string]string{}
	calls, _ := w.read()
	for _, call := range calls {
		if call.Error != "" {
			failures[call.Method] = call.Error
		}
	}
	return failures
}

// await returns once a call of method that holds text has succeeded.
func (w *wiretap) await(t *testing.T, r *rig.Rig, method, text string) {
	t.Helper()
	for ctx := r.Context(); ; {
		calls, grown := w.read()
		if slices.ContainsFunc(calls, func(c tappedCall) bool { return c.OK && c.Method == method && strings.Contains(c.Request, text) }) {
			return
		}
		select {
		case <-grown:
		case <-ctx.Done():
			require.Failf(t, "a call never came", "%s with %q; the failures were %v", method, text, w.failures())
		}
	}
}
