package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// syntaxHints recognise the usual causes in a line that the parser gave up on.
var syntaxHints = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("^ *```"), "remove the ``` lines that came with the pasted text"},
	{regexp.MustCompile(`(:|-) +\{\{`), "a value that starts with {{ needs quotes around it"},
	{regexp.MustCompile(`(:|-) +[\[{].*[^"']\$\{|: +\[\$\{`), `inside [ ] or { }, write "${NAME}" in quotes`},
	{regexp.MustCompile(`(:|-) +[!*&@%` + "`]"), "a value that starts with punctuation needs quotes around it"},
	{regexp.MustCompile(`: +"[^"]*\\`), `inside double quotes a backslash is an escape; use single quotes`},
	{regexp.MustCompile(`: +[^\s\[{"'].*: `), "a value with a colon and a space in it needs quotes around it"},
	{regexp.MustCompile(`: +("[^"]*"|'[^']*') *[^\s#,}\]]`), "a value that starts with a quote must be quoted as a whole"},
}

var oddSpace = regexp.MustCompile(`^[ -]*(\w+:)?[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`)

// explainSyntax finds the line of a parser's error and what to do there. It never
// quotes the line, which may hold a secret.
func explainSyntax(text string, err error) (line int, message string) {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return 1, "the file cannot be parsed"
	}
	line, message = max(cause.Mark.Line, 1), cause.Message
	switch {
	case cause.Stage == yaml.ReaderStage:
		return max(slices.IndexFunc(strings.Split(text, "\n"), hasControl), 0) + 1, message + "; remove the invisible character"
	case strings.HasPrefix(message, "unknown anchor"):
		return line, "this alias has no anchor above it in this file; a value that starts with * needs quotes around it"
	case cause.ContextMark.Line > 0 && !strings.Contains(cause.ContextMsg, "block") && !strings.Contains(cause.ContextMsg, "plain"):
		line = cause.ContextMark.Line // where the unclosed quote or bracket was opened
	}
	lines := strings.Split(text, "\n")
	line = min(line, len(lines))
	// The parser takes such a space for a letter, and only stumbles further on.
	if i := slices.IndexFunc(lines[:line], oddSpace.MatchString); i >= 0 {
		return i + 1, "this line has a no-break space, as text copied from a web page does; replace it with an ordinary one"
	}
	for _, h := range syntaxHints {
		if h.line.MatchString(lines[line-1]) {
			return line, message + "; " + h.hint
		}
	}
	return line, message + "; check the indentation, quotes and brackets here and just above"
}

func hasControl(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}
