package mcpaction

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// Schema returns a fact that holds a digest of the tool's input schema. Bound to a
// request, it makes that stale if the arguments may have come to mean something else.
func (t *Tool) Schema() approvals.Source { return schemaFact{t.Server, t.Name} }

type schemaFact struct {
	server *Server
	tool   string
}

func (f schemaFact) Describe() string { return fmt.Sprintf("the input schema of %q", f.tool) }

func (f schemaFact) Read(ctx context.Context, _ approvals.Inputs) (json.RawMessage, error) {
	l, tool, err := f.server.find(ctx, f.tool)
	if err != nil {
		return nil, err
	}
	l.release()
	data, err := json.Marshal(essence(tool.InputSchema)) // with its keys sorted
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(data)
	return json.Marshal(hex.EncodeToString(sum[:8]))
}

// essence returns a schema, or a list of them, without its prose. It looks only where
// keywords are, so a property or a default's field that is called "description" counts.
func essence(schema any) any {
	if list, ok := schema.([]any); ok {
		var kept []any
		for _, item := range list {
			kept = append(kept, essence(item))
		}
		return kept
	}
	keywords, ok := schema.(map[string]any)
	if !ok {
		return schema
	}
	kept := map[string]any{}
	for keyword, value := range keywords {
		switch keyword {
		case "description", "title", "examples", "$comment":
			continue
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			value = essence(value)
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			value = essenceOfEach(value)
		case "required", "enum": // some servers list these in another order at each start
			if list, ok := value.([]any); ok {
				value = slices.SortedFunc(slices.Values(list), func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			}
		}
		kept[keyword] = value
	}
	return kept
}

func essenceOfEach(value any) any {
	named, ok := value.(map[string]any)
	if !ok {
		return value
	}
	kept := map[string]any{}
	for name, schema := range named {
		kept[name] = essence(schema)
	}
	return kept
}
