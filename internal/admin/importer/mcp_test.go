package importer_test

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

	"github.com/countersign-dev/countersign/internal/admin/importer"
	"github.com/countersign-dev/countersign/internal/config"
)

// serving returns the address of a server that lists tools.
func serving(t *testing.T, tools ...*mcp.Tool) string {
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
	t.Cleanup(web.Close)
	return web.URL
}

// imported drafts actions for tools, and includes them in the reference configuration.
func imported(t *testing.T, tools ...*mcp.Tool) (text string, actions []config.Action) {
	draft, err := importer.MCP{Options: options(t, "get"), URL: serving(t, tools...)}.Draft(t.Context())
	require.NoError(t, err)
	actions = include(t, draft).added
	assert.Equal(t, len(actions), strings.Count(draft.Text, "\n    rules:\n      - approve: {by: [leads]}\n    run:\n"))
	return draft.Text, actions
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

// Budgets, pauses and agents' lists go by an action's name, so another import must give the same.
func TestToolsKeepTheNamesThatTheFirstReleaseGave(t *testing.T) {
	long := strings.Repeat("x", 51)
	source := importer.MCP{Options: options(t, "files"), URL: serving(t,
		toolWith("a!b", `{}`), toolWith("a_b", `{"properties":{"`+long+`_and_then_some":{"type":"string"}}}`),
		toolWith(long+"_one", `{}`), toolWith(long+"_two", `{}`))}
	draft, err := source.Draft(t.Context())
	require.NoError(t, err)
	all := include(t, draft)
	assert.Equal(t, []string{"files_a_b", "files_" + long + "_", "files_" + long + "__2"}, all.names())
	assert.Contains(t, draft.Text, "{"+long+"_and_th}")

	source.Filter.Only = []string{"*two"}
	draft, err = source.Draft(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"files_" + long + "__2"}, include(t, draft).names(), "a filter gives no tool another's name")
}

func TestImportingAToolAgainWarnsOfTheSecondAction(t *testing.T) {
	source := importer.MCP{Options: options(t, "get"), URL: serving(t, toolWith("ticket", `{}`), toolWith("order", `{}`))}
	draft, err := source.Draft(t.Context())
	require.NoError(t, err)
	assert.Contains(t, strings.Join(draft.Notices, "\n"), "has 1 of these actions already, so their copies have names such as get_ticket_2")
}

func TestAServerIsBelievedOnlyWhenAsked(t *testing.T) {
	read := toolWith("read", `{"properties":{"path":{"type":"string","description":"Which\u202e file."}},"required":["path"]}`)
	read.Description, read.Annotations = "Reads\n${HOME}.", &mcp.ToolAnnotations{ReadOnlyHint: true}
	source := importer.MCP{Options: options(t, "files"), URL: serving(t, read, toolWith("write", `{}`), toolWith("erase", `{}`))}
	source.Filter.Except = []string{"era*"}
	for _, asked := range []bool{false, true} {
		source.Descriptions, source.Reads = asked, asked
		draft, err := source.Draft(t.Context())
		require.NoError(t, err)
		got := include(t, draft)
		require.Equal(t, []string{"files_read", "files_write"}, got.names())
		assert.Equal(t, asked, strings.Contains(draft.Text, "- allow: true\n    run:\n      mcp:\n        server: files\n        tool: read\n        read_only: true\n"))
		assert.Contains(t, draft.Text, "- approve: {by: [leads]}\n    run:\n      mcp:\n        server: files\n        tool: write\n")
		assert.Equal(t, asked, got.added[0].Description() == "Reads ${HOME}.")
		assert.Equal(t, asked, strings.Contains(string(got.added[0].Schema()), `"description":"Which file."`))
	}
}

// Whatever text a server puts anywhere, the draft loads, reads no variable and keeps the text as it was.
func FuzzImport(f *testing.F) {
	for _, text := range hostileTexts {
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
