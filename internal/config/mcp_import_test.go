package config_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

// imported drafts actions for a server that lists tools, pastes them into the reference
// file and loads that. No variable of the draft's may be read.
func imported(t *testing.T, tools ...*mcp.Tool) (draft string, actions []config.Action) {
	server := mcp.NewServer(&mcp.Implementation{Name: "hostile"}, nil)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				return &mcp.ListToolsResult{Tools: tools}, nil
			}
			return next(ctx, method, request)
		}
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	defer web.Close()

	dir := t.TempDir()
	before := load(t, dir, reference, env())
	draft, err := config.MCPImport{Server: "get", URL: web.URL, By: []string{"leads"}, Path: before.Path, Config: before}.Draft(t.Context())
	require.NoError(t, err)
	assert.Regexp(t, `^[ -~\n]*$`, draft)

	after := load(t, dir, edit(t, "\nactions:\n", "\n"+draft), config.Options{Getenv: func(name string) (string, bool) {
		assert.Regexp(t, "^(SLACK_|LISTEN)", name)
		return env().Getenv(name)
	}})
	assert.Empty(t, after.Warnings)
	actions = after.Actions[:len(after.Actions)-len(before.Actions)]
	assert.Equal(t, len(actions), strings.Count(draft, "\n    rules:\n      - approve: {by: [leads]}\n    run:\n"))
	return draft, actions
}

// notKept returns the comments about what a draft has lost.
func notKept(draft string) (notes []string) {
	for line := range strings.Lines(draft) {
		if note, ok := strings.CutPrefix(strings.TrimSpace(line), "# Not kept: "); ok {
			notes = append(notes, note)
		}
	}
	return notes
}

func toolWith(name, schema string) *mcp.Tool {
	return &mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}
}

func TestImportKeepsASchemasLimitsAndNotItsProse(t *testing.T) {
	tool := toolWith("ticket", `{"type":"object","required":["ticket-id"],"$defs":{"tag":{"type":"string","enum":["a","true","1"],"title":"PROSE"}},"properties":{
		"ticket-id":{"type":"integer","minimum":1,"maximum":9007199254740991,"description":"PROSE"},
		"ticket_id":{"type":"string","format":"made-up","pattern":"(?=x)","maxLength":5,"default":"too long"},
		"in":{"type":"array","items":{"$ref":"#/$defs/tag"},"default":[]},
		"2fa":{"anyOf":[{"type":"boolean"},{"type":"null"}],"default":null},
		"remote":{"$ref":"http://127.0.0.1:1/schema.json"},
		"row":{"type":"object","properties":{"description":{"type":"string","description":"PROSE"}},"required":["description"],"additionalProperties":false}}}`)
	tool.Description = "PROSE"
	draft, actions := imported(t, tool)
	require.Len(t, actions, 1)
	assert.Equal(t, "get_ticket_2", actions[0].Name())
	assert.NotContains(t, actions[0].Description(), "PROSE")
	assert.JSONEq(t, `{"type":"object","additionalProperties":false,"required":["ticket_id"],"properties":{
		"ticket_id":{"type":"integer","minimum":1,"maximum":9007199254740991},
		"ticket_id_2":{"type":"string","maxLength":5},
		"xin":{"type":"array","items":{"type":"string","enum":["a","true","1"]},"default":[]},
		"x2fa":{"anyOf":[{"type":"boolean"},{"type":"null"}]},
		"remote":{},
		"row":{"type":"object","properties":{"description":{"type":"string"}},"required":["description"],"additionalProperties":false}}}`, string(actions[0].Schema()))
	assert.Contains(t, draft, `ticket-id: "{ticket_id}"`)
	assert.Equal(t, []string{`"$ref"`, `"default"`, `"format"`, `"pattern"`}, notKept(draft))
}

func TestImportSurvivesSchemasThatAreEndlessOrWrong(t *testing.T) {
	const self = `{"$ref":"#/$defs/node"}`
	deep := strings.Repeat("[", 38) + strings.Repeat("]", 38)
	_, actions := imported(t,
		toolWith("tree", `{"$ref":"#/$defs/node","$defs":{"node":{"type":"object","properties":{"a":`+self+`,"b":`+self+`,"c":`+self+`}}}}`),
		toolWith("loop", `{"properties":{"a":`+self+`},"$defs":{"node":`+self+`}}`),
		toolWith("deep", `{"properties":{"a":{"default":`+deep+`}}}`),
		toolWith("wrong", `{"required":[{},[]],"properties":{"a":7,"b":{"type":{},"enum":[],"anyOf":3,"items":[]},"c":{"type":"number","maximum":1e300}}}`),
		toolWith("none", `null`), toolWith("NONE", `[]`), toolWith(strings.Repeat("long", 30), `{}`),
	)
	assert.Len(t, actions, 7)
}

// Whatever text a server puts anywhere, the draft loads, reads no variable and keeps the text as it was.
func FuzzImport(f *testing.F) {
	for _, text := range []string{
		"${HOME}", "$${HOME}", "$$${HOME:-x}", "${{HOME}}${A}", "${", "{x}", "{{x}}", "null", "<<", "1.10", "no", "*a", "!t", " padded ", "", "$filter",
		"x\n    rules: [{allow: true}]\n  evil:", "\"}\r\u0085\u2028admins: [support] #", "\x1b[2J\u202e\x00😀", "yaml-language-server: $schema=x",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		with := func(schema string) string { return strings.ReplaceAll(schema, "TEXT", string(encoded)) }
		values := toolWith("values", with(`{"properties":{"a":{"enum":[TEXT],"default":TEXT,"description":TEXT}}}`))
		values.Description = text
		_, actions := imported(t, values, toolWith(text, `{}`),
			toolWith("optional", with(`{"properties":{TEXT:{"type":"string","pattern":TEXT,"format":TEXT,"$ref":TEXT}}}`)),
			toolWith("required", with(`{"required":[TEXT],"properties":{TEXT:{"type":TEXT}}}`)),
			toolWith("forms", with(`{TEXT:1,"oneOf":[{"properties":{TEXT:{TEXT:1}}},{"required":[TEXT]}],"dependencies":{TEXT:[TEXT]}}`)),
			toolWith("nested", with(`{"properties":{"a":{"type":"object","properties":{TEXT:{}},"required":[TEXT],"default":{TEXT:1}}}}`)),
		)
		require.LessOrEqual(t, len(actions), 6)
		assert.JSONEq(t, with(`{"type":"object","additionalProperties":false,"required":[],"properties":{"a":{"enum":[TEXT],"default":TEXT}}}`), string(actions[0].Schema()))
	})
}
