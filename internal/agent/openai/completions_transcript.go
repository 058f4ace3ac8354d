package openai

import (
	"encoding/json"
	"fmt"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

func messagesOf(prompt chat.Request, q quirks) []message {
	t := transcript{messages: []message{{Role: api.ChatMessageRoleSystem, Content: content(prompt.System)}}, ids: callIDs{}}
	for _, m := range prompt.Messages {
		var kept message
		switch {
		case !m.FromModel:
			t.add(api.ChatMessageRoleUser, "").attach(m.Files)
			t.add(api.ChatMessageRoleUser, m.Text)
		case len(m.Verbatim) == 1 && json.Unmarshal(m.Verbatim[0], &kept) == nil && len(kept.ToolCalls) >= len(m.Calls):
			t.add(api.ChatMessageRoleAssistant, m.Text).reasoning = kept.reasoning
			t.called(m.Calls, kept.ToolCalls)
		default:
			t.plain(m)
		}
	}
	for i, m := range t.messages {
		if m.Role == api.ChatMessageRoleAssistant {
			q.fill(&t.messages[i])
		}
	}
	return t.messages
}

type transcript struct {
	messages []message
	ids      callIDs
}

// add joins neighbours of one role, since many chat templates insist that roles alternate.
func (t *transcript) add(role, text string) *message {
	if t.messages[len(t.messages)-1].Role != role {
		t.messages = append(t.messages, message{Role: role})
	}
	last := &t.messages[len(t.messages)-1]
	if last.Content != "" && text != "" {
		last.Content += "\n"
	}
	last.Content += content(text)
	return last
}

// plain gives each call a message of its own, as it will have when the history is read again.
func (t *transcript) plain(m chat.Message) {
	t.add(api.ChatMessageRoleAssistant, m.Text)
	for _, call := range m.Calls {
		t.called([]chat.Call{call}, []toolCall{{}})
	}
}

// called adds calls in one message, each with what was kept of it, and then their results.
func (t *transcript) called(calls []chat.Call, kept []toolCall) {
	reply := t.add(api.ChatMessageRoleAssistant, "")
	var results []message
	for i, call := range calls {
		id := t.ids.unique(kept[i].ID)
		reply.ToolCalls = append(reply.ToolCalls, toolCall{
			ID: id, Type: api.ToolTypeFunction, Function: function{call.Name, arguments(call.Arguments)}, ExtraContent: kept[i].ExtraContent,
		})
		results = append(results, message{Role: api.ChatMessageRoleTool, ToolCallID: id, Content: content(call.Result)})
	}
	t.messages = append(t.messages, results...)
}

// callIDs holds the IDs that a request has used.
type callIDs map[string]bool

// unique returns the server's own ID for a call, or a new one if that is empty or taken.
func (used callIDs) unique(id string) string {
	for n := len(used) + 1; id == "" || used[id]; n++ {
		id = fmt.Sprintf("c%08d", n) // Mistral's models need exactly nine characters
	}
	used[id] = true
	return id
}
