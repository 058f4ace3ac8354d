package bot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/session"
)

const maxFiles = 10 // of one message

// A node is a block or an element of any type, seen only for its text.
type node struct {
	Type     string          `json:"type"`
	BlockID  string          `json:"block_id"`
	Text     json.RawMessage `json:"text"` // a string or another node
	Value    json.RawMessage `json:"value"`
	URL      string          `json:"url"`
	UserID   string          `json:"user_id"`
	Elements []node          `json:"elements"`
	Fields   []node          `json:"fields"`
	Rows     [][]node        `json:"rows"`
}

func (n node) text() string {
	own := decodeLenient[string](n.Text)
	switch n.Type {
	case "mrkdwn":
		return entities.Replace(own)
	case "raw_number":
		return cmp.Or(own, string(n.Value))
	case "link":
		return strings.TrimSpace(own + " " + n.URL)
	case "user":
		return "@" + n.UserID
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		return strings.Join(texts(n.Elements), "")
	}
	if own == "" && len(n.Text) > 0 {
		own = decodeLenient[node](n.Text).text()
	}
	parts := slices.Concat([]string{own}, texts(n.Fields), texts(n.Elements))
	for _, row := range n.Rows {
		parts = append(parts, strings.Join(texts(row), " | "))
	}
	return lines(parts...)
}

func texts(nodes []node) []string {
	var all []string
	for _, n := range nodes {
		all = append(all, n.text())
	}
	return all
}

type attachment struct {
	Fallback  string `json:"fallback"`
	Pretext   string `json:"pretext"`
	Title     string `json:"title"`
	TitleLink string `json:"title_link"`
	Text      string `json:"text"`
	Fields    []struct {
		Title string `json:"title"`
		Value string `json:"value"`
	} `json:"fields"`
	Blocks []node `json:"blocks"`
}

func (a attachment) text() string {
	parts := []string{a.Pretext, a.Title, a.TitleLink, a.Text}
	for _, f := range a.Fields {
		parts = append(parts, f.Title+": "+f.Value)
	}
	return cmp.Or(lines(entities.Replace(lines(parts...)), lines(texts(a.Blocks)...)), a.Fallback)
}

// attached returns the text of attachments and pasted tables.
func (m message) attached() []string {
	var all []string
	for _, a := range decodeLenient[[]attachment](m.Attachments) {
		all = append(all, a.text())
	}
	for _, block := range decodeLenient[[]node](m.Blocks) {
		// A person's rich text is the message's text again. An app's need not be.
		if block.Type != "rich_text" || m.BotID != "" && block.text() != m.Text {
			all = append(all, block.text())
		}
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}

func (m message) quotes() (quotes []session.Quote) {
	for _, text := range m.attached() {
		quotes = append(quotes, session.Quote{Source: "an attachment or a pasted table", Text: text})
	}
	if more := m.moreFiles(); more != "" {
		quotes = append(quotes, session.Quote{Source: more})
	}
	return quotes
}

// moreFiles tells the agent of those that files leaves out.
func (m message) moreFiles() string {
	if n := len(decodeLenient[[]json.RawMessage](m.Files)); n > maxFiles {
		return fmt.Sprintf("a message's %d files, of which all but the first %d were left out", n, maxFiles)
	}
	return ""
}

func (m message) files() []session.File {
	type file struct {
		Name     string `json:"name"`
		Mimetype string `json:"mimetype"`
		URL      string `json:"url_private"`
		External bool   `json:"is_external"`
	}
	var files []session.File
	for _, f := range decodeLenient[[]file](m.Files) {
		if f.External { // its address is its sender's choice
			f.URL = ""
		}
		files = append(files, session.File{Name: f.Name, Type: f.Mimetype, Locator: f.URL})
	}
	return files[:min(len(files), maxFiles)]
}
