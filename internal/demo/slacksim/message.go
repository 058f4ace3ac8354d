package slacksim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// Message is a snapshot of a message. Treat its slices as read-only.
type Message struct {
	Channel  string
	TS       string
	ThreadTS string // empty unless the message is a reply
	User     string
	Subtype  string
	Text     string
	Blocks   json.RawMessage
	Metadata Metadata

	BotID       string
	AppID       string
	Username    string
	Files       []File
	Attachments json.RawMessage
	Reactions   []string // names of the bot's reactions
	ReplyCount  int
	LatestReply string
	Updates     int    // how often it was edited
	VisibleTo   string // set on an ephemeral message: the one user who sees it

	// Pings lists whom any version of a message from the bot would notify: user
	// and group IDs, and "@here", "@channel" or "@everyone".
	Pings []string

	// Unfurls lists the URLs that Slack would have fetched for any version of a
	// message from the bot. An update cannot turn previews off, so every link in
	// one counts.
	Unfurls []string

	room     *room
	serial   uint64
	via      Via
	editedTS string
	blocks   []node
}

// Metadata is what an app attaches to a message for machines to read.
type Metadata struct {
	EventType string          `json:"event_type"`
	Payload   json.RawMessage `json:"event_payload,omitempty"`
}

// Field returns a top-level value of the payload: a string as it is, anything
// else as JSON, and "" if there is none.
func (m Metadata) Field(name string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(m.Payload, &fields) != nil {
		return ""
	}
	return unquote(fields[name])
}

func unquote(raw json.RawMessage) string {
	var value string
	if len(raw) == 0 || json.Unmarshal(raw, &value) == nil {
		return value
	}
	return string(raw)
}

// Root returns the ts that identifies the message's thread.
func (m Message) Root() string { return cmp.Or(m.ThreadTS, m.TS) }

// PlainText returns what a reader sees, in order: the text of the blocks, or
// Text if there are none. A mention reads <@U…>, or @name in the bot's rich text. Button labels are left to
// [Message.Buttons].
func (m Message) PlainText() string {
	if len(m.blocks) == 0 {
		return unescape(m.Text)
	}
	return plainText(m.blocks)
}

// Buttons returns the buttons' labels, in order.
func (m Message) Buttons() []string {
	var labels []string
	for _, b := range buttons(m.blocks) {
		labels = append(labels, b.Text.Text)
	}
	return labels
}

// Menu returns the labels of the options in menus, in order.
func (m Message) Menu() []string {
	var labels []string
	for _, o := range menuOptions(m.blocks) {
		labels = append(labels, o.Text.Text)
	}
	return labels
}

// BlockTypes returns the type of each top-level block, in order.
func (m Message) BlockTypes() []string {
	var types []string
	for _, b := range m.blocks {
		types = append(types, b.Type)
	}
	return types
}

// String describes the message on one line, for failure reports.
func (m Message) String() string {
	line := fmt.Sprintf("%s %s %q", m.TS, cmp.Or(m.User, m.BotID), m.PlainText())
	if m.Metadata.EventType != "" {
		line += " (" + m.Metadata.EventType + ")"
	}
	if labels := m.Buttons(); len(labels) > 0 {
		line += " [" + strings.Join(labels, "] [") + "]"
	}
	return line
}

var (
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace
)
