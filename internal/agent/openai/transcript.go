package openai

import (
	"fmt"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

func toolsOf(prompt chat.Request) (tools []api.Tool) {
	for _, tool := range prompt.Tools {
		tools = append(tools, api.Tool{Type: api.ToolTypeFunction, Function: &api.FunctionDefinition{
			Name: tool.Name, Description: tool.Description, Parameters: tool.Schema,
		}})
	}
	return tools
}

func messagesOf(prompt chat.Request) []api.ChatCompletionMessage {
	t := transcript{messages: []api.ChatCompletionMessage{{Role: api.ChatMessageRoleSystem, Content: prompt.System}}}
	for _, m := range prompt.Messages {
		if !m.FromModel {
			t.add(api.ChatMessageRoleUser, m.Text)
		} else if m.Text != "" {
			t.add(api.ChatMessageRoleAssistant, m.Text)
		}
		for _, call := range m.Calls {
			t.called(call)
		}
	}
	return t.messages
}

type transcript struct {
	messages []api.ChatCompletionMessage
	calls    int
}

func (t *transcript) last() *api.ChatCompletionMessage { return &t.messages[len(t.messages)-1] }

// add joins neighbours of one role, since many chat templates insist that roles alternate.
func (t *transcript) add(role, content string) {
	if t.last().Role == role {
		t.last().Content += "\n" + content
	} else {
		t.messages = append(t.messages, api.ChatCompletionMessage{Role: role, Content: content})
	}
}

// called gives each call a message of its own, as it will have when the history is read again.
func (t *transcript) called(call chat.Call) {
	t.calls++
	id := fmt.Sprintf("c%08d", t.calls) // Mistral's models need exactly nine characters
	if t.last().Role != api.ChatMessageRoleAssistant {
		t.add(api.ChatMessageRoleAssistant, "")
	}
	t.last().ToolCalls = []api.ToolCall{{ID: id, Type: api.ToolTypeFunction, Function: api.FunctionCall{Name: call.Name, Arguments: call.Arguments}}}
	t.messages = append(t.messages, api.ChatCompletionMessage{Role: api.ChatMessageRoleTool, ToolCallID: id, Content: call.Result})
}
