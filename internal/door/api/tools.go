package api

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/door/api/toolbox"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/session"
)

// MCP clients give up after about a minute, and then believe that the call failed. So a
// call waits for toolWait, and has answered by toolLimit whatever it was doing.
const (
	toolWait  = 40 * time.Second
	toolLimit = 44 * time.Second
)

var byID = json.RawMessage(`{"type":"object","properties":{"id":{"type":"string","description":"The request's ID."}},"required":["id"],"additionalProperties":false}`)

// A toolAnswer is a request, with what a model should do about it.
type toolAnswer struct {
	wire.Request
	// Earlier is set if this call made no request, but found that of an earlier one.
	Earlier bool   `json:"earlier,omitzero"`
	Advice  string `json:"advice"`
}

func (t tools) Call(ctx context.Context, name string, arguments json.RawMessage) *mcp.CallToolResult {
	ctx, cancel := t.until(ctx, t.began.Add(toolLimit))
	defer cancel()
	e, earlier, err := t.act(ctx, name, arguments)
	if err == nil && wire.Waiting(e.Request) {
		t.await(ctx, e.ID, t.began.Add(toolWait))
		e, err = t.errand(ctx, e.ID)
	}
	var answer []byte
	if err == nil {
		// If this is not noted, a repeat finds the request for longer, which is the safe side.
		_ = t.cfg.Sessions.Heard(ctx, t.outsider(), e)
		answer, err = encode(toolAnswer{wire.ForAgent(e), earlier, advise(e, earlier)})
	}
	if err != nil {
		return toolbox.Failed(t.explain(t.r, err))
	}
	succeeded := !e.State.Settled() || e.State == approvals.Applied || name == cancelTool
	return toolbox.Result(answer, !succeeded)
}

func (t tools) act(ctx context.Context, name string, arguments json.RawMessage) (e session.Errand, earlier bool, err error) {
	if name != waitTool && name != cancelTool && name != repeatTool {
		return t.proposeTool(ctx, session.Call{Conversation: t.conversation, Action: name, Arguments: arguments})
	}
	var about struct {
		ID string `json:"id"`
	}
	if jsonv2.Unmarshal(arguments, &about, jsonv2.RejectUnknownMembers(true)) != nil || about.ID == "" {
		return e, false, problem(http.StatusUnprocessableEntity, string(session.BadArguments), "%s takes one argument: id, the ID of a request.", name)
	}
	if name == cancelTool {
		e, err = t.withdraw(ctx, ref(about.ID))
		return e, false, err
	}
	if e, err = t.errand(ctx, ref(about.ID)); err != nil || name == waitTool {
		return e, false, err
	}
	switch {
	case !e.State.Settled() || e.State == approvals.Unknown:
		return e, true, nil
	case e.Undoes():
		return e, false, problem(http.StatusForbidden, string(approvals.NotRequester), "A person proposed request %s as an undo, so it cannot be repeated.", e.ID)
	case e.State == approvals.Partial:
		return e, false, problem(http.StatusConflict, string(approvals.AlreadySettled), "Some steps of plan %s were applied, and a repeat would apply them again. Propose a new plan.", e.ID)
	}
	return t.proposeTool(ctx, session.Call{Conversation: e.Conversation, Action: e.Action, Arguments: e.Arguments, Again: e.ID})
}

func (t tools) proposeTool(ctx context.Context, call session.Call) (session.Errand, bool, error) {
	if slices.ContainsFunc(t.cfg.Sessions.Offered(t.outsider()), func(a *approvals.Action) bool { return a.Name() == call.Action && !asTool(a) }) {
		return session.Errand{}, false, problem(http.StatusUnprocessableEntity, string(session.NoSuchAction), "%s is offered only by the HTTP API.", call.Action)
	}
	call.Inferred = true
	return t.submit(ctx, call)
}
