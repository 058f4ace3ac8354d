package openai

import (
	"encoding/json"
	"fmt"

	api "github.com/sashabaranov/go-openai"

	"github.com/countersign-dev/countersign/internal/agent/chat"
)

// pdfName is the server's own, since a provider goes by its ending and may show it to the model.
func pdfName(index int) string { return fmt.Sprintf("file-%d.pdf", index+1) }

// A messagePart is text or a file, for Chat Completions.
type messagePart struct {
	Type  string                  `json:"type"`
	Text  content                 `json:"text,omitempty"`
	Image api.ChatMessageImageURL `json:"image_url,omitzero"`
	File  pdfFile                 `json:"file,omitzero"`
}

type pdfFile struct {
	Name string `json:"filename,omitempty"`
	Data string `json:"file_data,omitempty"`
}

// attach adds files after all that the message has so far.
func (m *message) attach(files []chat.File) {
	for i, f := range files {
		part := messagePart{Type: "image_url", Image: api.ChatMessageImageURL{URL: f.DataURL()}}
		if f.IsPDF() {
			part = messagePart{Type: "file", File: pdfFile{pdfName(i), f.DataURL()}}
		}
		m.parts, m.Content = append(m.allParts(), part), ""
	}
}

func (m message) allParts() []messagePart {
	if m.Content == "" {
		return m.parts
	}
	return append(m.parts, messagePart{Type: "text", Text: m.Content})
}

// MarshalJSON gives the content as a list only if it has files, since not every server takes one.
func (m message) MarshalJSON() ([]byte, error) {
	if len(m.parts) == 0 {
		type plain message
		return json.Marshal(plain(m))
	}
	return json.Marshal(struct {
		Role    string        `json:"role"`
		Content []messagePart `json:"content"`
	}{m.Role, m.allParts()})
}

// An itemPart is text or a file, for the Responses API.
type itemPart struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	Image  string `json:"image_url,omitempty"`
	Detail string `json:"detail,omitempty"`
	pdfFile
}

func userItem(m chat.Message) item {
	if len(m.Files) == 0 {
		return textItem(api.ChatMessageRoleUser, m.Text)
	}
	var parts []itemPart
	for i, f := range m.Files {
		part := itemPart{Type: "input_image", Image: f.DataURL(), Detail: "auto"}
		if f.IsPDF() {
			part = itemPart{Type: "input_file", pdfFile: pdfFile{pdfName(i), f.DataURL()}}
		}
		parts = append(parts, part)
	}
	list, _ := json.Marshal(append(parts, itemPart{Type: "input_text", Text: m.Text})) // strings always can be
	return item{Type: messageItem, Role: api.ChatMessageRoleUser, Content: list}
}
