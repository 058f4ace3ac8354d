package rig

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// A Provider is a service that a [Model] behaves like: it sends the reasoning that the
// service sends, and refuses the requests that the service refuses.
type Provider int

// The providers. Only the two of OpenAI's have the Responses API.
const (
	Generic Provider = iota
	DeepSeek
	Gemini
	Kimi
	OpenRouter
	OpenAI
	OpenAIWithoutReasoning
)

// Reasoning begins all the reasoning and each signature that a [Model] sends.
const Reasoning = "private-reasoning-"

const noSignature = "skip_thought_signature_validator"

// sentMessage has the fields of a message that go-openai's type lacks.
type sentMessage struct {
	Role             string
	ToolCallID       string  `json:"tool_call_id"`
	ReasoningContent *string `json:"reasoning_content"`
	ReasoningDetails []struct {
		Text, Signature string
	} `json:"reasoning_details"`
	ToolCalls []struct {
		ID           string
		ExtraContent struct {
			Google struct {
				Signature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`
}

// issue makes a new piece of reasoning.
func (m *Model) issue() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.issued = append(m.issued, Reasoning+rand.Text())
	return m.issued[len(m.issued)-1]
}

// Issued returns the reasoning of each reply so far.
func (m *Model) Issued() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.issued)
}

// Forget makes all earlier reasoning invalid, as a key of another account does.
func (m *Model) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.issued = nil
}

// think streams the reasoning that comes before a reply, in pieces.
func (a *Answer) think() {
	const detail = `{"reasoning_details":[{"type":"reasoning.text","format":"anthropic-claude-v1","index":0,%q:%q}]}`
	switch a.model.provider {
	case DeepSeek:
		text := a.model.issue()
		a.delta(fmt.Sprintf(`{"content":null,"reasoning_content":%q}`, text[:9]))
		a.delta(fmt.Sprintf(`{"content":null,"reasoning_content":%q}`, text[9:]))
	case OpenRouter:
		text := a.model.issue()
		a.delta(fmt.Sprintf(detail, "text", text[:9]))
		a.delta(fmt.Sprintf(detail, "text", text[9:]))
		a.delta(fmt.Sprintf(detail, "signature", "signed "+text))
	default:
	}
}

// checkCompletion returns the error with which the provider would refuse a request.
func (m *Model) checkCompletion(p Prompt) error {
	var request struct{ Messages []sentMessage }
	if err := json.Unmarshal([]byte(p.Body), &request); err != nil {
		return err
	}
	if m.provider == OpenAI && len(p.Tools) > 0 && p.ReasoningEffort != "none" {
		return errors.New("function tools need /v1/responses, or reasoning_effort 'none'")
	}
	var unanswered, used []string
	for i, sent := range request.Messages {
		if sent.Role == "tool" && len(unanswered) > 0 && unanswered[0] == sent.ToolCallID {
			unanswered = unanswered[1:]
		} else if sent.Role == "tool" || len(unanswered) > 0 {
			return fmt.Errorf("message %d: each call needs its result, straight after it", i)
		}
		for _, call := range sent.ToolCalls {
			if call.ID == "" || slices.Contains(used, call.ID) {
				return fmt.Errorf("message %d: each call needs an ID of its own", i)
			}
			unanswered, used = append(unanswered, call.ID), append(used, call.ID)
		}
		thisTurn := !slices.ContainsFunc(request.Messages[i:], func(later sentMessage) bool { return later.Role == "user" })
		if err := m.checkReasoning(sent, thisTurn); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
	}
	return nil
}

func (m *Model) checkReasoning(sent sentMessage, thisTurn bool) error {
	issued := m.Issued()
	if m.provider == DeepSeek && sent.Role == "assistant" && (thisTurn || len(sent.ToolCalls) > 0) && sent.ReasoningContent == nil {
		return errors.New("in thinking mode, reasoning_content has to be passed back")
	} else if m.provider != DeepSeek && sent.ReasoningContent != nil {
		return errors.New("it has an unknown field")
	}
	for _, detail := range sent.ReasoningDetails {
		if !slices.Contains(issued, detail.Text) || detail.Signature != "signed "+detail.Text {
			return errors.New("the signature of a thinking block is invalid")
		}
	}
	for i, call := range sent.ToolCalls {
		switch signature := call.ExtraContent.Google.Signature; {
		case signature == "" && m.provider == Gemini && thisTurn && i == 0:
			return errors.New("a function call has no thought_signature")
		case signature != "" && (m.provider != Gemini || signature != noSignature && !slices.Contains(issued, signature)):
			return errors.New("a thought signature is corrupt")
		}
	}
	return nil
}

// checkSchema refuses an enum without a type, as Kimi does.
func checkSchema(path string, schema any) error {
	keywords, _ := schema.(map[string]any)
	if _, enum := keywords["enum"]; enum && keywords["type"] == nil {
		return fmt.Errorf("not a valid schema: %s has no type", path)
	}
	properties, _ := keywords["properties"].(map[string]any)
	for name, property := range properties {
		if err := checkSchema(path+"."+name, property); err != nil {
			return err
		}
	}
	if keywords["items"] != nil {
		return checkSchema(path+".items", keywords["items"])
	}
	return nil
}
