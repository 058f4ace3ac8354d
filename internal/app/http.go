package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/internal/door/console"
	"github.com/countersign-dev/countersign/store"
)

const (
	// handover is how long a replica that is stopping goes on serving while /readyz
	// fails, so that its load balancer can notice. Slack does not resend a click.
	handover = 3 * time.Second

	shutdownTimeout = 10 * time.Second
)

func (a *App) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if why := a.notReady(r.Context()); why != "" {
			http.Error(w, why, http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ready")
	})
	mux.Handle("GET /metrics", a.metrics.Handler())
	mux.HandleFunc("GET /.well-known/jwks.json", a.serveKeys)
	mux.Handle(console.Root, a.console)
	mux.Handle("GET /{$}", a.console)
	a.api.Mount(mux)
	if !a.started.Slack.SocketMode {
		mux.Handle("POST /slack/events", a.inbox)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		mux.ServeHTTP(w, r)
	})
}

// notReady gives no detail of the store: the route needs no credentials.
func (a *App) notReady(ctx context.Context) string {
	switch err := a.store.Ready(ctx); {
	case a.draining.Load():
		return "shutting down"
	case errors.Is(err, store.ErrOutdated):
		return err.Error()
	case errors.Is(err, store.ErrUnwritable):
		return store.ErrUnwritable.Error()
	case errors.Is(err, store.ErrDamaged):
		return store.ErrDamaged.Error()
	case err != nil:
		return "the store is not available"
	case a.started.Slack.SocketMode && !a.inbox.Connected():
		return "not connected to Slack"
	}
	return ""
}

func (a *App) serveHTTP(ctx context.Context) error {
	server := &http.Server{
		Handler:           a.routes(),
		ReadHeaderTimeout: 5 * time.Second,  // slower headers close the connection
		ReadTimeout:       15 * time.Second, // for a whole request
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10, // more get a 431
		ErrorLog:          slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
	}
	server.RegisterOnShutdown(a.api.Drain)
	dropUnusedOnShutdown(server)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(a.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	a.draining.Store(true)
	if a.started.Store.Postgres != "" && !a.started.Slack.SocketMode {
		time.Sleep(min(handover, a.opts.Drain))
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if server.Shutdown(stopping) != nil {
		return server.Close()
	}
	return nil
}

// dropUnusedOnShutdown closes connections that have sent nothing yet. Proxies keep such
// spares, and Shutdown would wait five seconds for each to speak.
func dropUnusedOnShutdown(server *http.Server) {
	var unused sync.Map
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			unused.Store(conn, nil)
		} else {
			unused.Delete(conn)
		}
	}
	server.RegisterOnShutdown(func() {
		for conn := range unused.Range {
			_ = conn.(net.Conn).Close()
		}
	})
}
