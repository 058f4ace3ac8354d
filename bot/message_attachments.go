package bot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/session"
)

const attachmentSource = "an attachment or a pasted table"

// A node is a block or an element of any type, seen only for its text.
type node struct {
	Type  string          `json:"type"`
	Text  json.RawMessage `json:"text"`  // a string or another node
	Title json.RawMessage `json:"title"` // the same
	Body  json.RawMessage `json:"body"`  // the same
	Value json.RawMessage `json:"value"`

	URL       string `json:"url"`
	UserID    string `json:"user_id"`
	ChannelID string `json:"channel_id"`
	GroupID   string `json:"usergroup_id"`
	Name      string `json:"name"`     // of an emoji
	Range     string `json:"range"`    // here, channel or everyone
	Fallback  string `json:"fallback"` // of a date
	AltText   string `json:"alt_text"`

	Elements []node   `json:"elements"`
	Fields   []node   `json:"fields"`
	Children []node   `json:"child_blocks"`
	Rows     [][]node `json:"rows"`
}

func (n node) text() string {
	own := textOf(n.Text)
	switch n.Type {
	case "mrkdwn":
		return entities.Replace(own)
	case "raw_number":
		return cmp.Or(own, string(n.Value))
	case "link":
		return linkText(n.URL, own)
	case "user", "usergroup", "broadcast":
		return "@" + cmp.Or(n.UserID, n.GroupID, n.Range)
	case "channel":
		return "#" + n.ChannelID
	case "emoji":
		return ":" + n.Name + ":"
	case "image":
		return notShown("an image", n.AltText)
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		return strings.Join(texts(n.Elements), "")
	case "", "divider", "text":
		return own
	}
	parts := slices.Concat([]string{textOf(n.Title), own, textOf(n.Body), n.Fallback}, texts(n.Fields), texts(n.Elements), texts(n.Children))
	for _, row := range n.Rows {
		parts = append(parts, strings.Join(texts(row), " | "))
	}
	if text := lines(parts...); text != "" || len(n.Text) > 0 || n.Elements != nil {
		return text
	}
	return cmp.Or(n.URL, notShown("a part of the kind "+n.Type, ""))
}

// textOf reads a field that is a string or a node.
func textOf(field json.RawMessage) string {
	if bytes.HasPrefix(field, []byte("{")) {
		return decodeLenient[node](field).text()
	}
	return decodeLenient[string](field)
}

// notShown stands in for what cannot be given as text.
func notShown(what, caption string) string {
	return "[" + strings.TrimSuffix("not shown: "+what+", "+caption, ", ") + "]"
}

func texts(nodes []node) []string {
	var all []string
	for _, n := range nodes {
		all = append(all, n.text())
	}
	return all
}

// An attachment is an app's, a link's preview, or a message that was shared or forwarded.
type attachment struct {
	Fallback  string `json:"fallback"`
	Pretext   string `json:"pretext"`
	Author    string `json:"author_name"`
	Title     string `json:"title"`
	TitleLink string `json:"title_link"`
	Text      string `json:"text"`
	Fields    []struct {
		Title string `json:"title"`
		Value string `json:"value"`
	} `json:"fields"`
	Footer   string `json:"footer"`
	ImageURL string `json:"image_url"`
	Blocks   []node `json:"blocks"`

	// The rest describe a shared message.
	Shared      bool         `json:"is_share"`
	Linked      bool         `json:"is_msg_unfurl"`
	FromURL     string       `json:"from_url"`
	Files       []file       `json:"files"`
	Attachments []attachment `json:"attachments"`
	Originals   []struct {
		Message struct {
			Blocks []node `json:"blocks"`
		} `json:"message"`
	} `json:"message_blocks"`
}

func (a attachment) text() string {
	parts := []string{a.Pretext, a.Title, a.TitleLink, a.Text}
	for _, f := range a.Fields {
		parts = append(parts, f.Title+": "+f.Value)
	}
	parts = append([]string{entities.Replace(lines(parts...))}, texts(a.Blocks)...)
	for _, original := range a.Originals {
		// Slack may have cut Text short, and an app's says less than its blocks.
		if whole := lines(texts(original.Message.Blocks)...); whole != parts[0] {
			parts = append(parts, whole)
		}
	}
	for _, inner := range a.Attachments {
		parts = append(parts, inner.text())
	}
	if a.ImageURL != "" {
		parts = append(parts, notShown("an image", a.ImageURL))
	}
	return cmp.Or(lines(parts...), a.Fallback)
}

func (a attachment) quote() session.Quote {
	q, text := session.Quote{Source: attachmentSource}, a.text()
	if a.Shared || a.Linked {
		q.Source = "a shared message, without its thread"
	}
	if text == "" && len(a.Files) == 0 {
		q.Source += ", whose content Slack did not give"
	}
	if a.Author != "" {
		text = lines("From: "+a.Author, text)
	}
	if a.FromURL != a.TitleLink {
		text = lines(text, a.FromURL)
	}
	q.Text = lines(text, entities.Replace(a.Footer))
	return q
}

// attached returns all that m holds besides its text and its files.
func (m message) attached() (quotes []session.Quote) {
	for _, a := range decodeLenient[[]attachment](m.Attachments) {
		quotes = append(quotes, a.quote())
	}
	for _, block := range decodeLenient[[]node](m.Blocks) {
		// A person's rich text is the message's text again. An app's need not be.
		if block.Type == "rich_text" && m.BotID == "" && m.Text != "" {
			continue
		}
		if text := block.text(); text != "" && (block.Type != "rich_text" || text != m.Text) {
			quotes = append(quotes, session.Quote{Source: attachmentSource, Text: text})
		}
	}
	return quotes
}

func (m message) quotes() []session.Quote {
	quotes := m.attached()
	if more := m.moreFiles(); more != "" {
		quotes = append(quotes, session.Quote{Source: more})
	}
	return quotes
}
