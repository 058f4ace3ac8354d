package render

import (
	"bytes"
	"encoding/json"
)

// The types here are all of Block Kit that this package can express. Mentions of groups
// and channels, images and mrkdwn (but for a timeText) are absent, so no mistake elsewhere can produce one.

type block struct {
	Type     string     `json:"type"`
	BlockID  string     `json:"block_id,omitempty"`
	Text     *plainText `json:"text,omitempty"`
	Elements []element  `json:"elements,omitempty"`
	Label    *plainText `json:"label,omitempty"`
	Element  element    `json:"element,omitempty"`
	Hint     *plainText `json:"hint,omitempty"`
	Optional bool       `json:"optional,omitempty"`
}

// An element is whatever can be nested in a block.
type element interface{ isElement() }

func (plainText) isElement() {}
func (timeText) isElement()  {}
func (button) isElement()    {}
func (menu) isElement()      {}
func (container) isElement() {}
func (run) isElement()       {}

type plainText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

type button struct {
	Type     string     `json:"type"`
	ActionID string     `json:"action_id"`
	Text     *plainText `json:"text"`
	Value    string     `json:"value,omitempty"`
	URL      string     `json:"url,omitempty"`
	Style    string     `json:"style,omitempty"`
	Confirm  *confirm   `json:"confirm,omitempty"`
}

// A timeText is made only by withLocalTime.
type timeText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// A menu is Slack's overflow menu.
type menu struct {
	Type     string   `json:"type"`
	ActionID string   `json:"action_id"`
	Options  []option `json:"options"`
}

type option struct {
	Text  *plainText `json:"text"`
	Value string     `json:"value"`
	URL   string     `json:"url,omitempty"`
}

type modal struct {
	Type            string     `json:"type"`
	CallbackID      string     `json:"callback_id"`
	PrivateMetadata string     `json:"private_metadata,omitempty"`
	Title           *plainText `json:"title"`
	Submit          *plainText `json:"submit"`
	Close           *plainText `json:"close"`
	Blocks          []block    `json:"blocks"`
}

// A container is a section, quotation, list or preformatted area of rich text.
type container struct {
	Type     kind      `json:"type"`
	Elements []element `json:"elements"`
	Style    string    `json:"style,omitempty"`
	Indent   int       `json:"indent,omitempty"`
	Offset   int       `json:"offset,omitempty"`
	Border   int       `json:"border,omitempty"`
}

type kind string

const (
	section      kind = "rich_text_section"
	quotation    kind = "rich_text_quote"
	preformatted kind = "rich_text_preformatted"
	list         kind = "rich_text_list"
)

// A run is literal text in one style, or a link, a date or a mention.
type run struct {
	Type      string `json:"type"`
	Text      string `json:"text,omitempty"`
	Style     style  `json:"style,omitzero"`
	URL       string `json:"url,omitempty"`
	Timestamp int64  `json:"timestamp,omitempty"`
	Format    string `json:"format,omitempty"`
	Fallback  string `json:"fallback,omitempty"`
	UserID    string `json:"user_id,omitempty"`
}

type style struct {
	Bold   bool `json:"bold,omitempty"`
	Italic bool `json:"italic,omitempty"`
	Strike bool `json:"strike,omitempty"`
	Code   bool `json:"code,omitempty"`
}

func styled(text string, s style) run { return run{Type: "text", Text: text, Style: s} }
func plain(text string) run           { return styled(text, style{}) }
func bold(text string) run            { return styled(text, style{Bold: true}) }
func italic(text string) run          { return styled(text, style{Italic: true}) }
func code(text string) run            { return styled(text, style{Code: true}) }

func label(text string) *plainText { return &plainText{Type: "plain_text", Text: text} }

func contextBlock(text string) block {
	return block{Type: "context", Elements: []element{*label(text)}}
}

func encode[T []block | modal](value T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // these types hold only strings, integers and booleans
	}
	return bytes.TrimSpace(out.Bytes())
}
