package slacksim

import (
	"cmp"
	"encoding/json"
	"iter"
	"regexp"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// node is any Block Kit object: a block, an element or a text object. One type
// serves for all because they nest freely and share their field names.
type node struct {
	Type     string `json:"type"`
	BlockID  string `json:"block_id"`
	ActionID string `json:"action_id"`

	Text        text   `json:"text"`
	Title       text   `json:"title"`
	Body        text   `json:"body"`
	Label       text   `json:"label"`
	Hint        text   `json:"hint"`
	Placeholder text   `json:"placeholder"`
	Fields      []text `json:"fields"`

	Elements  []node   `json:"elements"`
	Element   *node    `json:"element"`
	Accessory *node    `json:"accessory"`
	Rows      [][]node `json:"rows"`
	Tasks     []node   `json:"tasks"`
	Children  []node   `json:"child_blocks"`
	Confirm   *confirm `json:"confirm"`
	Options   []option `json:"options"`

	Style    style           `json:"style"`
	Value    json.RawMessage `json:"value"` // a string, except in a table's number cell
	URL      string          `json:"url"`
	ImageURL string          `json:"image_url"`
	AltText  string          `json:"alt_text"`
	Border   int             `json:"border"`
	Indent   int             `json:"indent"`

	UserID    string `json:"user_id"`
	GroupID   string `json:"usergroup_id"`
	ChannelID string `json:"channel_id"`
	Range     string `json:"range"`
	Name      string `json:"name"`

	Optional      bool    `json:"optional"`
	InitialValue  string  `json:"initial_value"`
	InitialOption *option `json:"initial_option"`
	MinLength     int     `json:"min_length"`
	MaxLength     int     `json:"max_length"`

	// Set when the node is itself a text object, as in a context block.
	Emoji    *bool `json:"emoji"`
	Verbatim *bool `json:"verbatim"`

	// chosen is set on a menu that stands for one of its options.
	chosen *option
	// userName is set on a mention in a message from the bot.
	userName string
}

// option is one choice of a menu, or one checkbox.
type option struct {
	Text        text   `json:"text"`
	Description text   `json:"description,omitzero"`
	Value       string `json:"value"`
	URL         string `json:"url,omitempty"`
}

type confirm struct {
	Title   text `json:"title"`
	Text    text `json:"text"`
	Confirm text `json:"confirm"`
	Deny    text `json:"deny"`
}

// text is a text object or, with no Type, a bare string.
type text struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitempty"`
	Verbatim *bool  `json:"verbatim,omitempty"`
}

// UnmarshalJSONFrom accepts both forms.
func (t *text) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() == '"' {
		return jsonv2.UnmarshalDecode(in, &t.Text)
	}
	type object text
	return jsonv2.UnmarshalDecode(in, (*object)(t))
}

func (t text) present() bool { return t.Type != "" || t.Text != "" }

var dateMarkup = regexp.MustCompile(`<!date\^\d+\^[^|<>]+\|([^<>]*)>`)

func (t text) plain() string {
	if t.Type == "mrkdwn" {
		return unescape(dateMarkup.ReplaceAllString(t.Text, "$1"))
	}
	return t.Text
}

// style is a word on a button or a list, and a set of flags on rich text.
type style struct {
	word  string
	flags map[string]bool
}

// UnmarshalJSONFrom accepts both forms.
func (s *style) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() == '"' {
		return jsonv2.UnmarshalDecode(in, &s.word)
	}
	return jsonv2.UnmarshalDecode(in, &s.flags)
}

func parseBlocks(raw []byte) ([]node, error) {
	if len(raw) == 0 {
		return nil, nil
	}
	var blocks []node
	err := jsonv2.Unmarshal(raw, &blocks)
	return blocks, err
}

func (n *node) asText() text {
	return text{Type: n.Type, Text: n.Text.Text, Emoji: n.Emoji, Verbatim: n.Verbatim}
}

