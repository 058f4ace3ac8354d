package chat

import (
	"encoding/json"

	"github.com/countersign-dev/countersign/approvals"
)

func toolsOf(actions []*approvals.Action) (tools []Tool) {
	for _, action := range actions {
		tools = append(tools, Tool{Name: action.Name(), Description: action.Description(), Schema: withTypes(action.Schema())})
	}
	return tools
}

// withTypes gives a type to each enum and const that has none, because some servers
// refuse those. The schema accepts the same values as before.
func withTypes(schema json.RawMessage) json.RawMessage {
	return editMembers(schema, func(keywords map[string]json.RawMessage) {
		for name, value := range keywords {
			switch name {
			case "items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else":
				keywords[name] = withTypes(value)
			case "allOf", "anyOf", "oneOf", "prefixItems":
				keywords[name] = editItems(value, func(_ int, item json.RawMessage) json.RawMessage { return withTypes(item) })
			case "properties", "patternProperties", "$defs", "definitions":
				keywords[name] = editMembers(value, func(schemas map[string]json.RawMessage) {
					for name, schema := range schemas {
						schemas[name] = withTypes(schema)
					}
				})
			}
		}
		if keywords["type"] != nil {
			return
		}
		var values []json.RawMessage
		if only := keywords["const"]; only != nil {
			values = append(values, only)
		} else if json.Unmarshal(keywords["enum"], &values) != nil {
			return
		}
		if names := typesOfValues(values).names(); len(names) == 1 {
			keywords["type"] = mustMarshal(names[0])
		} else if len(names) > 1 {
			keywords["type"] = mustMarshal(names)
		}
	})
}

// editMembers changes a JSON object, and leaves any other value alone. Members stay raw,
// so that no number is rounded.
func editMembers(value json.RawMessage, edit func(map[string]json.RawMessage)) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil || members == nil {
		return value
	}
	edit(members)
	return mustMarshal(members)
}

// editItems is [editMembers] for a list.
func editItems(value json.RawMessage, edit func(int, json.RawMessage) json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil || items == nil {
		return value
	}
	for i, item := range items {
		items[i] = edit(i, item)
	}
	return mustMarshal(items)
}

func mustMarshal[T string | []string | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // each raw part was parsed before
	}
	return data
}
