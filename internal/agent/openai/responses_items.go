package openai

import (
	"encoding/json"
	"slices"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

// The types of item.
const (
	messageItem   = "message"
	reasoningItem = "reasoning"
	callItem      = "function_call"
	resultItem    = "function_call_output"
)

// An item is one part of a request's input or of a response's output.
type item struct {
	Type   string `json:"type"`
	ID     string `json:"id,omitempty"`
	Status string `json:"status,omitempty"`

	Role    string          `json:"role,omitempty"`
	Phase   string          `json:"phase,omitempty"`
	Content json.RawMessage `json:"content,omitempty"` // a string or a list of parts

	Summary          json.RawMessage `json:"summary,omitempty"`
	EncryptedContent string          `json:"encrypted_content,omitempty"`

	CallID    string    `json:"call_id,omitempty"`
	Name      string    `json:"name,omitempty"`
	Arguments arguments `json:"arguments,omitempty"`
	Output    string    `json:"output,omitempty"`
}

func itemsOf(prompt chat.Request) (items []item) {
	ids := callIDs{}
	for _, m := range prompt.Messages {
		if !m.FromModel {
			items = append(items, userItem(m))
		} else if kept, ok := keptItems(m, items); ok {
			items = append(items, withCalls(kept, m.Calls, ids)...)
		} else {
			if m.Text != "" {
				items = append(items, textItem(api.ChatMessageRoleAssistant, m.Text))
			}
			for _, call := range m.Calls {
				items = append(items, withCalls([]item{{Type: callItem}}, []chat.Call{call}, ids)...)
			}
		}
	}
	return items
}

func textItem(role, text string) item {
	quoted, _ := json.Marshal(text) // a string always can be
	return item{Type: messageItem, Role: role, Content: quoted}
}

// keptItems returns a reply's own items, if they can go back. The server refuses reasoning
// without the items that followed it, a call without a result, and an ID used twice.
func keptItems(m chat.Message, earlier []item) (kept []item, ok bool) {
	calls := 0
	for _, data := range m.Verbatim {
		var it item
		if json.Unmarshal(data, &it) != nil || it.ID != "" && slices.ContainsFunc(earlier, func(e item) bool { return e.ID == it.ID }) {
			return nil, false
		}
		if kept = append(kept, it); it.Type == callItem {
			calls++
		}
	}
	return kept, len(kept) > 0 && calls == len(m.Calls)
}

// withCalls fills in a reply's call items, one for each call, and adds their results.
func withCalls(reply []item, calls []chat.Call, ids callIDs) []item {
	var results []item
	for i := range reply {
		if it := &reply[i]; it.Type == callItem {
			call := calls[len(results)]
			it.CallID, it.Name, it.Arguments = ids.unique(it.CallID), call.Name, arguments(call.Arguments)
			results = append(results, item{Type: resultItem, CallID: it.CallID, Output: call.Result})
		}
	}
	return append(reply, results...)
}
