package config

import (
	"encoding/json"
	"regexp"
	"strings"
)

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	// numberLike is what some YAML reader takes for a number: 010, 0x1F, 1_000, .5.
	numberLike = regexp.MustCompile(`^[-+]?(0[xob][\da-fA-F_]+|\.?\d[\d_]*(\.[\d_]*)?([eE][-+]?\d+)?|\.(?i:inf|nan))$`)
)

// number keeps the digits as written, so that a 64-bit integer stays exact.
func (n *node) number() json.RawMessage {
	text := n.text()
	if jsonNumber.MatchString(text) {
		return json.RawMessage(text)
	}
	if text != "" {
		n.fail("write a number in plain digits, such as 1000 or 0.5, not %.40q", n.written)
	}
	return nil
}

// literal reads a value in enum, const, default or examples, for a schema of these
// types. Only true and false are booleans: no and on are words.
func (n *node) literal(types []string) json.RawMessage {
	switch n.kind {
	case sequence:
		return n.checkType(types, "array", encodeEach(n.children, func(item *node) json.RawMessage { return item.literal(nil) }))
	case mapping:
		return n.checkType(types, "object", encodeEntries(n.children, func(entry *node) json.RawMessage { return entry.literal(nil) }))
	case null:
		n.fail("null means that an argument was not given; use `optional: true`, or quotes if you mean the word")
		return nil
	}
	text, ok := n.expanded(false)
	switch {
	case !ok:
		return nil
	case !n.plain, len(types) == 1 && types[0] == "string":
		return n.checkType(types, "string", encode(text))
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
		return n.checkType(types, "boolean", json.RawMessage(strings.ToLower(text)))
	case !numberLike.MatchString(text):
		return n.checkType(types, "string", encode(text))
	case !jsonNumber.MatchString(text), types == nil && changesAsNumber(text):
		n.fail("%.40q could be text or a number; put it in quotes, or write the number in its shortest plain digits", n.written)
		return nil
	}
	return n.checkType(types, "number", json.RawMessage(text))
}

// changesAsNumber is true of what would read differently as a number, like version 1.10.
func changesAsNumber(number string) bool {
	return strings.ContainsAny(number, "eE") || strings.Contains(number, ".") && strings.HasSuffix(number, "0")
}

// checkType refuses a value that its own schema's type rules out.
func (n *node) checkType(types []string, is string, value json.RawMessage) json.RawMessage {
	if len(types) > 0 && !allowsType(types, is) {
		n.fail("this is read as %s, but the type is %s; change one of them", is, strings.Join(types, " or "))
	}
	return value
}

func encode[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only text, booleans and JSON that was checked above get here
	}
	return data
}

func encodeEach(items []*node, read func(*node) json.RawMessage) json.RawMessage {
	values := make([]json.RawMessage, len(items))
	for i, item := range items {
		values[i] = read(item)
	}
	return encode(values)
}

func encodeEntries(entries []*node, read func(*node) json.RawMessage) json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, entry := range entries {
		values[entry.key] = read(entry)
	}
	return encode(values)
}
