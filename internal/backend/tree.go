package backend

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// A Tree is the operator's JSON, whose strings are each a [Text]. Its keys and its
// shape are fixed, so no value can add a field.
type Tree struct {
	root any
}

// ParseTree finds the placeholders in the strings of a JSON value.
func ParseTree(source json.RawMessage, scope Scope) (Tree, error) {
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.UseNumber()
	var root any
	if err := decoder.Decode(&root); err != nil {
		return Tree{}, err
	}
	root, _, err := rebuild(root, func(leaf any) (any, bool, error) {
		if s, ok := leaf.(string); ok {
			text, err := ParseText(s, scope)
			return text, true, err
		}
		return leaf, true, nil
	})
	return Tree{root}, err
}

// Expand fills in the tree. A string that is one placeholder becomes that value, with
// its own type, and is left out of its object or list if it is [Omitted].
func (t Tree) Expand(in approvals.Inputs) (json.RawMessage, error) {
	root, _, err := rebuild(t.root, func(leaf any) (any, bool, error) {
		text, ok := leaf.(Text)
		if !ok {
			return leaf, true, nil
		}
		if text.Omitted(in) {
			return nil, false, nil
		}
		if name, only := text.Only(); only && in.Get(name) != nil {
			return in.Get(name), true, nil
		}
		expanded, err := text.Expand(in, nil)
		return expanded, true, err
	})
	if err != nil {
		return nil, err
	}
	return marshal(root), nil
}

// rebuild copies a JSON value with its leaves changed or dropped.
func rebuild(value any, change func(leaf any) (changed any, keep bool, err error)) (any, bool, error) {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(value)) { // for the same error each time
			if field, keep, err := rebuild(value[name], change); err != nil {
				return nil, false, err
			} else if keep {
				fields[name] = field
			}
		}
		return fields, true, nil
	case []any:
		items := []any{}
		for _, item := range value {
			if item, keep, err := rebuild(item, change); err != nil {
				return nil, false, err
			} else if keep {
				items = append(items, item)
			}
		}
		return items, true, nil
	}
	return change(value)
}
