package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/internal/door/api/toolbox"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/version"
)

// relayLimit is the gateway's promise, kept here too when the gateway is silent.
const relayLimit = 45*time.Second - 250*time.Millisecond

// Relay offers the gateway's tools on a transport until that closes. It keeps no
// connection between calls, so it outlasts the server's restarts.
func (c *Client) Relay(ctx context.Context, conversation string, to mcp.Transport) error {
	r := relay{c, c.base + "/mcp?" + url.Values{"conversation": {conversation}}.Encode()}
	// A server that is away may come back. One that refuses us will go on doing so.
	if _, err := r.List(ctx); err != nil {
		if p, refused := errors.AsType[*wire.Problem](err); refused && p.Status < 429 {
			return p
		}
	}
	return toolbox.Serve(r).Run(ctx, to)
}

type relay struct {
	*Client
	endpoint string
}

func (r relay) connected(ctx context.Context, fn func(context.Context, *mcp.ClientSession) error) error {
	ctx, cancel := context.WithTimeout(ctx, relayLimit)
	defer cancel()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "countersign-relay", Version: version.String()}, nil).
		Connect(ctx, &mcp.StreamableClientTransport{Endpoint: r.endpoint, HTTPClient: r.http, MaxRetries: -1, DisableStandaloneSSE: true}, nil)
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }() // the gateway keeps nothing to close
	return fn(ctx, session)
}

func (r relay) List(ctx context.Context) (tools []*mcp.Tool, err error) {
	err = r.connected(ctx, func(ctx context.Context, s *mcp.ClientSession) error {
		list, err := s.ListTools(ctx, nil)
		if err == nil {
			tools = list.Tools
		}
		return err
	})
	return tools, err
}

func (r relay) Call(ctx context.Context, name string, arguments json.RawMessage) *mcp.CallToolResult {
	params := &mcp.CallToolParams{Name: name}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	var result *mcp.CallToolResult
	err := r.connected(ctx, func(ctx context.Context, s *mcp.ClientSession) error {
		answer, err := s.CallTool(ctx, params)
		if err != nil {
			return err
		}
		// The text is passed on, since decoding the structured content has rounded its large numbers.
		for _, content := range answer.Content {
			if text, ok := content.(*mcp.TextContent); ok && json.Valid([]byte(text.Text)) {
				result = toolbox.Result([]byte(text.Text), answer.IsError)
				return nil
			}
		}
		return errors.New("its answer is not the gateway's")
	})
	if p, refused := errors.AsType[*wire.Problem](err); refused {
		return toolbox.Failed(p)
	} else if err != nil {
		return toolbox.Failed(&wire.Problem{Code: "unavailable", Message: fmt.Sprintf(
			"Countersign did not answer (%v), so a request may or may not have been made. Make the same call again: that finds it if it was.", err)})
	}
	return result
}
