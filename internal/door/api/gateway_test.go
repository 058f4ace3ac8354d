package api_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/door/api/client"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A toolUser reaches the gateway through the relay, so both are tried.
type toolUser struct {
	desk
	session *mcp.ClientSession
}

func newToolUser(t *testing.T, edits ...string) toolUser {
	d := newDesk(t, edits...)
	api, err := client.New(d.Bot.URL, d.agent.Secret)
	require.NoError(t, err)
	near, far := mcp.NewInMemoryTransports()
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- api.Relay(ctx, "mcp", far) }()
	t.Cleanup(func() { stop(); assert.ErrorIs(t, <-ended, context.Canceled) })
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(d.Context(), near, nil)
	require.NoError(t, err)
	return toolUser{d, session}
}

type toolAnswer struct {
	wire.Request
	wire.Failure
	Earlier, IsError bool
	Advice           string
}

func (u toolUser) begin(name, arguments string) <-chan toolAnswer {
	answered := make(chan toolAnswer, 1)
	go func() {
		defer close(answered)
		result, err := u.session.CallTool(u.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
		if assert.NoError(u.t, err) {
			a := toolAnswer{IsError: result.IsError}
			assert.NoError(u.t, json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &a))
			answered <- a
		}
	}()
	return answered
}

func (u toolUser) use(name, arguments string) toolAnswer { return <-u.begin(name, arguments) }

func about(id string) string { return `{"id":"` + id + `"}` }

const toHigh = `{"ticket_id":"TKT-1","priority":"high"}`

func TestToolsAreTheTokensActions(t *testing.T) {
	u := newToolUser(t)
	list, err := u.session.ListTools(u.Context(), nil)
	require.NoError(t, err)
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	assert.Equal(t, []string{"get_ticket", "set_priority", "countersign_plan", "countersign_wait", "countersign_cancel", "countersign_repeat"}, names)

	first, second := u.use("get_ticket", `{"ticket_id":"TKT-1"}`), u.use("get_ticket", `{"ticket_id":"TKT-1"}`)
	assert.Contains(t, string(first.Result), `"priority":"low"`)
	assert.NotEqual(t, first.ID, second.ID, "a read is always fresh")
	for name, code := range map[string]string{"refund": "unknown_action", "deploy": "unknown_action", "get_ticket": "invalid_arguments", "countersign_wait": "invalid_arguments"} {
		a := u.use(name, `{}`)
		assert.True(t, a.IsError)
		assert.Equal(t, code, a.Error.Code)
	}
	assert.Equal(t, "no_such_request", u.use("countersign_wait", about("0")).Error.Code)
	u.expect(u.Call(u.PersonalToken(rig.Lead1), "POST /mcp", "{}"), 403, "agent_token_required")
	u.expect(u.Call(u.agent.Secret, "POST /mcp", "{}", "Origin", "https://other.example.com"), 403, "cross_origin")
	u.expect(u.Call(u.agent.Secret, "POST /mcp", " [{}, {}]"), 400, "invalid_body")

	u.Bot.Kill()
	assert.Equal(t, "unavailable", u.use("get_ticket", `{"ticket_id":"TKT-1"}`).Error.Code)
}

func TestAGatedCallSaysPendingAndARepeatFindsIt(t *testing.T) {
	u := newToolUser(t)
	call := u.begin("set_priority", toHigh)
	thread := u.OutsideThread("Waiting for approval")
	u.Clock.Advance(40 * time.Second)
	pending := <-call
	assert.Equal(t, approvals.Pending, pending.State)
	assert.False(t, pending.IsError)
	assert.Contains(t, pending.Advice, "countersign_wait")

	again, wait := u.begin("set_priority", `{"priority":"high", "ticket_id":"TKT-1"}`), u.begin("countersign_wait", about(pending.ID))
	u.press(rig.Lead1, thread, pending.ID, "Approve")
	for _, a := range []toolAnswer{<-again, <-wait, u.use("set_priority", toHigh)} {
		assert.Equal(t, pending.ID, a.ID)
		assert.Equal(t, approvals.Applied, a.State)
	}
	assert.Len(t, u.Audit("proposed"), 1)
}

func TestACallCanBeRepeatedOnPurpose(t *testing.T) {
	u := newToolUser(t, "- when: facts.ticket.priority == args.priority\n        deny: The ticket already has that priority.", "- allow: true")
	first, retry := u.use("set_priority", toHigh), u.use("set_priority", toHigh)
	assert.Equal(t, first.ID, retry.ID)
	assert.True(t, retry.Earlier)
	assert.Contains(t, retry.Advice, "countersign_repeat")

	second := u.use("countersign_repeat", about(first.ID))
	assert.NotEqual(t, first.ID, second.ID)
	assert.Equal(t, second.ID, u.use("countersign_repeat", about(first.ID)).ID, "that too is safe to retry")
	u.Clock.Advance(10 * time.Minute)
	assert.False(t, u.use("set_priority", toHigh).Earlier)
	assert.Len(t, u.Audit("applied"), 3)
}

func TestAnOutcomeThatWasNeverHeardIsKeptForTheRepeat(t *testing.T) {
	u := newToolUser(t)
	call := u.begin("set_priority", toHigh)
	thread := u.OutsideThread("Waiting for approval")
	u.Clock.Advance(40 * time.Second)
	id := (<-call).ID
	u.press(rig.Lead1, thread, id, "Deny")
	thread.Wait(rig.Card, "Denied")
	u.Clock.Advance(5 * time.Hour)
	denied := u.use("set_priority", toHigh)
	assert.Equal(t, id, denied.ID)
	assert.True(t, denied.IsError)
	assert.Equal(t, "needs_person", u.use("countersign_repeat", about(id)).Error.Code)
}
