package openai

import (
	"cmp"
	"encoding/json"
)

// reasoning is what servers add to a reply and want back with it. Each goes back under
// the name that it came with, even if it is empty.
type reasoning struct {
	ReasoningContent *string           `json:"reasoning_content,omitempty"` // DeepSeek, Kimi
	Reasoning        *string           `json:"reasoning,omitempty"`         // Ollama, vLLM, OpenRouter
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"` // OpenRouter
	ExtraContent     json.RawMessage   `json:"extra_content,omitempty"`     // Gemini
}

type reasoningDetail struct {
	Type      string  `json:"type"`
	Index     *int    `json:"index,omitempty"`
	ID        string  `json:"id,omitempty"`
	Format    string  `json:"format,omitempty"`
	Text      *string `json:"text,omitempty"`
	Summary   *string `json:"summary,omitempty"`
	Data      string  `json:"data,omitempty"`
	Signature string  `json:"signature,omitempty"`
}

func (r *reasoning) empty() bool {
	return r.ReasoningContent == nil && r.Reasoning == nil && r.ReasoningDetails == nil && r.ExtraContent == nil
}

// size counts the bytes that add keeps of r.
func (r *reasoning) size() int {
	size := length(r.ReasoningContent) + length(r.Reasoning)
	for _, d := range r.ReasoningDetails {
		size += length(d.Text) + length(d.Summary) + len(d.Data) + len(d.Signature)
	}
	return size
}

func length(text *string) int {
	if text == nil {
		return 0
	}
	return len(*text)
}

// add takes the next piece of a stream.
func (r *reasoning) add(piece reasoning) {
	r.ReasoningContent, r.Reasoning = join(r.ReasoningContent, piece.ReasoningContent), join(r.Reasoning, piece.Reasoning)
	if given(piece.ExtraContent) {
		r.ExtraContent = piece.ExtraContent
	}
	for _, detail := range piece.ReasoningDetails {
		// A signature covers a whole text, so its pieces have to be joined again.
		if n := len(r.ReasoningDetails); n > 0 && r.ReasoningDetails[n-1].continuedBy(detail) {
			last := &r.ReasoningDetails[n-1]
			last.Text, last.Summary = join(last.Text, detail.Text), join(last.Summary, detail.Summary)
			last.ID, last.Format, last.Signature = cmp.Or(last.ID, detail.ID), cmp.Or(last.Format, detail.Format), detail.Signature
		} else {
			r.ReasoningDetails = append(r.ReasoningDetails, detail)
		}
	}
}

func (d reasoningDetail) continuedBy(next reasoningDetail) bool {
	sameIndex := d.Index == nil || next.Index == nil || *d.Index == *next.Index
	return d.Type == next.Type && sameIndex && d.Data == "" && next.Data == "" && d.Signature == ""
}

func join(a, b *string) *string {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}

// noSignature is the value that Google documents for a call that Gemini did not make.
const noSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// fill gives a reply of the model's whatever the server insists on and the reply lacks.
func (q quirks) fill(m *message) {
	if q.needsReasoning && (m.ReasoningContent == nil || *m.ReasoningContent == "") {
		m.ReasoningContent = new(" ") // some servers take an empty one for none
	}
	if q.needsSignature && len(m.ToolCalls) > 0 && m.ToolCalls[0].ExtraContent == nil {
		m.ToolCalls[0].ExtraContent = json.RawMessage(noSignature)
	}
}
