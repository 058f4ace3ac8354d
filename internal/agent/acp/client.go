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

	allowance "github.com/countersign-dev/countersign/internal/memory"
)

const (
	maxMessage = 8 << 20 // the most bytes of one message; a program that sends more is ended
	// maxRequests bounds what a program may ask in one turn. Each request holds a
	// goroutine until the program has read its answer.
	maxRequests = 256
	// It holds its text too, so a long one counts again for each requestSize.
	requestSize = 64 << 10
	// maxDecodedMessage bounds a request or an answer, which the SDK decodes whole.
	maxDecodedMessage = 16 << 20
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
		if err := c.sort(c.lines.Bytes()); err != nil {
			return 0, err
		}
	}
	n := copy(into, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

// sort handles a notification, and leaves any other message pending.
func (c *client) sort(line []byte) error {
	const copies = 4
	defer allowance.Take("acp", copies*len(line))()
	var message struct {
		ID     *json.RawMessage `json:"id"`
		Method string           `json:"method"`
		Params json.RawMessage  `json:"params"`
	}
	switch err := json.Unmarshal(line, &message); {
	case err != nil:
		c.diary.note("the agent's program wrote something that is not ACP", string(line))
	case message.ID == nil:
		c.hear(message.Method, message.Params)
	case message.Method != "" && c.requests.Add(int64(1+len(line)/requestSize)) > maxRequests:
		c.diary.log.Warn("the agent's program made too many requests, and is ended")
		return errFlood
	case allowance.StructsSize(line) > maxDecodedMessage:
		c.diary.log.Warn("the agent's program sent a message with too many values, and is ended")
		return errFlood
	default:
		c.pending = append(slices.Clone(line), '\n')
	}
	return nil
}

// hear keeps the text of messages. Thoughts, plans and tool calls are not for people.
func (c *client) hear(method string, params json.RawMessage) {
	s := c.speech.Load()
	// The SDK's type would also decode a tool's input and output, which may be huge.
	var n struct {
		Session sdk.SessionId `json:"sessionId"`
		Update  struct {
			Kind    string          `json:"sessionUpdate"`
			Content json.RawMessage `json:"content"`
		} `json:"update"`
	}
	if s == nil || method != sdk.ClientMethodSessionUpdate || json.Unmarshal(params, &n) != nil || n.Session != s.session {
		return
	}
	switch n.Update.Kind {
	case "agent_message_chunk":
		var content struct{ Type, Text string }
		if json.Unmarshal(n.Update.Content, &content) == nil && content.Type == "text" {
			s.add(content.Text)
		}
	case "tool_call":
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
