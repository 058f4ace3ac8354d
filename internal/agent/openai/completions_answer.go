package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

// A chunk is an event of a stream, or a whole response.
type chunk struct {
	Choices []struct {
		Delta        message         `json:"delta"`
		Message      *message        `json:"message"`
		FinishReason string          `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *api.Usage `json:"usage"`
}

// A completion is a Chat Completions reply that is still arriving.
type completion struct {
	draft     func(string)
	text      strings.Builder
	calls     []toolCall
	reasoning reasoning
	ending    chat.Ending
	tokens    int
	kept      int // in bytes
	// A reply is whole once it has a choice, and a finish reason or the closing [DONE].
	begun, ended bool
}

func (a *completion) add(data []byte, whole bool) (more bool, err error) {
	if string(data) == "[DONE]" {
		a.ended = true
		return false, nil
	}
	var c chunk
	if err := decode(data, &c); err != nil {
		return false, err
	}
	if u := c.Usage; u != nil { // cached tokens are among the prompt's
		a.tokens = max(u.TotalTokens, u.PromptTokens+u.CompletionTokens)
	}
	if whole && (len(c.Choices) == 0 || c.Choices[0].Message == nil) {
		return false, fmt.Errorf("%w: it is JSON with no message", chat.ErrUnreadable)
	} else if len(c.Choices) == 0 {
		return true, nil
	}
	choice := c.Choices[0]
	if given(choice.Error) {
		return false, failureOf(choice.Error)
	}
	piece := choice.Delta
	if whole {
		piece, a.calls = *choice.Message, choice.Message.ToolCalls
	} else {
		a.addCalls(piece.ToolCalls)
	}
	a.begun, a.ended = true, a.ended || whole || choice.FinishReason != ""
	a.reasoning.add(piece.reasoning)
	a.kept += len(piece.Content) + len(piece.Refusal) + piece.size()
	if text := string(piece.Content) + piece.Refusal; text != "" {
		a.text.WriteString(text)
		a.draft(a.text.String())
	}
	return true, a.finish(choice.FinishReason)
}

func (a *completion) size() int {
	return a.kept + partSize*(len(a.calls)+len(a.reasoning.ReasoningDetails))
}

// finish takes a reason that it does not know for a normal end, as servers have many
// words for that. Gemini adds a detail after a colon.
func (a *completion) finish(reason string) error {
	switch kind, _, _ := strings.Cut(strings.ToLower(reason), ":"); kind {
	case "length", "model_length", "max_tokens":
		a.ending = chat.CutOff
	case "content_filter": // Azure refuses a filtered prompt earlier, with HTTP 400
		a.ending = chat.Declined
	case "error", "abort", "aborted", "network_error", "insufficient_system_resource":
		return &chat.ServerError{Status: http.StatusInternalServerError, Text: "finish_reason is " + reason}
	case "function_call_filter", "malformed_function_call":
		return fmt.Errorf("%w: finish_reason is %s", chat.ErrUnreadable, reason)
	}
	return nil
}

func (a *completion) addCalls(pieces []toolCall) {
	for _, piece := range pieces {
		a.kept += len(piece.Function.Arguments) + len(piece.ExtraContent)
		call := a.continuedBy(piece)
		if call == nil {
			a.kept += len(piece.ID) + len(piece.Function.Name)
			a.calls = append(a.calls, piece)
			continue
		}
		call.Function.Name = cmp.Or(call.Function.Name, piece.Function.Name)
		call.Function.Arguments += piece.Function.Arguments
		if given(piece.ExtraContent) {
			call.ExtraContent = piece.ExtraContent
		}
	}
}

// continuedBy finds the call that piece belongs to. Some servers give every call the
// index 0, or none, so a new ID also starts a new call. Where there are no IDs either,
// a name after whole arguments does.
func (a *completion) continuedBy(piece toolCall) *toolCall {
	for i, call := range slices.Backward(a.calls) {
		sameIndex := piece.Index == nil || call.Index != nil && *call.Index == *piece.Index
		if !sameIndex || piece.ID != "" && piece.ID != call.ID {
			continue
		}
		if call.ID == "" && piece.Function.Name != "" && json.Valid([]byte(call.Function.Arguments)) {
			return nil
		}
		return &a.calls[i]
	}
	return nil
}

func (a *completion) soFar() chat.Reply {
	reply := chat.Reply{Text: a.text.String(), Ending: a.ending, Tokens: a.tokens}
	for _, call := range a.calls {
		reply.Calls = append(reply.Calls, chat.Call{ID: call.ID, Name: call.Function.Name, Arguments: string(call.Function.Arguments)})
	}
	return reply
}

// whole gives a reply that has reasoning one verbatim part: its message, without the text
// and the functions, which the history has.
func (a *completion) whole() (chat.Reply, error) {
	reply := a.soFar()
	if !a.begun || !a.ended {
		return reply, chat.ErrBrokeOff
	}
	kept, wanted := message{reasoning: a.reasoning}, !a.reasoning.empty()
	for _, call := range a.calls {
		if !given(call.ExtraContent) {
			call.ExtraContent = nil
		}
		kept.ToolCalls = append(kept.ToolCalls, toolCall{ID: call.ID, ExtraContent: call.ExtraContent})
		wanted = wanted || call.ExtraContent != nil
	}
	if !wanted {
		return reply, nil
	}
	data, err := json.Marshal(kept)
	reply.Verbatim, reply.Lasting = []json.RawMessage{data}, true
	return reply, err
}
