package console

import (
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/typed"
	"github.com/countersign-dev/countersign/store"
)

// valuePrefix and an argument's name name its field in the form to suggest a change.
const valuePrefix = "value."

// A valueField is an argument in that form.
type valueField struct {
	typed.Input
	// Filled is what the field holds, and Mistake is why that cannot be read.
	Filled, Mistake string
}

// Hint says how to write the value, where that is not plain.
func (f valueField) Hint() string {
	switch {
	case f.Withheld != "":
		return f.Withheld + " Leave this empty to keep it. What you write here replaces all of it."
	case len(f.Choices) > 0:
	case f.Kind == typed.Money:
		return "Write it as the card does: 150 means " + f.Unit.Example() + "."
	case f.Kind == typed.Integer:
		return "A whole number."
	case f.Kind == typed.Number:
		return "A number."
	case f.Kind == typed.JSON:
		return "JSON."
	}
	return ""
}

// Multiline reports whether the field needs more than one line.
func (f valueField) Multiline() bool {
	const longLine = 40
	return f.Withheld != "" || f.Kind == typed.JSON || len(f.Initial) > longLine || strings.Contains(f.Initial+f.Filled, "\n")
}

// suggestionForm returns r's form with what the visitor has put into it, and the changes that this makes.
func (v *visit) suggestionForm(r approvals.Request) (fields []valueField, arguments string) {
	inputs, _ := typed.Inputs(typed.Fields(r, v.cfg.Approvals.Actions())) // an argument that has no field stays as it is
	given, filled := v.typed().Fields, map[string]string{}
	for i := range inputs {
		in := &inputs[i]
		in.ID = valuePrefix + in.Name
		if filled[in.ID] = in.Initial; given.Has(in.ID) {
			filled[in.ID] = given.Get(in.ID)
		}
	}
	arguments, mistakes := typed.Changed(inputs, filled)
	for _, in := range inputs {
		fields = append(fields, valueField{in, filled[in.ID], mistakes[in.ID]})
	}
	return fields, arguments
}

// suggested returns the form's changes, or why they cannot be read. It reads nothing for
// someone who may not suggest, and leaves it to Decide to tell them so.
func (v *visit) suggested(tx *store.Tx) (arguments string, mistake approvals.Ruling) {
	may := approvals.Decision{Account: v.session.Account, Request: v.id(), Choice: approvals.Suggest, Draft: true}
	if v.cfg.Approvals.Check(tx, may).Refusal != "" {
		return "", mistake
	}
	r, _ := approvals.Get(tx, v.id())
	fields, arguments := v.suggestionForm(r)
	for _, f := range fields {
		if f.Mistake != "" {
			return "", approvals.Ruling{Refusal: approvals.BadValues, Message: "Nothing was suggested or denied. " + f.Mistake}
		}
	}
	return arguments, mistake
}