// texts returns the node's own text in reading order, absent parts included.
func (n *node) texts() []text {
	own := n.Text
	if n.Type == "plain_text" || n.Type == "mrkdwn" {
		own = n.asText()
	}
	return append([]text{n.Title, n.Label, own, n.Body, n.Hint}, n.Fields...)
}

// children yields the nodes directly inside n, in reading order.
func (n *node) children(yield func(*node) bool) {
	for _, group := range append([][]node{n.Elements, n.Tasks, n.Children}, n.Rows...) {
		for i := range group {
			if !yield(&group[i]) {
				return
			}
		}
	}
	for _, single := range []*node{n.Element, n.Accessory} {
		if single != nil && !yield(single) {
			return
		}
	}
}

// descend yields n and then everything inside it.
func (n *node) descend(yield func(*node) bool) bool {
	if !yield(n) {
		return false
	}
	for child := range n.children {
		if !child.descend(yield) {
			return false
		}
	}
	return true
}

// walk yields every node with the index of its top-level block.
func walk(blocks []node) iter.Seq2[int, *node] {
	return func(yield func(int, *node) bool) {
		for i := range blocks {
			if !blocks[i].descend(func(n *node) bool { return yield(i, n) }) {
				return
			}
		}
	}
}

// controls returns the nodes of one type with the IDs that an interaction would
// carry. Slack invents the IDs that the app left out.
func controls(blocks []node, kind string) []node {
	var found []node
	for i, n := range walk(blocks) {
		if n.Type == kind {
			control := *n
			control.BlockID = cmp.Or(blocks[i].BlockID, "auto"+strconv.Itoa(i))
			control.ActionID = cmp.Or(n.ActionID, "auto"+strconv.Itoa(len(found)))
			control.Label, control.Optional = blocks[i].Label, blocks[i].Optional
			found = append(found, control)
		}
	}
	return found
}

func buttons(blocks []node) []node { return controls(blocks, "button") }

// menuOptions returns each overflow menu once for each of its options, under that one's label.
func menuOptions(blocks []node) (found []node) {
	for _, menu := range controls(blocks, "overflow") {
		for _, o := range menu.Options {
			menu.Text, menu.chosen = o.Text, &o
			found = append(found, menu)
		}
	}
	return found
}

// pressable returns the buttons, and then the options of menus.
func pressable(blocks []node) []node { return append(buttons(blocks), menuOptions(blocks)...) }

func plainText(blocks []node) string {
	var lines []string
	for i := range blocks {
		lines = blocks[i].appendLines(lines)
	}
	return strings.Join(lines, "\n")
}

func (n *node) appendLines(lines []string) []string {
	switch n.Type {
	case "button":
		return lines
	case "context":
		var pieces []string
		for child := range n.children {
			pieces = child.appendLines(pieces)
		}
		return append(lines, strings.Join(pieces, " "))
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		var line strings.Builder
		for span := range n.children {
			line.WriteString(span.inlineText())
		}
		return append(lines, line.String())
	}
	for _, t := range n.texts() {
		if t.Text != "" {
			lines = append(lines, t.plain())
		}
	}
	if n.Type == "checkboxes" {
		for _, o := range n.Options {
			lines = append(lines, strings.TrimSpace(o.Text.plain()+" "+o.Description.plain()))
		}
	}
	for child := range n.children {
		lines = child.appendLines(lines)
	}
	return lines
}

func (n *node) inlineText() string {
	switch n.Type {
	case "user":
		if n.userName != "" {
			return "@" + n.userName
		}
		return "<@" + n.UserID + ">"
	case "usergroup":
		return "<!subteam^" + n.GroupID + ">"
	case "channel":
		return "<#" + n.ChannelID + ">"
	case "broadcast":
		return "<!" + n.Range + ">"
	case "emoji":
		return ":" + n.Name + ":"
	}
	return cmp.Or(n.Text.Text, n.URL)
}
