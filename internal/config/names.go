package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/internal/moreslices"
)

// maxName is the most characters of a name or a card's label.
const maxName = 100

// An identifier works unquoted in CEL, in a template, as an SQL placeholder and as
// the name of a model's tool.
var identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,63}$`)

var (
	celWords     = []string{"in", "null", "true", "false"}
	controlWords = []string{"approve", "deny", "cancel", "invite", "remove", "stop", "end", "status", "help"}
)

// checkIdentifier checks the key of an action, an argument or a fact.
func (n *node) checkIdentifier() {
	at := *n // a bad name says nothing about the value, so n is not marked as failed
	switch {
	case !identifier.MatchString(n.key):
		at.fail("start the name with a letter and use only letters, digits and _, at most 64 in all")
	case slices.Contains(celWords, n.key):
		at.fail("this name is a keyword in CEL; choose another")
	}
}

// checkPrintable refuses a name that could pass for another, or break a line.
func checkPrintable(name string) error {
	switch {
	case strings.ContainsFunc(name, func(r rune) bool { return !visible(r) }):
		return errors.New("the name has a control or invisible character in it; type it again")
	case utf8.RuneCountInString(name) > maxName:
		return errors.New("the name is too long; use at most 100 characters")
	}
	return nil
}

func (n *node) checkPrintableKey() {
	if err := checkPrintable(n.key); err != nil {
		n.fail("%v", err)
	}
	n.warnOfLookalikes(n.key)
}

// name reads one of the known names. It returns "" for any other.
func (n *node) name(what string, known []string) string {
	name := n.text()
	if name != "" && !slices.Contains(known, name) {
		n.fail("there is no %s %.60q; %s", what, n.written, suggest(name, known))
		return ""
	}
	return name
}

// names reads a list of known names, each once.
func (n *node) names(what string, known []string) (names []string) {
	for _, item := range n.items() {
		names = moreslices.AppendNew(names, item.name(what, known))
	}
	return names
}

func keysOf(entries []*node) []string {
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = entry.key
	}
	return keys
}
