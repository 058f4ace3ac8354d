package rig

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	api "github.com/sashabaranov/go-openai"
)

type responseItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Role      string          `json:"role,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    string          `json:"output,omitempty"`
}

type responseRequest struct {
	Instructions string
	Input        []responseItem
	Tools        []struct {
		Name, Description string
		Parameters        any
		Strict            *bool
	}
	Include   []string
	Store     *bool
	Reasoning struct{ Effort string }
	MaxOutput int `json:"max_output_tokens"`
}

// readResponseRequest puts a request to the Responses API in the form that scripts read.
func (m *Model) readResponseRequest(p *Prompt) error {
	var r responseRequest
	if err := json.Unmarshal([]byte(p.Body), &r); err != nil {
		return err
	}
	p.ReasoningEffort, p.MaxOutput = r.Reasoning.Effort, r.MaxOutput
	p.wantsReasoning = slices.Contains(r.Include, "reasoning.encrypted_content")
	switch {
	case r.Store == nil || *r.Store:
		return errors.New("this account stores no responses")
	case p.wantsReasoning && m.provider == OpenAIWithoutReasoning:
		return errors.New("encrypted content is not supported with this model")
	}
	for _, tool := range r.Tools {
		if tool.Strict == nil || *tool.Strict {
			return errors.New("strict mode would make every argument required")
		}
		p.Tools = append(p.Tools, api.Tool{Function: &api.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters}})
	}
	p.Messages = []api.ChatCompletionMessage{{Role: "system", Content: r.Instructions}}
	for _, it := range r.Input {
		switch it.Type {
		case "message":
			text, err := m.readContent(p, it.Role, it.Content)
			if err != nil {
				return err
			}
			p.Messages = append(p.Messages, api.ChatCompletionMessage{Role: it.Role, Content: text})
		case "function_call":
			call := api.ToolCall{ID: it.CallID, Function: api.FunctionCall{Name: it.Name, Arguments: it.Arguments}}
			p.Messages = append(p.Messages, api.ChatCompletionMessage{Role: "assistant", ToolCalls: []api.ToolCall{call}})
		case "function_call_output":
			p.Messages = append(p.Messages, api.ChatCompletionMessage{Role: "tool", ToolCallID: it.CallID, Content: it.Output})
		}
	}
	return m.checkItems(r.Input)
}

// checkItems wants reasoning whole and before the item that followed it, and calls in
// pairs with their results.
func (m *Model) checkItems(items []responseItem) error {
	for i, it := range items {
		hasPair := func(among []responseItem, kind string) bool {
			return slices.ContainsFunc(among, func(other responseItem) bool { return other.Type == kind && other.CallID == it.CallID })
		}
		switch {
		case it.Type == "reasoning" && (it.Summary == nil || !slices.Contains(m.Issued(), it.Encrypted)):
			return fmt.Errorf("invalid_encrypted_content in item %d", i)
		case it.Type == "reasoning" && (i+1 == len(items) || items[i+1].ID != "after_"+it.ID):
			return fmt.Errorf("item %d came without the item that must follow it", i)
		case it.Type == "function_call" && (it.Name == "" || it.Arguments == "" || !hasPair(items[i:], "function_call_output")),
			it.Type == "function_call_output" && !hasPair(items[:i], "function_call"):
			return fmt.Errorf("item %d is half of a call", i)
		}
	}
	return nil
}

// output streams an item, with reasoning before the first. Deltas are its text in pieces.
func (a *Answer) output(it responseItem, deltas ...string) {
	it.ID = rand.Text()
	if len(a.items) == 0 && a.model.provider == OpenAI {
		reasoning := responseItem{Type: "reasoning", ID: "rs_" + rand.Text(), Summary: json.RawMessage("[]")}
		if a.prompt.wantsReasoning {
			reasoning.Encrypted = a.model.issue()
		}
		a.items, it.ID = append(a.items, reasoning), "after_"+reasoning.ID
		a.responseEvent("response.output_item.done", "item", reasoning)
	}
	a.responseEvent("response.output_item.added", "item", responseItem{Type: it.Type, ID: it.ID})
	for _, delta := range deltas {
		a.responseEvent("response.output_text.delta", "delta", delta)
	}
	a.items = append(a.items, it)
	a.responseEvent("response.output_item.done", "item", it)
}

func (a *Answer) outputText(text string) {
	parts, _ := json.Marshal([]api.ResponseOutputContent{{Type: "output_text", Text: text}})
	half := string([]rune(text)[:len([]rune(text))/2])
	a.output(responseItem{Type: "message", Role: "assistant", Content: parts}, half, text[len(half):])
}

func (a *Answer) endResponse() {
	response := api.CreateResponseResponse{Status: api.ResponseStatusCompleted, Usage: &a.usage}
	if reason := map[string]string{"length": "max_output_tokens", "content_filter": "content_filter"}[a.finished]; reason != "" {
		response.Status, response.IncompleteDetails = api.ResponseStatusIncomplete, &api.ResponseIncompleteDetails{Reason: reason}
	}
	for _, it := range a.items {
		response.Output = append(response.Output, it)
	}
	a.responseEvent("response."+string(response.Status), "response", response)
}

func (a *Answer) responseEvent(kind, key string, value any) {
	data, _ := json.Marshal(value)
	a.write(fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q,%q:%s}\n\n", kind, key, data))
}
