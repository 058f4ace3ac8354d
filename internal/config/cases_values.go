package config

import (
	"encoding/json"
	"strings"
	"time"
)

// value reads any YAML as JSON.
func (n *node) value() json.RawMessage {
	switch {
	case n.kind == sequence:
		return encodeEach(n.children, (*node).value)
	case n.kind == mapping:
		return encodeEntries(n.children, (*node).value)
	case n.kind != scalar:
		return json.RawMessage("null")
	case n.plain && jsonNumber.MatchString(n.written):
		return json.RawMessage(n.written)
	}
	return n.literal(nil)
}

func (n *node) timestamp() time.Time {
	text := n.text()
	t, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
	if text != "" && err != nil {
		n.fail("%.40q is not a time with its zone, such as 2026-03-14T09:30:00+01:00", n.written)
	}
	return t
}
