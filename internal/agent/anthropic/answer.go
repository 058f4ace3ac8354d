package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	api "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/shared"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

// An answer is a reply that is still arriving.
type answer struct {
	message api.Message
	text    strings.Builder
	// arguments are kept by block, because the SDK turns broken ones into {}, which
	// an action might accept.
	arguments map[int64]string
	ended     bool
	kept      int // in bytes
}

func (a *answer) add(event api.MessageStreamEventUnion, draft func(string)) error {
	const blockSize = 2048 // the SDK's, when it is empty
	d := event.Delta
	if a.kept += len(d.Text) + len(d.Thinking) + len(d.Signature) + len(d.PartialJSON); event.Type == "content_block_start" || d.Type == "citations_delta" {
		a.kept += blockSize + len(event.RawJSON())
	}
	switch {
	case event.Type == "message_stop":
		a.ended = true
	case event.ContentBlock.Type == "text" && a.text.Len() > 0:
		a.text.WriteString("\n\n")
	case event.Delta.Type == "text_delta":
		a.text.WriteString(event.Delta.Text)
		draft(a.text.String())
	case event.Delta.Type == "input_json_delta":
		a.arguments[event.Index] += event.Delta.PartialJSON
	}
	return a.message.Accumulate(event)
}

func (a *answer) soFar() chat.Reply {
	u := a.message.Usage
	return chat.Reply{Text: a.text.String(), Tokens: int(u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens + u.OutputTokens)}
}

func (a *answer) whole() (chat.Reply, error) {
	reply := a.soFar()
	if !a.ended {
		return reply, chat.ErrBrokeOff
	}
	switch a.message.StopReason {
	case api.StopReasonEndTurn, api.StopReasonToolUse, api.StopReasonStopSequence:
	case api.StopReasonRefusal:
		reply.Ending = chat.Declined
	case api.StopReasonModelContextWindowExceeded:
		return reply, chat.ErrTooLong
	default:
		reply.Ending = chat.CutOff
	}
	var blocks []json.RawMessage
	var thought bool
	for i, block := range a.message.Content {
		switch block.Type {
		case "tool_use":
			reply.Calls = append(reply.Calls, chat.Call{ID: block.ID, Name: block.Name, Arguments: cmp.Or(a.arguments[int64(i)], string(block.Input))})
		case "thinking", "redacted_thinking":
			thought = true
		}
		// The API can send a blank text, and refuses to be sent one.
		if block.Type != "text" || strings.TrimSpace(block.Text) != "" {
			blocks = append(blocks, json.RawMessage(block.RawJSON()))
		}
	}
	if thought {
		reply.Verbatim = blocks
	}
	return reply, nil
}

var statuses = map[shared.ErrorType]int{
	shared.ErrorTypeInvalidRequestError: http.StatusBadRequest,
	shared.ErrorTypeRateLimitError:      http.StatusTooManyRequests,
	shared.ErrorTypeOverloadedError:     chat.StatusOverloaded,
}

// streamError gives an error that came after a 200 the status that it stands for.
func streamError(err error) error {
	if e, ok := errors.AsType[*api.Error](err); ok {
		return &chat.ServerError{Status: cmp.Or(statuses[e.Type()], http.StatusInternalServerError), Text: e.RawJSON()}
	}
	if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
		return fmt.Errorf("%w: %w", chat.ErrUnreadable, err)
	}
	return err
}
