package typed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/countersign-dev/countersign/internal/spell"
)

const (
	// MaxInput is the most that one input of a form holds, in characters.
	MaxInput = 3000
	// These keep a form within Slack's 100 blocks and 250 kB, however its text is escaped.
	maxInputs  = 90
	maxPrefill = 30_000
)

// An Input is a field in a form.
type Input struct {
	Field
	// ID tells it from the form's other inputs.
	ID string
	// Initial is what it holds at first. If that is nothing, leaving it empty changes nothing.
	Initial string
	// Withheld says why Initial is not the field's value, if it has one.
	Withheld string
}

// Inputs returns the form for fields, and the names of those that it has no room for.
func Inputs(fields []Field) (inputs []Input, left []string) {
	room := maxPrefill
	for i, f := range fields {
		if i >= maxInputs {
			left = append(left, f.Name)
			continue
		}
		in, text := Input{Field: f, ID: "argument:" + f.Name}, f.Text()
		switch size := len(utf16.Encode([]rune(text))); {
		case size > min(MaxInput, room):
			in.Withheld = "Its value is too long for this form."
		case spell.Prose(text) != text:
			in.Withheld = "Its value has hidden characters, which only the card can show."
		default:
			in.Initial, room = text, room-size
		}
		inputs = append(inputs, in)
	}
	return inputs, left
}

// Changed returns the [approvals.Decision.Arguments] of a submitted form: only what differs from
// how it began. filled and problems go by the ID of an input.
func Changed(inputs []Input, filled map[string]string) (arguments string, problems map[string]string) {
	changed, problems := changes{}, map[string]string{}
	for _, in := range inputs {
		text, present := filled[in.ID]
		// A client may trim a value or change its line ends, which is no edit.
		if text = tidy(text); !present || text == tidy(in.Initial) {
			continue
		}
		if value, err := in.read(text); err != nil {
			problems[in.ID] = fmt.Sprintf("That does not fit %s: %v.", in.Name, err)
		} else if !bytes.Equal(value, in.value) {
			changed[in.Name] = value
		}
	}
	return changed.String(), problems
}

func tidy(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

func (in Input) read(text string) (json.RawMessage, error) {
	if text == "" && (in.Optional || in.Kind != Text) { // a required text can only become empty
		return in.remove()
	}
	value, err := in.parse(text)
	// The form names its unit, so 150 is $150.00. But a suggestion is also an approval, and
	// someone who thinks in cents must not approve a hundred times what they meant.
	if err == nil && in.Kind == Money && isLarger(value, in.value) {
		err = in.Unit.doubt(text)
	}
	return value, err
}
