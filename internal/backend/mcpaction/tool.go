package mcpaction

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/memory"
)

// requestKey, in a call's _meta, tells a tool its request's ID, by which it can
// recognise a repeat.
const requestKey = "countersign/request"

// A Tool is an [approvals.Source] and an [approvals.Remote].
type Tool struct {
	Server *Server
	Name   string
	// Arguments are all that is sent. If nil, the action's own are.
	Arguments *backend.Tree
	// Written is Arguments as the operator wrote them.
	Written json.RawMessage
	Timeout time.Duration
	AsText  bool

	ReadOnly bool
	// Idempotent is for how long a write may be repeated.
	Idempotent time.Duration
	// FailedErrors are how those errors start by which a write says that it did nothing.
	FailedErrors []string
	// NullErrors are how those start by which a fact says that there is no such thing.
	NullErrors []string
}

// Describe implements [approvals.Source] and [approvals.Runner].
func (t *Tool) Describe() string {
	return fmt.Sprintf("mcp %q arguments=%s on %s timeout=%s as_text=%t read_only=%t idempotent=%s failed_errors=%q null_errors=%q",
		t.Name, t.Written, t.Server.endpoint.describe(), t.Timeout, t.AsText, t.ReadOnly, t.Idempotent, t.FailedErrors, t.NullErrors)
}

// Target implements [approvals.Runner].
func (t *Tool) Target() string {
	if t.ReadOnly {
		return ""
	}
	return "mcp " + t.Server.endpoint.Name
}

// BackEnd names the share that its requests wait in.
func (t *Tool) BackEnd() (name string, atOnce int) {
	return "mcp " + t.Server.endpoint.Name, backend.CallsAtOnce
}

// Window implements [approvals.Remote].
func (t *Tool) Window() time.Duration { return t.Idempotent }

// Vet implements [approvals.Vetter].
func (t *Tool) Vet(in approvals.Inputs) error {
	_, err := t.params(in)
	return err
}

// Try starts the server and looks for the tool, without calling it.
func (t *Tool) Try(ctx context.Context) error {
	_, err := t.Schema().Read(ctx, approvals.Inputs{})
	return err
}

// Read implements [approvals.Source].
func (t *Tool) Read(ctx context.Context, in approvals.Inputs) (json.RawMessage, error) {
	params, err := t.params(in)
	if backend.NoSubject(err, in) {
		return json.RawMessage("null"), nil
	} else if err != nil {
		return nil, failure(err)
	}
	l, _, err := t.Server.find(ctx, t.Name)
	if err != nil {
		return nil, err
	}
	defer l.release()
	result, err := t.call(ctx, l, params)
	refused, answered := errors.AsType[*toolError](err)
	switch {
	case answered && refused.among(t.NullErrors):
		return json.RawMessage("null"), nil
	case answered:
		return nil, failure(err)
	case err != nil:
		return nil, err
	}
	if result.inexact != nil {
		return nil, failure(result.inexact)
	}
	return result.output.Fact()
}

// Run implements [approvals.Runner].
func (t *Tool) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	params, err := t.params(e.Inputs)
	if err != nil {
		return nil, failure(err)
	}
	l, _, err := t.Server.find(ctx, t.Name)
	if err != nil {
		return nil, err
	}
	defer l.release()
	if _, err := e.Check(ctx); err != nil {
		return nil, err
	}
	params.Meta = mcp.Meta{requestKey: e.Request}
	result, err := t.call(ctx, l, params)
	if refused, answered := errors.AsType[*toolError](err); answered && (t.ReadOnly || refused.among(t.FailedErrors)) {
		return nil, failure(err)
	} else if err != nil {
		return nil, err
	}
	if result.inexact != nil {
		return json.Marshal(fmt.Sprintf("[withheld: %v]", result.inexact)) // it was applied all the same
	}
	return result.output.Result(), nil
}

func (t *Tool) params(in approvals.Inputs) (*mcp.CallToolParams, error) {
	if t.Arguments == nil {
		return &mcp.CallToolParams{Name: t.Name, Arguments: in.Arguments()}, nil
	}
	arguments, err := t.Arguments.Expand(in)
	return &mcp.CallToolParams{Name: t.Name, Arguments: arguments}, err
}

// call sends params once, or not at all.
func (t *Tool) call(ctx context.Context, l *link, params *mcp.CallToolParams) (*reply, error) {
	// A link that has been replaced is not the one whose schema was checked.
	if !l.live() {
		return nil, fmt.Errorf("%w: MCP server %s has gone away", approvals.ErrNotSent, t.Server.endpoint.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	result, err := ask(ctx, t.Server, func(ctx context.Context) (*reply, error) {
		result, err := l.session.CallTool(ctx, params)
		if err != nil {
			return nil, err
		}
		return t.replyOf(result), nil
	})

	network, _ := errors.AsType[*net.OpError](err)
	protocol, _ := errors.AsType[*jsonrpc.Error](err)
	switch {
	case err == nil && result.needsInput:
		return nil, &toolError{t.Name, "it asks for more input, which Countersign does not give"}
	case err == nil && result.isError:
		return nil, &toolError{t.Name, t.Server.secrets.Redact(result.output.Text)}
	case err == nil:
		return result, nil
	case errors.Is(err, memory.ErrTooManyValues) && t.ReadOnly:
		return nil, failure(fmt.Errorf("the answer of %s is too large: %w", t.Name, err))
	case network != nil && network.Op == "dial":
		return nil, fmt.Errorf("%w: %w", approvals.ErrNotSent, t.Server.explain(network))
	case protocol != nil && protocol.Code != codeRejected:
		return nil, &toolError{t.Name, t.Server.secrets.Redact(protocol.Message)}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("%s did not answer within %s", t.Name, t.Timeout)
	}
	return nil, t.Server.explain(err)
}

// codeRejected is no answer from a server. The SDK puts it on an HTTP request that failed.
const codeRejected = -32005

// A toolError is a result marked as an error, or an error of the protocol. Neither kind
// proves that the tool did not run: servers answer "invalid params" when a tool's output
// fails its schema, and pass on the codes of errors that the tool itself met.
type toolError struct {
	tool, text string
}

func (e *toolError) Error() string {
	return fmt.Sprintf("%s answered with the error %.200q", e.tool, e.text)
}

// among looks only at the start, because the rest may repeat the agent's own values.
func (e *toolError) among(starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(e.text, start) })
}

func failure(err error) error { return &approvals.Failure{Reason: err.Error()} }
