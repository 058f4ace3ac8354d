package openai

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

type responseEvent struct {
	Type     api.ResponseStreamEventType `json:"type"`
	Delta    string                      `json:"delta"`
	Item     item                        `json:"item"`
	Response json.RawMessage             `json:"response"`
}

type response struct {
	Status            api.ResponseStatus            `json:"status"`
	IncompleteDetails api.ResponseIncompleteDetails `json:"incomplete_details"`
	Output            []item                        `json:"output"`
	Usage             api.ResponseUsage             `json:"usage"`
}

// A responseAnswer is a reply of the Responses API that is still arriving.
type responseAnswer struct {
	draft    func(string)
	streamed strings.Builder
	items    []item
	itemSize int // of them all, in bytes
	final    response
}

func (a *responseAnswer) add(data []byte, whole bool) (more bool, err error) {
	if whole {
		return false, a.end(data)
	} else if string(data) == "[DONE]" {
		return false, nil
	}
	var event responseEvent
	if err := decode(data, &event); err != nil {
		return false, err
	}
	switch event.Type {
	case api.ResponseStreamEventOutputItemAdded:
		if event.Item.Type == messageItem && a.streamed.Len() > 0 {
			a.streamed.WriteString("\n\n")
		}
	case api.ResponseStreamEventOutputTextDelta, api.ResponseStreamEventRefusalDelta:
		a.streamed.WriteString(event.Delta)
		a.draft(a.streamed.String())
	case api.ResponseStreamEventOutputItemDone:
		a.items, a.itemSize = append(a.items, event.Item), a.itemSize+partSize+len(data)
	case api.ResponseStreamEventCompleted, api.ResponseStreamEventIncomplete, api.ResponseStreamEventFailed:
		return false, a.end(event.Response)
	case "":
		return false, fmt.Errorf("%w: it is not a stream of the Responses API", chat.ErrUnreadable)
	default:
	}
	return true, nil
}

func (a *responseAnswer) size() int { return a.streamed.Len() + a.itemSize }

func (a *responseAnswer) end(data []byte) error {
	if err := decode(data, &a.final); err != nil {
		return err
	}
	if len(a.final.Output) > 0 { // some servers do not repeat what they streamed
		a.items = a.final.Output
	}
	switch a.final.Status {
	case api.ResponseStatusCompleted, api.ResponseStatusIncomplete:
		return nil
	case "":
		return fmt.Errorf("%w: it is not a response of the Responses API", chat.ErrUnreadable)
	default:
		return &chat.ServerError{Status: http.StatusInternalServerError, Text: "the response's status is " + string(a.final.Status)}
	}
}

func (a *responseAnswer) soFar() chat.Reply {
	u := a.final.Usage
	reply := chat.Reply{Text: a.streamed.String(), Tokens: max(u.TotalTokens, u.InputTokens+u.OutputTokens)}
	for _, it := range a.items {
		if it.Type == callItem {
			reply.Calls = append(reply.Calls, chat.Call{ID: it.CallID, Name: it.Name, Arguments: string(it.Arguments)})
		}
	}
	return reply
}

func (a *responseAnswer) whole() (reply chat.Reply, err error) {
	reply = a.soFar()
	switch {
	case a.final.Status == "":
		return reply, chat.ErrBrokeOff
	case a.final.IncompleteDetails.Reason == "content_filter":
		reply.Ending = chat.Declined
	case a.final.Status == api.ResponseStatusIncomplete:
		reply.Ending = chat.CutOff
	}
	text, err := textOf(a.items)
	if err != nil {
		return reply, fmt.Errorf("%w: %w", chat.ErrUnreadable, err)
	} else if text != "" {
		reply.Text = text
	}
	reply.Verbatim, err = verbatimOf(a.items)
	reply.Lasting = true
	return reply, err
}

func textOf(items []item) (string, error) {
	var messages []string
	for _, it := range items {
		if it.Type != messageItem || !given(it.Content) {
			continue
		}
		var parts []struct{ Text, Refusal string }
		if err := json.Unmarshal(it.Content, &parts); err != nil {
			return "", err
		}
		var text strings.Builder
		for _, part := range parts {
			text.WriteString(part.Text + part.Refusal)
		}
		messages = append(messages, text.String())
	}
	return strings.Join(messages, "\n\n"), nil
}

// verbatimOf returns a reply's items if they hold reasoning or a phase, and can go back.
// Reasoning that is only an ID cannot, because the server has stored nothing.
func verbatimOf(items []item) (verbatim []json.RawMessage, err error) {
	wanted := false
	for i, it := range items {
		switch it.Type {
		case reasoningItem:
			inClear := given(it.Content) && string(it.Content) != "[]"
			if it.EncryptedContent == "" && !inClear || i == len(items)-1 {
				return nil, nil
			}
			wanted = true
		case messageItem:
			wanted = wanted || it.Phase != ""
		case callItem:
			it.Name, it.Arguments = "", "" // the history has them
		default:
			return nil, nil
		}
		data, err := json.Marshal(it)
		if err != nil {
			return nil, err
		}
		verbatim = append(verbatim, data)
	}
	if !wanted {
		return nil, nil
	}
	return verbatim, nil
}
