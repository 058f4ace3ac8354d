// Package backend holds what the back ends share. It fills placeholders so that a value cannot
// change the text around it, and removes credentials from what a back end sends back.
package backend

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// A Scope lists what a placeholder may name: arguments as NAME, and the facts that
// have been read by then as facts.NAME.
type Scope []string

// Check refuses a name that is not in scope. A fact may be followed by its fields.
func (s Scope) Check(name string) error {
	steps := strings.SplitN(name, ".", 3)
	if slices.Contains(s, strings.Join(steps[:min(len(steps), 2)], ".")) {
		return nil
	}
	if len(s) == 0 {
		return fmt.Errorf("%s is not defined, and there are no arguments or earlier facts here", name)
	}
	return fmt.Errorf("%s is not an argument or an earlier fact; choose from %s", name, strings.Join(s, ", "))
}

// A Text is the operator's text with {NAME} and {facts.NAME.FIELD} placeholders.
// Other braces are themselves, and {{NAME}} stands for a literal {NAME}.
type Text []Part

// A Part is the operator's Literal text, or else the Name of a value.
type Part struct {
	Literal, Name string
}

var placeholder = regexp.MustCompile(`\{\{[A-Za-z_][\w.]*\}\}|\{[A-Za-z_][\w.]*\}`)

// ParseText finds the placeholders in source.
func ParseText(source string, scope Scope) (Text, error) {
	var text Text
	literal := func(s string) {
		if s != "" {
			text = append(text, Part{Literal: s})
		}
	}
	done := 0
	for _, at := range placeholder.FindAllStringIndex(source, -1) {
		literal(source[done:at[0]])
		done = at[1]
		inner := source[at[0]+1 : at[1]-1]
		if inner[0] == '{' {
			literal(inner)
		} else if err := scope.Check(inner); err != nil {
			return nil, fmt.Errorf("%w; for literal braces write {{%s}}", err, inner)
		} else {
			text = append(text, Part{Name: inner})
		}
	}
	literal(source[done:])
	return text, nil
}

// Only returns the name if the text is one placeholder and nothing else.
func (t Text) Only() (name string, ok bool) {
	if len(t) != 1 {
		return "", false
	}
	return t[0].Name, t[0].Name != ""
}

// Expand fills in the placeholders, once: a value is never searched for more. Each
// goes through escape, if that is not nil, with the text that comes before it.
func (t Text) Expand(in approvals.Inputs, escape func(before, value string) (string, error)) (string, error) {
	var out strings.Builder
	for _, part := range t {
		text := part.Literal
		if part.Name != "" {
			value := in.Get(part.Name)
			if value == nil {
				return "", Missing(part.Name)
			}
			if text = Format(value); escape != nil {
				var err error
				if text, err = escape(out.String(), text); err != nil {
					return "", fmt.Errorf("%s: %w", part.Name, err)
				}
			}
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// Format gives a string as it is, and any other value of [approvals.Inputs] as JSON.
func Format(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(marshal(value))
}

func marshal(value any) json.RawMessage {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // inputs were parsed from JSON
	}
	return json.RawMessage(strings.TrimSuffix(out.String(), "\n"))
}
