package mcpaction

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/memory"
)

// mostTools is the most tools that a server may list; one with more cannot be used.
const mostTools = 5000

// Tools returns all that the server says of its tools. None of it can be trusted.
func (s *Server) Tools(ctx context.Context) ([]*mcp.Tool, error) {
	l, tools, err := s.list(ctx, func(*mcp.Tool) bool { return true })
	if err == nil {
		l.release()
	}
	return tools, err
}

// find returns a tool, and a link on which it has just been listed. The caller must
// release it. Asking first is how a dead server is found out while that is still harmless.
func (s *Server) find(ctx context.Context, name string) (*link, *mcp.Tool, error) {
	l, tools, err := s.list(ctx, func(t *mcp.Tool) bool { return t.Name == name })
	if err != nil {
		return nil, nil, err
	}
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
func (s *Server) list(ctx context.Context, wanted func(*mcp.Tool) bool) (*link, []*mcp.Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, s.endpoint.Timeout)
	defer cancel()
	for again := true; ; again = false {
		l, err := s.acquire(ctx)
		if err != nil {
			return nil, nil, s.explain(err)
		}
		tools, err := s.listTools(ctx, l.session, wanted)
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

// listTools keeps only the wanted tools, since every call lists them all.
// The SDK hides a tool whose x-mcp-header annotations are invalid, so it cannot be imported or called.
func (s *Server) listTools(ctx context.Context, session *mcp.ClientSession, wanted func(*mcp.Tool) bool) (tools []*mcp.Tool, err error) {
	type page struct {
		wanted []*mcp.Tool
		count  int
		next   string
	}
	for count, cursor := 0, ""; ; {
		ctx, hold := memory.ForAnswer(ctx)
		p, err := ask(ctx, s, func(ctx context.Context) (p page, err error) {
			list, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			if err != nil {
				return p, err
			}
			for _, tool := range list.Tools {
				if tool != nil && wanted(tool) {
					p.wanted = append(p.wanted, tool)
				}
			}
			p.count, p.next = len(list.Tools), list.NextCursor
			return p, nil
		})
		hold.Release()
		if err != nil {
			return nil, err
		}
		if count += p.count; count > mostTools {
			return nil, fmt.Errorf("there are over %d", mostTools)
		}
		if tools, cursor = append(tools, p.wanted...), p.next; cursor == "" {
			return tools, nil
		}
	}
}
