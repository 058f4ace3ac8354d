package render

// The elements that take input in a modal.

func (textInput) isElement()  {}
func (checkboxes) isElement() {}
func (selectMenu) isElement() {}

// Slack's limits.
const (
	optionSize    = 75
	checkboxCount = 10
	selectCount   = 100
)

type textInput struct {
	Type      string `json:"type"`
	ActionID  string `json:"action_id"`
	Multiline bool   `json:"multiline"`
	MaxLength int    `json:"max_length"`
	Initial   string `json:"initial_value,omitempty"`
}

type checkboxes struct {
	Type     string   `json:"type"`
	ActionID string   `json:"action_id"`
	Options  []choice `json:"options"`
}

type selectMenu struct {
	Type     string   `json:"type"`
	ActionID string   `json:"action_id"`
	Options  []choice `json:"options"`
	Initial  *choice  `json:"initial_option,omitempty"`
}

// A choice is an option of an input.
type choice struct {
	Text        *plainText `json:"text"`
	Description *plainText `json:"description,omitempty"`
	Value       string     `json:"value"`
}
