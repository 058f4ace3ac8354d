package commands

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A typedPlan is a plan's text in its parts. Lines count from 1.
type typedPlan struct {
	commands  []typedCommand
	notBefore typedValue
}

type typedCommand struct {
	line    int
	follows bool // the command before it, in the same item
	action  string
	values  []string // each as it was typed: name=value
}

type typedValue struct {
	line int
	text string
}

var listMark = regexp.MustCompile(`^([•*-]|\d+[.)])$`)

// splitPlan ends a command at a new line, a semicolon or "then", outside quotes.
func splitPlan(text string) (p typedPlan, err error) {
	var inCommand bool
	var then int // the line of a "then" that has no command yet
	for line := 1; text != ""; {
		if r, size := utf8.DecodeRuneInString(text); endsValueInPlan(r) {
			if r == '\n' {
				line++
			}
			text, inCommand = text[size:], inCommand && r != '\n' && r != ';'
			continue
		}
		part, value, err := firstPart(text)
		name, _, isValue := strings.Cut(part, "=")
		switch {
		case err != nil:
		case strings.EqualFold(part, "then") && (len(p.commands) == 0 || then > 0):
			err = errors.New(`"then" needs a command before it`)
		case strings.EqualFold(part, "then"):
			then, inCommand = line, false
		case inCommand:
			last := &p.commands[len(p.commands)-1]
			last.values = append(last.values, part)
		case isValue && name != "not_before":
			err = fmt.Errorf("%.40q has no action before it; keep each command on one line", part)
		case isValue && p.notBefore.line > 0:
			err = errors.New("not_before is given twice")
		case isValue:
			p.notBefore = typedValue{line, value}
		case !listMark.MatchString(part):
			p.commands = append(p.commands, typedCommand{line: line, follows: then > 0, action: part})
			then, inCommand = 0, true
		}
		if err != nil {
			return p, mistakeAt(line, err)
		}
		text, line = text[len(part):], line+strings.Count(part, "\n")
	}
	if then > 0 {
		return p, mistakeAt(then, errors.New(`"then" needs a command after it`))
	} else if len(p.commands) == 0 {
		return p, mistakeAt(1, errors.New("it has no commands"))
	}
	return p, nil
}

func endsValueInPlan(r rune) bool { return unicode.IsSpace(r) || r == ';' }

// firstPart returns the word or the name=value that text starts with.
func firstPart(text string) (part, value string, err error) {
	end := strings.IndexFunc(text, func(r rune) bool { return endsValueInPlan(r) || r == '=' })
	if end < 0 {
		return text, "", nil
	} else if text[end] != '=' {
		return text[:end], "", nil
	}
	value, rest, err := cutValue(text[end+1:], endsValueInPlan)
	if err != nil {
		return "", "", fmt.Errorf("the value of %.40s %w", text[:end], err)
	}
	return text[:len(text)-len(rest)], value, nil
}

func mistakeAt(line int, err error) error {
	return fmt.Errorf("Line %d: %w", line, err) //nolint:staticcheck // it starts a sentence
}
