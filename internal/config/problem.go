package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Problem is a mistake in a file, with what to do about it.
type Problem struct {
	File    string
	Line    int
	Message string
}

func (p Problem) String() string { return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message) }

// Problems are in line order, the main file's before those of other files.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func (ps Problems) sorted(first string) Problems {
	rank := func(p Problem) string {
		if p.File == first {
			return ""
		}
		return p.File
	}
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Line, b.Line))
	})
	return slices.Compact(ps)
}

// A place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

// No message quotes a secret's value. This catches one pasted where none belongs.
var misplacedSecret = regexp.MustCompile(`\b(xox[a-z]|xapp|sk)-[\w.-]+|"[^"\s]*://[^"\s]*"`)

// problem keeps the message on one line and spells out what could not be seen.
func (p place) problem(format string, args ...any) Problem {
	var message strings.Builder
	for _, r := range misplacedSecret.ReplaceAllString(fmt.Sprintf(format, args...), redacted) {
		if visible(r) {
			message.WriteRune(r)
		} else {
			fmt.Fprintf(&message, "<%U>", r)
		}
	}
	return Problem{p.file, p.line, message.String()}
}

func (l *loader) fail(at place, format string, args ...any) {
	l.problems = append(l.problems, at.problem(format, args...))
}

func (l *loader) warn(at place, format string, args ...any) {
	l.cfg.Warnings = append(l.cfg.Warnings, at.problem(format, args...))
}

func visible(r rune) bool {
	const blankBraille = '\u2800'
	return unicode.IsPrint(r) && r != blankBraille && r != unicode.ReplacementChar &&
		!unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
