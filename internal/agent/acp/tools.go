package acp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/agent/chat"
	"github.com/countersign-dev/countersign/internal/agent/plantool"
	allowance "github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/session"
)

const (
	// serverName is in the names by which operators allow our tools, so it must not change.
	serverName = "countersign"
	maxBody    = 1 << 20 // the most bytes of one tool call; more get a 413
	maxAtOnce  = 64      // the most tool calls at once; more get a 429
)

// A toolServer offers the actions to one process, over MCP.
type toolServer struct {
	url    string
	token  string
	server *http.Server
	// desk is nil between turns.
	desk atomic.Pointer[desk]
}

// A desk hands calls, one at a time, to the goroutine that has the turn.
type desk struct {
	calls  chan call
	closed chan struct{}
}

type call struct {
	action, arguments string
	answer            chan<- session.Result
}

func toolsOf(actions []*approvals.Action) (tools []*mcp.Tool) {
	for _, a := range actions {
		tools = append(tools, &mcp.Tool{Name: a.Name(), Description: a.Description(), InputSchema: a.Schema()})
	}
	if plan, offered := plantool.For(actions); offered {
		tools = append(tools, &mcp.Tool{Name: plan.Name, Description: plan.Description, InputSchema: plan.Schema})
	}
	return tools
}

func serveTools(tools []*mcp.Tool) (*toolServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &toolServer{url: "http://" + listener.Addr().String() + "/mcp", token: rand.Text()}
	server := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, tool := range tools {
		server.AddTool(tool, s.call)
	}
	// A call to a tool that does not exist is a proposal too, to be refused and audited.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if r, ok := request.(*mcp.CallToolRequest); ok && r.Params != nil && !offers(tools, r.Params.Name) {
				return s.call(ctx, r)
			}
			return next(ctx, method, request)
		}
	})
	s.server = &http.Server{
		Handler: s.guard(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
			&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxBody})),
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	go func() { _ = s.server.Serve(listener) }() // until close
	return s, nil
}

func offers(tools []*mcp.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t *mcp.Tool) bool { return t.Name == name })
}

func (s *toolServer) close() { _ = s.server.Close() }

// address tells the program where the server is, and is the only place that its token goes.
func (s *toolServer) address() []sdk.McpServer {
	return []sdk.McpServer{{Http: &sdk.McpServerHttpInline{
		Type: "http", Name: serverName, Url: s.url,
		Headers: []sdk.HttpHeader{{Name: "Authorization", Value: "Bearer " + s.token}},
	}}}
}

func (s *toolServer) guard(next http.Handler) http.Handler {
	var serving atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			http.Error(w, "wrong credential", http.StatusUnauthorized)
			return
		}
		defer serving.Add(-1)
		if serving.Add(1) > maxAtOnce {
			http.Error(w, "too many calls at once", http.StatusTooManyRequests)
			return
		}
		// One byte too many is enough for the next handler to refuse the call.
		body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
		hold := allowance.ForKeeping()
		defer hold.Release()
		if err == nil {
			err = hold.Grow(r.Context(), "acp "+s.url, allowance.MessageSize(body))
		}
		if err != nil {
			http.Error(w, "the call did not arrive whole", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}

// open admits calls until shut is called, which may be more than once.
func (s *toolServer) open() (calls <-chan call, shut func()) {
	d := &desk{calls: make(chan call), closed: make(chan struct{})}
	s.desk.Store(d)
	return d.calls, func() {
		if s.desk.CompareAndSwap(d, nil) {
			close(d.closed)
		}
	}
}

// call belongs to the turn in which it arrived, and never waits for the next. Its
// arguments are passed on byte for byte, to be parsed once, where they are checked.
func (s *toolServer) call(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	const noTurn = "No turn is running, so nothing was proposed."
	d := s.desk.Load()
	if d == nil {
		return toolResult(noTurn, true), nil
	}
	answer := make(chan session.Result, 1)
	select {
	case d.calls <- call{r.Params.Name, cmp.Or(string(r.Params.Arguments), "{}"), answer}:
	case <-d.closed:
		return toolResult(noTurn, true), nil
	}
	result, answered := <-answer
	if !answered {
		return toolResult("The turn has ended. Do not repeat this call; you will be told what became of it.", true), nil
	}
	return toolResult(chat.ResultLine(result), false), nil
}

func toolResult(text string, failed bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: failed}
}
