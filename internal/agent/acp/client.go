package acp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	maxMessage = 8 << 20
	// maxRequests bounds what a program may ask in one turn. Each request holds a
	// goroutine until the program has read its answer.
	maxRequests = 256
)

var errFlood = errors.New("too many requests")

// A client is our side of the protocol. It refuses every request.
type client struct {
	lines   *bufio.Scanner
	pending []byte
	diary   *diary

	// speech is nil outside a prompt, so what a load replays is never heard.
	speech   atomic.Pointer[speech]
	requests atomic.Int64
	refusals atomic.Int64
}

func newClient(stdout io.Reader, diary *diary) *client {
	c := &client{lines: bufio.NewScanner(stdout), diary: diary}
	c.lines.Buffer(nil, maxMessage)
	return c
}

// Read gives the connection all but the notifications, which are handled here. The
// connection would queue them, and hang up when a long replay outran its queue.
func (c *client) Read(into []byte) (int, error) {
	for len(c.pending) == 0 {
		if !c.lines.Scan() {
			return 0, cmp.Or(c.lines.Err(), io.EOF)
		}
		var message struct {
			ID     *json.RawMessage `json:"id"`
			Method string           `json:"method"`
			Params json.RawMessage  `json:"params"`
		}
		switch err := json.Unmarshal(c.lines.Bytes(), &message); {
		case err != nil:
			c.diary.note("the agent's program wrote something that is not ACP", c.lines.Text())
		case message.ID == nil:
			c.hear(message.Method, message.Params)
		case message.Method != "" && c.requests.Add(1) > maxRequests:
			c.diary.log.Warn("the agent's program made too many requests, and is ended")
			return 0, errFlood
		default:
			c.pending = append(slices.Clone(c.lines.Bytes()), '\n')
		}
	}
	n := copy(into, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

// hear keeps the text of messages. Thoughts, plans and tool calls are not for people.
func (c *client) hear(method string, params json.RawMessage) {
	s := c.speech.Load()
	var n sdk.SessionNotification
	if s == nil || method != sdk.ClientMethodSessionUpdate || json.Unmarshal(params, &n) != nil || n.SessionId != s.session {
		return
	}
	switch u := n.Update; {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		s.add(u.AgentMessageChunk.Content.Text.Text)
	case u.ToolCall != nil:
		s.pause()
	}
}

// answer grants nothing. The program writes every word of a permission request and runs
// the tool itself, so a request that names one of our actions proves nothing.
func (c *client) answer(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	c.refusals.Add(1)
	var request struct {
		Options  []sdk.PermissionOption `json:"options"`
		ToolCall struct {
			Title string `json:"title"`
		} `json:"toolCall"`
	}
	_ = json.Unmarshal(params, &request) // a malformed one is refused like any other
	c.diary.note("the agent asked for permission to use a tool, and was refused", request.ToolCall.Title)
	// Given the choice, a model is told no and goes on; "cancelled" can end its turn.
	outcome := sdk.NewRequestPermissionOutcomeCancelled()
	if i := slices.IndexFunc(request.Options, func(o sdk.PermissionOption) bool { return o.Kind == sdk.PermissionOptionKindRejectOnce }); i >= 0 {
		no := request.Options[i].OptionId
		if !slices.ContainsFunc(request.Options, func(o sdk.PermissionOption) bool {
			return o.OptionId == no && o.Kind != sdk.PermissionOptionKindRejectOnce
		}) {
			outcome = sdk.NewRequestPermissionOutcomeSelected(no)
		}
	}
	return sdk.RequestPermissionResponse{Outcome: outcome}, nil
}
