package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type kind int

const (
	absent   kind = iota // the key is not there
	rejected             // it is there, and has been reported
	null
	scalar
	sequence
	mapping
)

// A node is a value that knows where it was written. Reading one that is absent
// or wrong gives a zero value, so a section's reader needs no error handling.
type node struct {
	place
	loader   *loader
	parent   *node
	key      string // empty for an item of a list
	kind     kind
	written  string // a scalar, before variables are expanded
	plain    bool   // written without quotes
	children []*node

	failed   bool // a problem has been reported here or below
	replaced bool // the caller will supply this section
}

func (n *node) add(key string, line int) *node {
	child := &node{place: place{n.file, line}, loader: n.loader, parent: n, key: key}
	n.children = append(n.children, child)
	return child
}

func (n *node) get(key string) *node {
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key }); i >= 0 {
		return n.children[i]
	}
	return &node{place: n.place, loader: n.loader, parent: n, key: key}
}

func (n *node) given() bool { return n.kind != absent }

func (n *node) has(key string) bool { return n.get(key).given() }

func (n *node) isReplaced() bool { return n != nil && (n.replaced || n.parent.isReplaced()) }

// need is get for a key that must be there.
func (n *node) need(key, advice string) *node {
	if !n.has(key) && n.kind != rejected {
		n.fail("%s is missing; %s", key, advice)
	}
	return n.get(key)
}

// oneOf requires exactly one of two keys.
func (n *node) oneOf(a, b string) {
	switch {
	case n.has(a) && n.has(b):
		n.failAt(max(n.get(a).line, n.get(b).line), "%s and %s are both given; keep one", a, b)
	case !n.has(a) && !n.has(b) && n.kind != rejected:
		n.fail("give either %s or %s", a, b)
	}
}

// entries reads a mapping whose keys the operator chooses, in file order.
func (n *node) entries() []*node {
	if n.kind == scalar || n.kind == sequence {
		n.reject("expected `name: value` entries, indented below it or in { }")
	}
	return n.children
}

// object reads a mapping with these keys and no others, and reports whether it is
// one. An absent or empty value counts as one with no keys.
func (n *node) object(keys ...string) bool {
	if n.kind == scalar || n.kind == sequence {
		n.reject("expected `key: value` entries with the keys %s", strings.Join(keys, ", "))
	}
	for _, child := range n.children {
		if slices.Contains(keys, child.key) {
			continue
		}
		meant := closest(child.key, keys)
		switch {
		case strings.Contains(child.key, ":"):
			n.failAt(child.line, "unknown key %s; put a space after the colon", quoteKey(child.key))
		case meant == "":
			n.failAt(child.line, "unknown key %s; the keys here are %s", quoteKey(child.key), strings.Join(keys, ", "))
		default:
			n.failAt(child.line, "unknown key %s; did you mean %q?", quoteKey(child.key), meant)
			if !n.has(meant) {
				child.key = meant // check its value too, and do not call the key missing
			}
		}
	}
	return n.kind != rejected
}

// quoteKey leaves out what follows a colon or =, which is a value that may be secret.
func quoteKey(key string) string {
	if i := strings.IndexAny(key, ":="); i >= 0 {
		key = key[:i+1] + "…"
	}
	return fmt.Sprintf("%.60q", key)
}

// items reads a list. One value stands for a list of one, and none for an empty list.
func (n *node) items() []*node {
	switch n.kind {
	case scalar:
		return []*node{n}
	case mapping:
		n.reject("expected a list, as [a, b] or as lines that start with a dash; quote a value that has a colon and a space in it")
	}
	return n.children
}

// find follows keys and list indexes as far as they lead.
func (n *node) find(path []string) *node {
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil && n.kind == sequence && i < len(n.children) {
			n = n.children[i]
		} else if n.kind != rejected {
			n = n.get(step)
		}
	}
	return n
}

// label is the keys that lead to n, ready to start a message.
func (n *node) label() string {
	var keys []string
	for ; n != nil; n = n.parent {
		if n.key != "" {
			keys = append(keys, fmt.Sprintf("%.64s", n.key))
		}
	}
	if len(keys) == 0 {
		return ""
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".") + ": "
}

// keyPath names n's place in the file, as in actions.refund.run.sql.
func (n *node) keyPath() string { return strings.TrimSuffix(n.label(), ": ") }

func (n *node) warn(format string, args ...any) {
	n.loader.warn(n.place, "%s%s", n.label(), fmt.Sprintf(format, args...))
}

func (n *node) fail(format string, args ...any) { n.failAt(n.line, format, args...) }

func (n *node) failAt(line int, format string, args ...any) {
	n.loader.fail(place{n.file, line}, "%s%s", n.label(), fmt.Sprintf(format, args...))
	for ; n != nil; n = n.parent {
		n.failed = true
	}
}

// reject fails a value that has the wrong shape, and keeps readers out of it.
func (n *node) reject(format string, args ...any) {
	n.fail(format, args...)
	n.kind, n.children = rejected, nil
}
