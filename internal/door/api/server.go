// Package api serves the holders of tokens. It has the HTTP API under /v1, and the MCP gateway
// at /mcp. It authenticates each call. Proposals and decisions are then checked by the same
// functions as those from Slack.
package api

import (
	"context"
	_ "embed"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

//go:embed openapi.yaml
var description []byte

// Config wires a [Server]. Every field but Clock is required.
type Config struct {
	Store     *store.Store
	Approvals *approvals.Service
	Sessions  *session.Service
	// Settings and Directory return the current snapshot.
	Settings  func() config.API
	Directory func() *identity.Directory
	// Vet brings what is known of an account up to date, as before a message or a click.
	Vet func(ctx context.Context, account identity.Account, deciding bool) error
	// Confirm takes the place of Vet for a decision.
	Confirm approvals.Confirm
	// Refresh is called before each call is handled, so that a configuration that has just
	// been saved applies to it.
	Refresh func(context.Context)
	Logger  *slog.Logger
	Clock   store.Clock
}

// A Server answers both doors.
type Server struct {
	cfg     Config
	meters  meters
	drained chan struct{}
}

// New returns a server. Its doors answer only while the settings open them.
func New(cfg Config) *Server {
	return &Server{cfg: cfg, drained: make(chan struct{})}
}

// Drain ends every wait, now and later, with the request as it stands. Call it once.
func (s *Server) Drain() { close(s.drained) }

// anyone marks a route for both kinds of token.
const anyone credential.Kind = ""

// An endpoint answers one method on one path.
type endpoint struct {
	method, path string
	kind         credential.Kind
	query        []string // the parameters that it takes
	answer       func(*call) error
}

var endpoints = []endpoint{
	{http.MethodGet, "/v1/actions", credential.Agent, nil, (*call).listActions},
	{http.MethodPost, "/v1/requests", credential.Agent, []string{"timeout"}, (*call).proposeAction},
	{http.MethodPost, "/v1/plans", credential.Agent, []string{"timeout"}, (*call).proposePlan},
	{http.MethodGet, "/v1/requests", anyone, []string{"list", "before", "limit"}, (*call).list},
	{http.MethodGet, "/v1/requests/{id}", anyone, nil, (*call).read},
	{http.MethodGet, "/v1/requests/{id}/wait", anyone, []string{"timeout"}, (*call).wait},
	{http.MethodPost, "/v1/requests/{id}/cancel", anyone, nil, (*call).cancel},
	{http.MethodPost, "/v1/requests/{id}/decisions", credential.Personal, nil, (*call).decide},
	{http.MethodPost, "/v1/requests/{id}/redeem", credential.Agent, nil, (*call).redeem},
}

const descriptionPath = "/v1/openapi.yaml"

// Mount adds both doors to mux.
func (s *Server) Mount(mux *http.ServeMux) {
	v1 := http.NewServeMux()
	methods := map[string][]string{descriptionPath: {http.MethodGet}}
	for _, e := range endpoints {
		v1.Handle(e.method+" "+e.path, s.guard(e))
		methods[e.path] = append(methods[e.path], e.method)
	}
	v1.HandleFunc("GET "+descriptionPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(description)
	})
	for path, allowed := range methods {
		v1.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			s.fail(w, r, problem(http.StatusMethodNotAllowed, "method_not_allowed", "This path takes %s.", strings.Join(allowed, " or ")))
		})
	}
	v1.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, r, problem(http.StatusNotFound, "no_such_route", "There is no such path. %s lists them.", descriptionPath))
	})
	mux.Handle("/v1/", s.door("api.http", func(on config.API) bool { return on.HTTP }, v1))
	mux.Handle("/mcp", s.door("api.mcp", func(on config.API) bool { return on.MCP }, s.guard(s.gateway())))
}

func (s *Server) door(key string, open func(config.API) bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if !open(s.cfg.Settings()) {
			s.fail(w, r, problem(http.StatusNotFound, "not_enabled", "This is off. An admin turns it on with `%s: true` in the configuration.", key))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// until returns a context that ends at deadline, on the store's clock.
func (s *Server) until(ctx context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	if s.cfg.Clock == nil {
		return context.WithDeadline(ctx, deadline)
	}
	ctx, cancel := context.WithCancel(ctx)
	due := s.cfg.Clock.At(deadline)
	go func() {
		select {
		case <-due:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// await returns once there is more to do about a request than wait, or at the deadline, or
// when the server stops. The caller reads it afresh, and so learns of any failure here.
func (s *Server) await(ctx context.Context, id string, deadline time.Time) {
	ctx, cancel := s.until(ctx, deadline)
	defer cancel()
	go func() {
		select {
		case <-s.drained:
			cancel()
		case <-ctx.Done():
		}
	}()
	_, _ = s.cfg.Approvals.Await(ctx, id, func(r approvals.Request) bool { return !wire.Waiting(r) })
}
