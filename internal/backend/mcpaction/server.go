package mcpaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/countersign-dev/countersign/internal/backend"
)

// The least time from one start to the next doubles while a server keeps dying young.
const (
	firstPause   = 250 * time.Millisecond
	longestPause = 30 * time.Second
	// longestWait is how much of a pause a caller sits out before it gives up.
	longestWait = 2 * time.Second
)

// An Endpoint says how to reach a server: by Command or by URL.
type Endpoint struct {
	Name string
	// Timeout bounds starting the server and listing its tools.
	Timeout time.Duration

	Command []string
	Env     backend.Settings
	Dir     string

	URL     string
	Headers backend.Settings
}

func (e Endpoint) describe() string {
	if e.URL != "" {
		return fmt.Sprintf("%q headers=%q", e.URL, e.Headers.Describe())
	}
	return fmt.Sprintf("%q in %q env=%q", e.Command, e.Dir, e.Env.Describe())
}

// A Server shares one link among its callers, and replaces it when it is lost.
type Server struct {
	endpoint Endpoint
	secrets  backend.Secrets
	links    sync.WaitGroup

	turn    chan struct{} // a mutex for the fields below, which a caller can stop waiting for
	current *link
	closed  bool
	started time.Time
	pause   time.Duration
	trouble error // with the last start
}

// NewServer starts nothing.
func NewServer(e Endpoint) *Server {
	return &Server{endpoint: e, secrets: append(e.Env.Secrets(), e.Headers.Secrets()...), turn: make(chan struct{}, 1)}
}

// Close lets the calls in flight finish, and then ends the server or its session. A call
// that comes later, from a proposal or a write that had already begun, starts the server
// for as long as it runs.
func (s *Server) Close() {
	s.turn <- struct{}{}
	s.closed, s.pause = true, 0
	if s.current != nil {
		s.current.drain()
	}
	<-s.turn
	s.links.Wait()
}

// acquire returns a link that the caller must release.
func (s *Server) acquire(ctx context.Context) (*link, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.current != nil && s.current.hold() {
		return s.current, nil
	}
	if err := s.backOff(ctx); err != nil {
		return nil, err
	}
	l, err := s.connect(ctx)
	if s.trouble = err; err != nil {
		return nil, err
	}
	if s.current = l; s.closed {
		s.pause = 0 // it will not have died
		l.drain()
		go l.watch()
	} else {
		s.links.Go(l.watch)
	}
	return l, nil
}

func (s *Server) backOff(ctx context.Context) error {
	wait := time.Until(s.started.Add(s.pause))
	if wait > longestWait {
		return fmt.Errorf("it is left alone for another %s, because %w", wait.Round(time.Second), cmp.Or(s.trouble, errors.New("it keeps dying")))
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		return ctx.Err()
	}
	if time.Since(s.started) > 2*longestPause {
		s.pause = 0
	}
	s.started, s.pause = time.Now(), min(max(2*s.pause, firstPause), longestPause)
	return nil
}

// explain makes an error that may quote the server fit to log or show.
func (s *Server) explain(err error) error {
	return fmt.Errorf("MCP server %s: %.1000s", s.endpoint.Name, strings.Map(printable, s.secrets.Redact(err.Error())))
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
