package mcpaction

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

const key = "dummy-server-key"

// TestMain doubles as a server on stdio.
func TestMain(m *testing.M) {
	manner := os.Getenv("SERVE")
	if manner == "" {
		os.Exit(m.Run())
	}
	note(".", "start")
	input := bufio.NewReader(os.Stdin)
	first, _ := input.ReadBytes('\n')
	if manner == "broken" || manner == "strict" && !bytes.Contains(first, []byte(`"initialize"`)) {
		fmt.Fprintln(os.Stderr, "cannot start with", os.Getenv("KEY"))
		os.Exit(1)
	}
	transport := &mcp.IOTransport{Reader: io.NopCloser(io.MultiReader(bytes.NewReader(first), input)), Writer: os.Stdout}
	_ = toolbox(".", func() { os.Exit(1) }).Run(context.Background(), transport)
	note(".", "stop")
}

// note adds to the record that a server keeps in dir.
func note(dir, event string) {
	if f, err := os.OpenFile(filepath.Join(dir, "record"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = f.WriteString(event + "\n")
		_ = f.Close()
	}
}

func text(s string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s}}}
}

func toolbox(dir string, crash func()) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "toolbox"}, &mcp.ServerOptions{PageSize: 4})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
				list.TTLMs = int(time.Hour.Milliseconds())
			}
			return result, err
		}
	})
	type request = *mcp.CallToolRequest
	handlers := map[string]mcp.ToolHandler{
		"echo": func(_ context.Context, r request) (*mcp.CallToolResult, error) {
			return text(fmt.Sprintf(`{"got":%s,"request":"%v"}`, r.Params.Arguments, r.Params.Meta[requestKey])), nil
		},
		"answer": func(_ context.Context, r request) (*mcp.CallToolResult, error) {
			var given struct {
				Text       string
				Structured json.RawMessage
				IsError    bool
			}
			err := json.Unmarshal(r.Params.Arguments, &given)
			result := text(given.Text)
			if result.IsError = given.IsError; given.Structured != nil {
				result.StructuredContent = given.Structured
			}
			return result, err
		},
		"pid": func(context.Context, request) (*mcp.CallToolResult, error) {
			return text(fmt.Sprint(os.Getpid())), nil
		},
		"picture": func(context.Context, request) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{Data: []byte("png"), MIMEType: "image/png"}}}, nil
		},
		"invalid": func(context.Context, request) (*mcp.CallToolResult, error) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "Bad output for " + key}
		},
		"crash": func(context.Context, request) (*mcp.CallToolResult, error) {
			crash()
			return nil, errors.New("crashed")
		},
		"wait": func(ctx context.Context, _ request) (*mcp.CallToolResult, error) {
			for ; ctx.Err() == nil; <-time.After(10 * time.Millisecond) {
				if _, err := os.Stat(filepath.Join(dir, "go")); err == nil {
					break
				}
			}
			return text("waited"), nil
		},
		"offers": func(_ context.Context, r request) (*mcp.CallToolResult, error) {
			offers, err := json.Marshal(r.Session.InitializeParams().Capabilities)
			return text(string(offers)), err
		},
		"asks": func(context.Context, request) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"sure": &mcp.ElicitParams{Message: "Sure?"}}}, nil
		},
		"define": func(_ context.Context, r request) (*mcp.CallToolResult, error) {
			var tool mcp.Tool
			err := json.Unmarshal(r.Params.Arguments, &tool)
			server.AddTool(&tool, nil)
			return text(""), err
		},
	}
	for name, handler := range handlers {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, r request) (*mcp.CallToolResult, error) {
			note(dir, name)
			return handler(ctx, r)
		})
	}
	return server
}

type fixture struct {
	t      *testing.T
	dir    string
	server *Server
	web    *httptest.Server // nil over stdio
}

func onEach(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for name, create := range map[string]func(*testing.T) *fixture{
		"stdio":          func(t *testing.T) *fixture { return onStdio(t, "plain") },
		"stdio-strict":   func(t *testing.T) *fixture { return onStdio(t, "strict") },
		"http":           func(t *testing.T) *fixture { return onHTTP(t, false) },
		"http-stateless": func(t *testing.T) *fixture { return onHTTP(t, true) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, create(t))
		})
	}
}

func (f *fixture) reach(e Endpoint) *fixture {
	e.Name, e.Timeout = "toolbox", 30*time.Second
	f.server = NewServer(e)
	f.t.Cleanup(f.server.Close)
	return f
}

func onStdio(t *testing.T, manner string) *fixture {
	self, err := os.Executable()
	require.NoError(t, err)
	f := &fixture{t: t, dir: t.TempDir()}
	return f.reach(Endpoint{Command: []string{self}, Dir: f.dir, Env: backend.Settings{
		{Name: "SERVE", Value: manner, Plain: true}, {Name: "GORACE", Value: "atexit_sleep_ms=0"}, {Name: "KEY", Value: key},
	}})
}

// onHTTP serves a toolbox that forgets its sessions when it crashes.
func onHTTP(t *testing.T, stateless bool) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	var start func()
	start = func() {
		server := toolbox(f.dir, func() { start(); f.web.CloseClientConnections() })
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless}))
	}
	start()
	f.web = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(f.web.Close)
	return f.reach(Endpoint{URL: f.web.URL, Headers: backend.Settings{{Name: "Authorization", Value: "Bearer " + key}}})
}

func (f *fixture) tool(name string) *Tool {
	return &Tool{Server: f.server, Name: name, Timeout: 30 * time.Second}
}

func (f *fixture) run(tool *Tool, arguments string) (string, error) {
	result, err := tool.Run(f.t.Context(), backendtest.Effect(backendtest.Inputs(f.t, arguments)))
	return string(result), err
}

func (f *fixture) read(source approvals.Source, arguments string) (string, error) {
	fact, err := source.Read(f.t.Context(), backendtest.Inputs(f.t, arguments))
	return string(fact), err
}

func (f *fixture) count(event string) int {
	record, _ := os.ReadFile(filepath.Join(f.dir, "record")) // there is none until something happens
	return strings.Count(string(record), event+"\n")
}

// letGo lets the tool "wait" answer.
func (f *fixture) letGo() { require.NoError(f.t, os.WriteFile(filepath.Join(f.dir, "go"), nil, 0o600)) }
