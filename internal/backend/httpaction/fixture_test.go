package httpaction_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

type received struct {
	method, uri, body string
	header            http.Header
}

// An api is a server on loopback that keeps what it is sent.
type api struct {
	*httptest.Server
	mu   sync.Mutex
	seen []received
}

func newAPI(t *testing.T, handler http.HandlerFunc) *api {
	a := &api{}
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a.mu.Lock()
		a.seen = append(a.seen, received{r.Method, r.RequestURI, string(body), r.Header.Clone()})
		a.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(a.Close)
	return a
}

func saying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// take returns what has arrived since it was last called.
func (a *api) take() []received {
	a.mu.Lock()
	defer a.mu.Unlock()
	seen := slices.Clone(a.seen)
	a.seen = nil
	return seen
}

func (a *api) only(t *testing.T) received {
	t.Helper()
	seen := a.take()
	require.Len(t, seen, 1)
	return seen[0]
}

// A fixture is one allowed action with the optional arguments v, n, o and l, on the real
// configuration, service and store.
type fixture struct {
	t       *testing.T
	ctx     context.Context
	store   *store.Store
	service *approvals.Service
	ends    chan ending
}

// An ending is how an attempt went.
type ending struct {
	approvals.Request
	retried string // the error, if there will be another
}

const layout = `version: 1
people: {ann: {slack: U0ANN}}
roles: {staff: [ann]}
sessions: {start: [staff]}
services:
  api: {base_url: "%s", %s}
actions:
  act:
    args:
      v: {type: string, optional: true}
      n: {type: integer, optional: true}
      o: {type: object, optional: true}
      l: {type: array, optional: true}
    rules: [{allow: true}]
    facts: {%s}
    run: {http: {service: api, %s}}
`

// A setup holds pieces of YAML for the layout.
type setup struct{ base, service, facts, run string }

func newFixture(t *testing.T, s setup) *fixture {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "countersign.yaml")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, layout, s.base, s.service, s.facts, s.run), 0o600))
	cfg, err := config.Load(path, config.Options{Simulated: true, Getenv: func(name string) (string, bool) { return "dummy-" + strings.ToLower(name), true }})
	require.NoError(t, err)
	backends, err := cfg.Open()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, backends.Close()) })
	directory, err := cfg.Directory()
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	f := &fixture{t: t, ctx: ctx, ends: make(chan ending, 100)}
	logger := slog.New(slog.NewJSONHandler(f, nil))
	f.store, err = store.Open(ctx, store.Options{Path: filepath.Join(dir, "store.db"), Logger: logger})
	require.NoError(t, err)
	policy := &approvals.Policy{Directory: directory, Actions: backends.Actions}
	f.service = approvals.New(approvals.Config{
		Store: f.store, Logger: logger, Policy: func() *approvals.Policy { return policy },
		Changed: func(_ *store.Tx, r approvals.Request, _ approvals.Event) {
			if r.State.Settled() {
				f.ends <- ending{Request: r}
			}
		},
	})
	var running sync.WaitGroup
	running.Go(func() { f.store.Run(ctx, 0) })
	t.Cleanup(func() { cancel(); running.Wait(); require.NoError(t, f.store.Close()) })
	return f
}

// Write takes the log, in which a retry shows.
func (f *fixture) Write(line []byte) (int, error) {
	var entry struct{ Msg, Error string }
	if json.Unmarshal(line, &entry) == nil && entry.Msg == "job will be retried" {
		f.ends <- ending{retried: entry.Error}
	}
	return len(line), nil
}

func (f *fixture) do(arguments string) ending {
	f.t.Helper()
	p, err := f.service.Prepare(f.ctx, "act", []byte(arguments))
	require.NoError(f.t, err)
	origin := approvals.Origin{Thread: f.store.NewID(), Session: "s", Requesters: []identity.Person{{Name: "ann"}}}
	var r approvals.Request
	require.NoError(f.t, f.store.Update(f.ctx, p.Locks(origin.Thread), func(tx *store.Tx) error { r = f.service.Submit(tx, p, origin); return nil }))
	if r.State.Settled() {
		return ending{Request: r}
	}
	return f.next()
}

func (f *fixture) next() (e ending) {
	select {
	case e = <-f.ends:
	case <-f.ctx.Done():
		f.t.Fatal("the request never ended")
	}
	return e
}

func withV(value string) string {
	quoted, _ := json.Marshal(value)
	return `{"v":` + string(quoted) + `}`
}
