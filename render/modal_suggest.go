package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/internal/typed"
)

// SuggestModal returns a view with an input for each argument of r, filled in with its value.
// actions are those in force. It is otherwise like [ReasonModal].
func SuggestModal(r approvals.Request, actions []*approvals.Action, privateMetadata string) json.RawMessage {
	inputs, left := typed.Inputs(typed.Fields(r, actions))
	var blocks []block
	for _, in := range inputs {
		blocks = append(blocks, argumentInput(in))
	}
	// Where an approval takes a reason, a suggestion without one would not count as that.
	blocks = append(blocks, reasonInput("Why?", !r.NeedsReason))
	return formModal(r, approvals.Suggest, privateMetadata, omitted("These do not fit in this form, so they keep their values", left), blocks...)
}

func argumentInput(in typed.Input) block {
	b := block{Type: "input", BlockID: in.ID, Label: label(spell.Line(in.Name)), Optional: in.Optional || in.Initial == ""}
	if menu, fits := choiceMenu(in); fits {
		b.Element = menu
		return b
	}
	isLong := length(in.Initial) > inlineSize/2 || strings.Contains(in.Initial, "\n") || in.Withheld != ""
	b.Element = textInput{Type: "plain_text_input", ActionID: "value", Multiline: isLong, MaxLength: typed.MaxInput, Initial: in.Initial}
	var hints []string
	switch in.Kind {
	case typed.Money:
		b.Label = label(fmt.Sprintf("%s, as an amount in %s", spell.Line(in.Name), in.Unit))
		hints = append(hints, "Write it as the card does: 150 means "+in.Unit.Example()+".")
	case typed.Integer:
		hints = append(hints, "A whole number.")
	case typed.Number:
		hints = append(hints, "A number.")
	case typed.JSON:
		hints = append(hints, "JSON.")
	}
	if in.Withheld != "" {
		hints = append(hints, in.Withheld, "Leave this empty to keep it. What you write here replaces all of it.")
	}
	if len(hints) > 0 {
		b.Hint = label(strings.Join(hints, " "))
	}
	return b
}

// choiceMenu fits only if it can show each choice exactly, and the present value is among them.
func choiceMenu(in typed.Input) (menu selectMenu, fits bool) {
	unfit := func(text string) bool { return text == "" || length(text) > optionSize || spell.Line(text) != text }
	if len(in.Choices) == 0 || len(in.Choices) > selectCount || slices.ContainsFunc(in.Choices, unfit) {
		return menu, false
	}
	menu = selectMenu{Type: "static_select", ActionID: "value"}
	for _, text := range in.Choices {
		option := choice{Text: label(text), Value: text}
		if menu.Options = append(menu.Options, option); text == in.Initial {
			menu.Initial = &option
		}
	}
	return menu, menu.Initial != nil || in.Text() == ""
}
