package mcpaction

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/process"
)

const (
	// lastHandshake is the newest revision that opens with initialize.
	lastHandshake = "2025-11-25"

	// farewell is how long a server has to exit by itself once its input is closed.
	farewell = time.Second

	idleConnection = 90 * time.Second

	// maxMessage is the SDK's own limit of 16 MiB for stdio, which it does not put on HTTP bodies.
	maxMessage = mcp.DefaultMaxLineLength
)

func (s *Server) connect(ctx context.Context) (*link, error) {
	if s.endpoint.URL != "" {
		return s.dial(ctx)
	}
	l, err := s.spawn(ctx, "")
	if err != nil && ctx.Err() == nil {
		// Some servers exit if the first request is any but initialize.
		return s.spawn(ctx, lastHandshake)
	}
	return l, err
}

func handshake(ctx context.Context, transport mcp.Transport, revision string) (*mcp.ClientSession, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "countersign", Version: "1"}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},                  // the default offers roots
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}, // it would send a call again
	})
	client.AddSendingMiddleware(uncached, decodeLarge)
	return client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
}

// uncached overrules a server that says its list of tools may be kept for a while.
func uncached(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if list, ok := result.(*mcp.ListToolsResult); ok {
			list.TTLMs = 0
		}
		return result, err
	}
}

func (s *Server) spawn(ctx context.Context, revision string) (*link, error) {
	// Not StdoutPipe, which Wait would close with the last answer still unread.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.Background())
	var stderr process.Tail
	cmd := process.Command(life, s.endpoint.Command, s.endpoint.Env.Environment(), s.endpoint.Dir)
	cmd.Stdout, cmd.Stderr = theirs, &stderr
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	_ = theirs.Close() // the server has its own copy
	if err != nil {
		end()
		_ = output.Close()
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // callers learn of it from the end of its output
		process.Reap(cmd)
	}()
	hangUp := func() {
		_ = input.Close() // the protocol's way to ask it to exit
		select {
		case <-exited:
		case <-time.After(farewell):
		}
		end()
		<-exited
		_ = output.Close()
	}

	session, err := await(ctx, func() (*mcp.ClientSession, error) {
		return handshake(ctx, pipeTransport{&mcp.IOTransport{Reader: output, Writer: input}}, revision)
	})
	if err != nil {
		hangUp()
		return nil, fmt.Errorf("it did not start (%w); its last words were %q", err, stderr.LastWords(s.secrets.Redact))
	}
	return newLink(session, hangUp), nil
}

func (s *Server) dial(ctx context.Context) (*link, error) {
	pool := newPool()
	session, err := handshake(ctx, &mcp.StreamableClientTransport{
		Endpoint: s.endpoint.URL,
		HTTPClient: &http.Client{
			Transport:     credentialed{pool, s.endpoint.Headers},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		DisableStandaloneSSE: true, // nothing that a server says unasked is of use
	}, "")
	if err != nil {
		pool.CloseIdleConnections()
		return nil, err
	}
	return newLink(session, func() {
		_ = session.Close() // the server may be gone
		pool.CloseIdleConnections()
	}), nil
}

// newPool speaks only HTTP/1. Over HTTP/2, net/http sends a call again, unasked, when the
// server or a proxy resets its stream with a protocol error.
func newPool() *http.Transport {
	pool := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: idleConnection, Protocols: new(http.Protocols)}
	pool.Protocols.SetHTTP1(true)
	return pool
}

// credentialed adds the operator's headers to each request, and bounds each answer.
type credentialed struct {
	next    http.RoundTripper
	headers backend.Settings
}

func (c credentialed) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for _, header := range c.headers {
		request.Header.Set(header.Name, header.Value)
	}
	response, err := c.next.RoundTrip(request)
	if err == nil {
		err = exchangeOf(request.Context()).lightenBody(response)
	}
	if err != nil {
		return nil, err
	}
	return response, nil
}
