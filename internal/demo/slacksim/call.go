package slacksim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const maxRequestBytes = 4 << 20

// Call is one Web API request, whether it came as a form or as JSON.
type Call struct {
	Method   string
	Channel  string
	ThreadTS string
	Text     string
	Params   url.Values // every argument but the token; objects and arrays as JSON

	token string
	host  string
}

// EventType returns the type of the metadata that the call carries, if any.
func (c Call) EventType() string {
	metadata, _ := parseMetadata(c.Params.Get("metadata"))
	return metadata.EventType
}

func (c Call) flag(name string) bool {
	value := c.Params.Get(name)
	return value == "true" || value == "1"
}

func (c Call) turnsOff(name string) bool {
	value := c.Params.Get(name)
	return value == "false" || value == "0"
}

func (c Call) require(names ...string) error {
	for _, name := range names {
		if c.Params.Get(name) == "" {
			return malformed("invalid_arguments", "missing required field: "+name)
		}
	}
	return nil
}

func readCall(w http.ResponseWriter, r *http.Request, method string) (Call, error) {
	call := Call{Method: method, host: r.Host, token: bearer(r)}
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	if err := r.ParseForm(); err != nil {
		return call, unreadable("invalid_form_data", err)
	}
	call.Params = r.Form
	// Slack takes a token from a form, but not from JSON or the query string.
	call.token = cmp.Or(call.token, r.PostForm.Get("token"))
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") && r.ContentLength != 0 {
		var fields map[string]json.RawMessage
		if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
			return call, unreadable("invalid_json", err)
		}
		for name, value := range fields {
			call.Params.Set(name, unquote(value))
		}
	}
	call.Params.Del("token")
	call.Channel = cmp.Or(call.Params.Get("channel"), call.Params.Get("channel_id"))
	call.ThreadTS, call.Text = call.Params.Get("thread_ts"), call.Params.Get("text")
	return call, nil
}

// unreadable does not blame a caller who was stopped while sending.
func unreadable(code string, err error) error {
	if _, cut := errors.AsType[*net.OpError](err); cut || errors.Is(err, io.ErrUnexpectedEOF) {
		return refused("request_timeout")
	}
	return malformed(code, err.Error())
}

func bearer(r *http.Request) string {
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return token
	}
	return ""
}

// Rejection is a call that failed because it was malformed: a bug in the bot,
// as opposed to a fault or a refusal that depends on the workspace.
type Rejection struct {
	Method string
	Error  string
	Detail string
}

// callLog counts calls and holds the faults that await them.
type callLog struct {
	mu       sync.Mutex
	counts   map[string]int
	recent   map[string][]time.Time // by method, the calls that count towards its rate limit
	rejected []Rejection
	faults   []*armedFault // replaced, never written to
	called   signal
}

func (l *callLog) reject(r Rejection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rejected = append(l.rejected, r)
}

// begin counts a call and returns the fault that it meets, if any. The fault is
// chosen first, so whoever sees the count may safely lift it.
func (l *callLog) begin(call Call) Fault {
	fault := l.faultFor(call)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		l.counts = map[string]int{}
	}
	l.counts[call.Method]++
	l.called.fire()
	return fault
}

// Calls returns how many calls of a method have arrived, failed ones included.
func (s *Sim) Calls(method string) int {
	s.calls.mu.Lock()
	defer s.calls.mu.Unlock()
	return s.calls.counts[method]
}

// AllCalls is [Sim.Calls] for every method that has been called.
func (s *Sim) AllCalls() map[string]int {
	s.calls.mu.Lock()
	defer s.calls.mu.Unlock()
	return maps.Clone(s.calls.counts)
}

// WaitCalls waits until n calls of a method have arrived in all. They need not
// have been answered, so this is how to know that a call is being held.
func (s *Sim) WaitCalls(ctx context.Context, method string, n int) error {
	for {
		s.calls.mu.Lock()
		count, next := s.calls.counts[method], s.calls.called.next()
		s.calls.mu.Unlock()
		if count >= n {
			return nil
		}
		if err := s.tasks.await(ctx, next); err != nil {
			return fmt.Errorf("slacksim: %d of %d calls to %s: %w", count, n, method, err)
		}
	}
}

// Rejected returns every call that was malformed. A correct bot leaves it empty.
func (s *Sim) Rejected() []Rejection {
	s.calls.mu.Lock()
	defer s.calls.mu.Unlock()
	return slices.Clone(s.calls.rejected)
}
