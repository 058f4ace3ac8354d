package openai

import (
	"encoding/json"

	api "github.com/sashabaranov/go-openai"
)

// A message is part of a request or of a response, or a piece of one in a stream.
type message struct {
	Role       string     `json:"role,omitempty"`
	Content    content    `json:"content,omitempty"`
	Refusal    string     `json:"refusal,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	reasoning

	parts []messagePart // of a request, before Content
}

type toolCall struct {
	Index    *int         `json:"index,omitempty"`
	ID       string       `json:"id,omitempty"`
	Type     api.ToolType `json:"type,omitempty"`
	Function function     `json:"function,omitzero"`
	// ExtraContent holds Gemini's thought signature.
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name      string    `json:"name"`
	Arguments arguments `json:"arguments"`
}

// content is text. Mistral's reasoning models send a list of parts instead.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if part.Type == "text" {
			*c += content(part.Text)
		}
	}
	return err
}

// arguments are JSON inside a string. Some servers send the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}
