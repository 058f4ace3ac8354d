package execaction

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
)

// A Segment is one item of the operator's command. Unless it is a Group it has one
// word, and always gives exactly one element, so no value can shift its neighbours.
type Segment struct {
	Words []backend.Text
	// Group leaves the words out together if one of their arguments was not given, and
	// repeats them for each item if a value is a list.
	Group bool
}

// A word is one element of the argv, before its values are filled in.
type word struct {
	backend.Text
	segment int
	// operand is whether it comes after a "--" that is sure to be there. A fixed word
	// in between may name another program, with options of its own, and so cancels that.
	operand bool
}

func wordsOf(command []Segment) (words []word) {
	operand := false
	for i, segment := range command {
		for _, text := range segment.Words {
			w := word{text, i, operand}
			if w.fixed() {
				operand = w.start() == "--" && !segment.Group
			}
			words = append(words, w)
		}
	}
	return words
}

func (w word) fixed() bool {
	return !slices.ContainsFunc(w.Text, func(p backend.Part) bool { return p.Name != "" })
}

// start is the operator's text before the first value.
func (w word) start() (text string) {
	for _, part := range w.Text {
		if part.Name != "" {
			break
		}
		text += part.Literal
	}
	return text
}

func expand(command []Segment, in approvals.Inputs) ([]string, error) {
	var argv []string
	words := wordsOf(command)
	for _, segment := range command {
		rounds, err := segment.rounds(in)
		if err != nil {
			return nil, err
		}
		for _, value := range rounds {
			for _, w := range words[:len(segment.Words)] {
				element, err := w.fill(value)
				if err != nil {
					return nil, err
				}
				argv = append(argv, element)
			}
		}
		words = words[len(segment.Words):]
	}
	return argv, nil
}

// A lookup gives a value as [approvals.Inputs.Get] does.
type lookup func(name string) any

// rounds returns the values for each time that the segment is to appear.
func (s Segment) rounds(in approvals.Inputs) ([]lookup, error) {
	if !s.Group {
		return []lookup{in.Get}, nil
	}
	var listName string
	items := []any{nil}
	for _, part := range slices.Concat(s.Words...) {
		if part.Name == "" || part.Name == listName {
			continue
		}
		if backend.Omitted(part.Name, in) {
			return nil, nil
		}
		if value, isList := in.Get(part.Name).([]any); isList {
			if listName != "" {
				return nil, fmt.Errorf("%s and %s are both lists, and a group can repeat for only one", listName, part.Name)
			}
			listName, items = part.Name, value
		}
	}
	var rounds []lookup
	for _, item := range items {
		rounds = append(rounds, func(name string) any {
			if name == listName {
				return item
			}
			return in.Get(name)
		})
	}
	return rounds, nil
}

func (w word) fill(value lookup) (string, error) {
	var element string
	for _, part := range w.Text {
		if part.Name == "" {
			element += part.Literal
			continue
		}
		if value(part.Name) == nil {
			return "", backend.Missing(part.Name)
		}
		text := backend.Format(value(part.Name))
		if err := checkValue(element, text); err != nil {
			return "", fmt.Errorf("%s %w", part.Name, err)
		}
		element += text
	}
	// This looks at the whole, since an empty value lays bare the text after it.
	if !w.fixed() && w.start() == "" && (startsWith(element, "@") || startsWith(element, "-+") && !w.operand) {
		return "", fmt.Errorf("%s would start an argument with %c, which the program could take for an option", w.Text[0].Name, element[0])
	}
	return element, nil
}

func checkValue(before, text string) error {
	switch {
	case strings.Contains(text, "\x00"):
		return errors.New("has a NUL character in it")
	case startsWith(text, "@") && (before == "" || strings.HasSuffix(before, "=")):
		return errors.New("starts with @, which the program could take for a file to read")
	}
	return nil
}

func startsWith(text, chars string) bool { return strings.IndexAny(text, chars) == 0 }
