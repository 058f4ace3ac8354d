package mcpaction

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/internal/memory"
)

// A pipeTransport takes each answer on a program's output to its [exchange].
type pipeTransport struct{ mcp.Transport }

func (t pipeTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &pipeConn{Connection: conn}, nil
}

type pipeConn struct {
	mcp.Connection
	open sync.Map // of exchanges, by their request's ID
}

func (c *pipeConn) Write(ctx context.Context, message jsonrpc.Message) error {
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		if x := exchangeOf(ctx); x != nil {
			c.open.Store(request.ID, x)
			context.AfterFunc(x.ctx, func() { c.open.Delete(request.ID) })
		}
	}
	return c.Connection.Write(ctx, message)
}

// Read leaves further answers in the pipe while there is no room for this one. The wait
// ends, because a caller that holds room has had its answer.
func (c *pipeConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		message, err := c.Connection.Read(ctx)
		if err != nil {
			return nil, err
		}
		var x *exchange
		if response, ok := message.(*jsonrpc.Response); ok {
			if found, ok := c.open.LoadAndDelete(response.ID); ok {
				x = found.(*exchange)
				if memory.Answer(x.ctx).Grow(x.ctx, x.owner, len(response.Result)) != nil {
					continue // its caller has given up
				}
			}
		}
		if message = x.lighten(message); message != nil {
			return message, nil
		}
	}
}
