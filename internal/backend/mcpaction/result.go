package mcpaction

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/internal/backend"
)

// A reply is the little that is kept of a tool's result.
type reply struct {
	needsInput, isError bool
	output              backend.Output
	inexact             error // why there is no output
}

func (t *Tool) replyOf(result *mcp.CallToolResult) *reply {
	r := &reply{needsInput: result.NeedsInput(), isError: result.IsError}
	if r.isError {
		result.StructuredContent = nil
	}
	r.output, r.inexact = t.output(result)
	if len(r.output.Text) > backend.MaxOutput { // one byte more shows that there was too much
		r.output.Text = strings.Clone(r.output.Text[:backend.MaxOutput+1])
	}
	return r
}

// output prefers a result's structured content to its text. The SDK reads the former's
// numbers as floats, so if an ID may have been rounded, only the text will do.
func (t *Tool) output(result *mcp.CallToolResult) (backend.Output, error) {
	output := backend.Output{Text: textOf(result), AsText: t.AsText, Secrets: t.Server.secrets}
	switch structured := result.StructuredContent; {
	case structured == nil, t.AsText:
	case !rounded(structured):
		data, err := json.Marshal(structured, json.Deterministic(true))
		output.Text = string(data)
		return output, err
	case !jsontext.Value(output.Text).IsValid():
		return backend.Output{}, errors.New("the answer has a number that is too large to be read exactly")
	}
	return output, nil
}

func rounded(value any) bool {
	switch value := value.(type) {
	case float64:
		return math.Abs(value) >= 1<<53
	case []any:
		return slices.ContainsFunc(value, rounded)
	case map[string]any:
		return rounded(slices.Collect(maps.Values(value)))
	}
	return false
}

func textOf(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		text := "[content that is not text is left out]"
		switch content := content.(type) {
		case *mcp.TextContent:
			text = content.Text
		case *mcp.EmbeddedResource:
			if content.Resource != nil && content.Resource.Text != "" {
				text = content.Resource.Text
			}
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "\n")
}
