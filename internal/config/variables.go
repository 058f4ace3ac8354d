package config

import (
	"regexp"
	"strings"
)

// reference matches, in this order: a dollar sign before a template's {{, the
// escape $${, a variable with or without a default, and any other ${.
var reference = regexp.MustCompile(`\$+\{\{|\$\$\{|\$\{([A-Za-z_]\w*)(:-[^{}]*)?\}|\$\{`)

// expanded returns a scalar with its variables replaced. That happens after parsing
// and only once, so a variable's value is never read as YAML or as a reference.
func (n *node) expanded(secret bool) (text string, ok bool) {
	switch n.kind {
	case null:
		n.reject("there is no value; give one or remove the line")
	case sequence, mapping:
		n.reject("expected one value; if it starts with [ or {, or has a colon and a space in it, put it in quotes")
	}
	ok = n.kind == scalar
	text = reference.ReplaceAllStringFunc(n.written, func(match string) string {
		switch {
		case strings.HasSuffix(match, "{{"):
			return match
		case match == "$${":
			return "${"
		case match == "${":
			n.fail("write ${NAME} or ${NAME:-default} for a variable, and $${ for a literal ${")
			ok = false
			return ""
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		value, set := n.loader.opts.Getenv(name)
		if hasFallback && value == "" {
			return fallback
		}
		if !set {
			n.reportMissing(secret, "the environment variable "+name+" is not set")
			ok = false
		}
		return value
	})
	if !ok {
		return "", false
	}
	return text, true
}
