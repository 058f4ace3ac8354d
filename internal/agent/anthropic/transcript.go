package anthropic

import (
	"encoding/json"
	"fmt"

	api "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

func toolsOf(prompt chat.Request) (tools []api.ToolUnionParam) {
	for _, tool := range prompt.Tools {
		tools = append(tools, api.ToolUnionParam{OfTool: &api.ToolParam{
			Name: tool.Name, Description: api.String(tool.Description), InputSchema: param.Override[api.ToolInputSchemaParam](tool.Schema),
		}})
	}
	if len(tools) > 0 {
		tools[len(tools)-1].OfTool.CacheControl = api.NewCacheControlEphemeralParam()
	}
	return tools
}

func messagesOf(prompt chat.Request) []api.MessageParam {
	var t transcript
	for _, m := range prompt.Messages {
		switch {
		case !m.FromModel:
			for _, file := range m.Files {
				t.user(blockOf(file))
			}
			t.user(api.NewTextBlock(m.Text))
		case m.Verbatim != nil:
			t.verbatim(m)
		default:
			t.plain(m)
		}
	}
	newest := t.last().OfUser.Content
	*newest[len(newest)-1].GetCacheControl() = api.NewCacheControlEphemeralParam()
	return t.messages
}

func blockOf(file chat.File) api.ContentBlockParamUnion {
	if file.IsPDF() {
		return api.NewDocumentBlock(api.Base64PDFSourceParam{Data: file.Base64()})
	}
	return api.NewImageBlockBase64(file.Type, file.Base64())
}

// A transcript joins neighbours of one role, so that roles alternate.
type transcript struct {
	messages []api.MessageParam
	calls    int
}

func (t *transcript) last() api.MessageParam {
	if len(t.messages) == 0 {
		return api.MessageParam{}
	}
	return t.messages[len(t.messages)-1]
}

func (t *transcript) user(block api.ContentBlockParamUnion) {
	if last := t.last().OfUser; last != nil {
		last.Content = append(last.Content, block)
	} else {
		t.messages = append(t.messages, api.NewUserMessage(block))
	}
}

func (t *transcript) assistant(block api.ContentBlockParamUnion) {
	if last := t.last().OfAssistant; last != nil {
		last.Content = append(last.Content, block)
	} else {
		t.messages = append(t.messages, api.NewAssistantMessage(block))
	}
}

// plain writes a reply as the history will give it again, so that the cache still holds then.
func (t *transcript) plain(m chat.Message) {
	if m.Text != "" {
		t.assistant(api.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		t.calls++
		id := fmt.Sprintf("call_%d", t.calls)
		t.assistant(api.NewToolUseBlock(id, json.RawMessage(call.Arguments), call.Name))
		t.user(api.NewToolResultBlock(id, call.Result, false))
	}
}

// verbatim writes a reply whose thinking is signed, and must come back as it was.
// Thinking is not stored, so the next turn reads the cache only up to the first such reply.
func (t *transcript) verbatim(m chat.Message) {
	for _, block := range m.Verbatim {
		t.assistant(param.Override[api.ContentBlockParamUnion](block))
	}
	for _, call := range m.Calls {
		t.user(api.NewToolResultBlock(call.ID, call.Result, false))
	}
}
