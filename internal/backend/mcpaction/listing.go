package mcpaction

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/approvals"
)

const mostTools = 5000

// Tools returns all that the server says of its tools. None of it can be trusted.
func (s *Server) Tools(ctx context.Context) ([]*mcp.Tool, error) {
	l, tools, err := s.list(ctx)
	if err == nil {
		l.release()
	}
	return tools, err
}

// find returns a tool, and a link on which it has just been listed. The caller must
// release it. Asking first is how a dead server is found out while that is still harmless.
func (s *Server) find(ctx context.Context, name string) (*link, *mcp.Tool, error) {
	l, tools, err := s.list(ctx)
	if err != nil {
		return nil, nil, err
	}
	tools = slices.DeleteFunc(tools, func(t *mcp.Tool) bool { return t.Name != name })
	if len(tools) == 1 {
		return l, tools[0], nil
	}
	l.release()
	amount := "no"
	if len(tools) > 1 {
		amount = "more than one"
	}
	return nil, nil, &approvals.Failure{Reason: fmt.Sprintf("MCP server %s has %s tool %s", s.endpoint.Name, amount, name)}
}

// list tries a second link if the first has gone bad unnoticed, as when an HTTP server
// has restarted and forgotten the session.
func (s *Server) list(ctx context.Context) (*link, []*mcp.Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, s.endpoint.Timeout)
	defer cancel()
	for again := true; ; again = false {
		l, err := s.acquire(ctx)
		if err != nil {
			return nil, nil, s.explain(err)
		}
		tools, err := await(ctx, func() ([]*mcp.Tool, error) { return listTools(ctx, l.session) })
		if err == nil {
			return l, tools, nil
		}
		if !errors.Is(ctx.Err(), context.Canceled) {
			l.retire()
		}
		l.release()
		if !again || ctx.Err() != nil {
			return nil, nil, s.explain(fmt.Errorf("it did not list its tools: %w", err))
		}
	}
}

func listTools(ctx context.Context, session *mcp.ClientSession) (tools []*mcp.Tool, err error) {
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if tools = append(tools, tool); len(tools) > mostTools {
			return nil, fmt.Errorf("there are over %d", mostTools)
		}
	}
	return tools, nil
}
