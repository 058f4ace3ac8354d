package api

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/agent/plantool"
	"github.com/countersign-dev/countersign/internal/door/api/toolbox"
	"github.com/countersign-dev/countersign/internal/door/credential"
)

// gateway keeps no MCP session, so any replica answers any call, and a restart loses nothing.
func (s *Server) gateway() endpoint {
	origins := http.NewCrossOriginProtection()
	return endpoint{kind: credential.Agent, query: []string{"conversation"}, answer: func(c *call) error {
		if origins.Check(c.r) != nil {
			return problem(http.StatusForbidden, "cross_origin", "The gateway takes no calls from other sites' pages.")
		}
		conversation, err := conversationNamed(cmp.Or(c.query.Get("conversation"), "mcp"))
		if err != nil {
			return err
		}
		message, err := c.rawBody()
		if err != nil {
			return err
		} else if bytes.HasPrefix(bytes.TrimSpace(message), []byte("[")) { // a batch would count as one call
			return problem(http.StatusBadRequest, "invalid_body", "Send one JSON-RPC message at a time.")
		}
		c.r.Body = io.NopCloser(bytes.NewReader(message))
		server := toolbox.Serve(tools{c, conversation})
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
			Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,
			// It would refuse a proxy on this host, and a rebound name gains nothing without a token.
			DisableLocalhostProtection: true,
		}).ServeHTTP(c.w, c.r)
		return nil
	}}
}

// tools are one token's, in one conversation.
type tools struct {
	*call
	conversation string
}

// The gateway's own tools.
const (
	waitTool   = toolbox.Prefix + "wait"
	cancelTool = toolbox.Prefix + "cancel"
	repeatTool = toolbox.Prefix + "repeat"
)

// asTool leaves out an action with no back end: its token would land in a model's context.
func asTool(a *approvals.Action) bool {
	return !a.HandsOver() && !strings.HasPrefix(a.Name(), toolbox.Prefix)
}

func (t tools) List(context.Context) (list []*mcp.Tool, _ error) {
	actions := slices.DeleteFunc(t.cfg.Sessions.Offered(t.outsider()), func(a *approvals.Action) bool { return !asTool(a) })
	for _, a := range actions {
		list = append(list, &mcp.Tool{Name: a.Name(), Description: a.Description(), InputSchema: a.Schema()})
	}
	if plan, offered := plantool.For(actions); offered && plantool.Named(plan.Name, t.cfg.Approvals.Actions()) {
		list = append(list, &mcp.Tool{Name: plan.Name, Description: plan.Description, InputSchema: plan.Schema})
	}
	return append(list,
		&mcp.Tool{Name: waitTool, InputSchema: byID, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
			Description: "Wait up to 40 seconds for a request that is pending or running, and return it as it then stands. Call it again while it says waiting."},
		&mcp.Tool{Name: cancelTool, InputSchema: byID, Description: "Withdraw a pending request, or all of a plan that has not begun."},
		&mcp.Tool{Name: repeatTool, InputSchema: byID,
			Description: "Propose a finished request again, as a new one. Use it only when the same thing is meant to happen a second time."},
	), nil
}
