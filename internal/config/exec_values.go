package config

import (
	"encoding/json"
	"slices"

	"github.com/countersign-dev/countersign/internal/backend"
)

func (n *node) parsePlaceholders(source string, scope backend.Scope) backend.Text {
	text, err := backend.ParseText(source, scope)
	if err != nil {
		n.fail("%v", err)
	}
	return text
}

func hasPlaceholder(text backend.Text) bool {
	return slices.ContainsFunc(text, func(p backend.Part) bool { return p.Name != "" })
}

// requireValues refuses an argument that the agent may leave out, in text that cannot
// do without it. The advice is a format for the argument's name.
func requireValues(n *node, text backend.Text, advice string) {
	definition := n
	for definition.parent.parent.parent != nil { // up to actions.NAME
		definition = definition.parent
	}
	for _, part := range text {
		if arg := definition.get("args").get(part.Name); part.Name != "" && !arg.has("default") && arg.get("optional").boolean(false) {
			n.fail("%s is optional; "+advice, part.Name, part.Name)
		}
	}
}

// readJSONTemplate returns the operator's JSON with its placeholders found, and as written.
func readJSONTemplate(n *node, scope backend.Scope) (backend.Tree, json.RawMessage) {
	source := readTemplateValue(n, scope)
	if n.failed {
		return backend.Tree{}, nil
	}
	tree, err := backend.ParseTree(source, scope)
	if err != nil {
		n.fail("%v", err)
	}
	return tree, source
}

// readTemplateValue checks each string by itself, to report a mistake on its own line.
func readTemplateValue(n *node, scope backend.Scope) json.RawMessage {
	read := func(child *node) json.RawMessage { return readTemplateValue(child, scope) }
	unquoted := len(n.children) == 1 && n.children[0].kind == null && n.children[0].written == ""
	switch {
	case n.kind == sequence:
		return encodeEach(n.children, read)
	case n.kind == mapping && !unquoted:
		return encodeEntries(n.children, read)
	case n.kind == null && n.written != "":
		return json.RawMessage("null")
	}
	text := n.parsePlaceholders(n.argvWord(), scope)
	if _, only := text.Only(); !only {
		requireValues(n, text, "give %s a default, or make it a whole value, which is then left out")
	}
	if n.failed {
		return nil
	}
	return n.literal(nil)
}
