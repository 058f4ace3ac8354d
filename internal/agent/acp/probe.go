package acp

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/oklog/ulid/v2"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/session"
)

// ErrAsksPermission means that the program has not been set up to use our tools unasked.
var ErrAsksPermission = errors.New("it asks for permission to call a tool, and that is always refused")

// Probe starts the program as a turn would, with one tool that does nothing, and reports
// whether it called that tool when told to. Its error may quote the program.
func (a *Agent) Probe(ctx context.Context) (callsTools bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, a.cfg.Timeout)
	defer cancel()
	f, err := a.folder(ulid.Make().String())
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(string(f))) }()
	ping := &mcp.Tool{Name: "ping", Description: "Tests the connection.", InputSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
	p, err := a.begin(ctx, f, []*mcp.Tool{ping}, a.cfg.Logger)
	if err != nil {
		return false, err
	}
	defer p.end()
	var r rehearsal
	_, err = p.exchange(ctx, &r, "Call the tool named ping, of the MCP server "+serverName+", and say nothing.")
	if !r.called && p.client.refusals.Load() > 0 {
		return false, ErrAsksPermission
	}
	return r.called, err
}

// A rehearsal stands in for a turn, and proposes nothing.
type rehearsal struct{ called bool }

func (r *rehearsal) Call(_ context.Context, action, _ string) (session.Result, error) {
	r.called = true
	return session.Result{Action: action, State: approvals.Applied}, nil
}

func (*rehearsal) Say(context.Context, string) error   { return nil }
func (*rehearsal) Draft(context.Context, string) error { return nil }
func (*rehearsal) Spend(context.Context, int) error    { return nil }
