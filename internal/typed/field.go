// Package typed parses what people type into a decision. That is the values of a suggestion,
// in a form or after an ID, and the items to leave out. It checks only the syntax. Package
// approvals checks whether a value fits its action, and who may send it.
package typed

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// A Kind says how a field's text becomes JSON.
type Kind string

// The kinds. The first four are named as in JSON Schema.
const (
	Text    Kind = "string"
	Integer Kind = "integer"
	Number  Kind = "number"
	Boolean Kind = "boolean"
	Money   Kind = "money" // an integer that the card shows as an amount
	JSON    Kind = "json"
)

// A Field is one argument of a request.
type Field struct {
	Name     string
	Kind     Kind
	Optional bool
	// Choices are all the values that it can have, as they are typed, if its schema lists them.
	Choices []string
	// Unit is set for [Money].
	Unit Unit

	value json.RawMessage // nil if the request has none
	// isCurrency is set if it names the currency of an amount, which is typed in the card's unit.
	isCurrency bool
}

// Fields returns the arguments that r has, in the order of its card, and then those that it could have.
func Fields(r approvals.Request, actions []*approvals.Action) []Field {
	var values map[string]json.RawMessage
	var schema struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	_ = json.Unmarshal(r.Arguments, &values) // they were checked at the proposal
	if i := slices.IndexFunc(actions, func(a *approvals.Action) bool { return a.Name() == r.Action }); i >= 0 {
		_ = json.Unmarshal(actions[i].Schema(), &schema) // the server wrote it
	}
	var fields []Field
	add := func(name string, shown []approvals.Span) {
		f := Field{Name: name, Optional: !slices.Contains(schema.Required, name), value: values[name]}
		if len(shown) == 1 && shown[0].Money != "" {
			f.Kind, f.Unit = Money, unitOf(shown[0].Money)
		} else {
			f.Kind, f.Choices = kindOf(schema.Properties[name], f.value)
		}
		fields = append(fields, f)
		delete(schema.Properties, name)
	}
	for _, argument := range r.Card.Arguments {
		add(argument.Label, argument.Spans)
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		add(name, nil)
	}
	for i, f := range fields {
		fields[i].isCurrency = slices.ContainsFunc(fields, func(amount Field) bool { return amount.Unit.isNamed(f.Text()) })
	}
	return fields
}

// kindOf goes by the schema, or by the present value where that allows several types.
func kindOf(schema, value json.RawMessage) (kind Kind, choices []string) {
	var s struct {
		Type Kind
		Enum []json.RawMessage
	}
	_ = json.Unmarshal(schema, &s) // a list of types leaves Type empty
	switch kind = s.Type; {
	case kind == Boolean:
		return kind, []string{"true", "false"}
	case len(s.Enum) > 0 && !slices.ContainsFunc(s.Enum, func(v json.RawMessage) bool { return v[0] != '"' }):
		kind = Text
	case kind == "" && len(s.Enum) == 0 && bytes.HasPrefix(value, []byte(`"`)):
		kind = Text
	case kind != Text && kind != Integer && kind != Number:
		kind = JSON
	}
	for _, choice := range s.Enum {
		choices = append(choices, Field{Kind: kind, value: choice}.Text())
	}
	return kind, choices
}

// Text is the field's present value as a person would type it, or "" if it has none.
func (f Field) Text() (text string) {
	switch {
	case f.Kind == Money:
		return f.Unit.amount(string(f.value))
	case f.Kind == Text && json.Unmarshal(f.value, &text) == nil:
		return text
	}
	return string(f.value)
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// An amount is typed in the card's currency, so 150.00 in dollars would run as 15,000 yen.
var errCurrency = errors.New("a suggestion cannot change the currency of an amount; deny the request and say what should change")

// remove returns the value that takes f out. Without its currency, an amount would be in a default one.
func (f Field) remove() (json.RawMessage, error) {
	if f.isCurrency {
		return nil, errCurrency
	}
	return json.RawMessage("null"), nil
}

// parse words its errors for the person who typed text.
func (f Field) parse(text string) (json.RawMessage, error) {
	trimmed := strings.TrimSpace(text)
	if f.isCurrency && trimmed != f.Text() {
		return nil, errCurrency
	}
	switch f.Kind {
	case Text:
		return json.Marshal(text)
	case Money:
		return f.Unit.parse(trimmed)
	case Integer:
		n, err := strconv.ParseInt(trimmed, 10, 64)
		if err != nil {
			return nil, errors.New("it must be a whole number, in digits alone")
		}
		return json.Marshal(n)
	case Number:
		if !jsonNumber.MatchString(trimmed) {
			return nil, errors.New("it must be a number, such as 12 or 0.5")
		}
	case Boolean:
		if trimmed = strings.ToLower(trimmed); trimmed != "true" && trimmed != "false" {
			return nil, errors.New("it must be true or false")
		}
	default:
		if !json.Valid([]byte(trimmed)) {
			return nil, errors.New(`it must be JSON, with straight quotes, such as ["a", 2]`)
		}
	}
	return json.RawMessage(trimmed), nil
}

// changes are the values to send, by name. null takes one out.
type changes map[string]json.RawMessage

func (c changes) String() string {
	data, _ := json.Marshal(c) // each value has been checked
	return string(data)
}
