package mcpaction

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/internal/memory"
)

// smallMessage is the most that a message may take once decoded and still go straight to the SDK.
const smallMessage = 128 << 10

// An exchange is one request to a server and its answer. The SDK would decode any number of
// large results at once. So the transport sets such a result aside and gives the SDK an empty
// one, and [decodeLarge] fills that in when there is room.
type exchange struct {
	ctx   context.Context // it has the hold for the answer
	owner string

	mu      sync.Mutex
	result  []byte
	release func()
}

type exchangeKey struct{}

// ask runs fn, which makes one request and keeps little of its result. It returns when ctx ends.
func ask[T any](ctx context.Context, s *Server, fn func(context.Context) (T, error)) (T, error) {
	return await(ctx, func() (T, error) {
		x := &exchange{ctx: ctx, owner: s.memoryOwner(), release: func() {}}
		defer func() { x.release() }()
		return fn(context.WithValue(ctx, exchangeKey{}, x))
	})
}

func (s *Server) memoryOwner() string { return "mcp " + s.endpoint.Name }

// exchangeOf returns nil for the handshake.
func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// lighten returns what the SDK is to be given in place of message, which may be nothing.
func (x *exchange) lighten(message jsonrpc.Message) jsonrpc.Message {
	switch m := message.(type) {
	case *jsonrpc.Request:
		if memory.StructsSize(m.Params) > smallMessage {
			return nil // nothing that a server says unasked is of use
		}
	case *jsonrpc.Response:
		size := memory.StructsSize(m.Result)
		switch {
		case size <= smallMessage:
		case x != nil:
			x.mu.Lock()
			defer x.mu.Unlock()
			x.result = m.Result
			return &jsonrpc.Response{ID: m.ID, Result: []byte("{}")}
		case size > maxMessage:
			return &jsonrpc.Response{ID: m.ID, Error: memory.ErrTooManyValues}
		}
	}
	return message
}

// decodeLarge decodes a result that was set aside. [ask] gives back the memory for that.
func decodeLarge(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		x := exchangeOf(ctx)
		if err != nil || x == nil {
			return result, err
		}
		x.mu.Lock()
		data := x.result
		x.result = nil
		x.mu.Unlock()
		if data == nil {
			return result, nil
		}
		size := memory.StructsSize(data)
		if size > memory.MaxDecoded {
			return nil, memory.ErrTooManyValues
		}
		x.release = memory.Take(x.owner, size+2*len(data))
		return result, json.Unmarshal(data, result, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	}
}
