package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func runImport(t *testing.T, r *rig.Rig, args ...string) (draft, notices string) {
	t.Helper()
	var stderr strings.Builder
	cmd := r.Command(append([]string{"import"}, args...)...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(stdout), stderr.String()
}

// includeImport includes what an import prints, as it is.
func includeImport(t *testing.T, r *rig.Rig, args ...string) (notices string) {
	t.Helper()
	draft, notices := runImport(t, r, args...)
	require.NoError(t, os.WriteFile(filepath.Join(r.Dir, "imported.yaml"), []byte(draft), 0o600))
	r.Edit("\nactions:\n", "\ninclude: [imported.yaml]\nactions:\n")
	report, code := r.Run("check")
	require.Zero(t, code, report)
	require.NotContains(t, report, "warning")
	return notices
}

const shopSpecification = `openapi: 3.0.3
servers: [{url: /v1}]
security: [{key: []}]
components: {securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}}
paths:
  /items:
    get:
      operationId: list
      parameters:
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, style: deepObject, schema: {properties: {state: {type: string}}}}
        - {name: sort, in: query, schema: {type: string, default: name}}
        - {name: Shop-Version, in: header, schema: {type: string, default: v7}}
    put:
      operationId: replace
      requestBody: {content: {application/json: {schema: {type: array, items: {type: string}}}}}
    post:
      operationId: add
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {properties: {name: {type: string}, note: {type: string}}}}}}
  /items/${name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    delete: {operationId: delete}
    patch:
      operationId: edit
      requestBody: {content: {application/merge-patch+json: {schema: {properties: {name: {type: string}, hidden: {type: boolean, default: false}}}}}}
`

func TestImportedOperationsSendWhatWasGivenAndNoMore(t *testing.T) {
	t.Parallel()
	calls := make(chan string, 10)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "dummy-key", r.Header.Get("X-Key"))
		calls <- strings.Join(strings.Fields(fmt.Sprintln(r.Method, r.RequestURI, r.Header.Get("Shop-Version"), r.Header.Get("Content-Type"), string(body))), " ")
		respond(w, http.StatusOK, `[{"name":"teapot"}]`)
	}))
	t.Cleanup(shop.Close)
	r := rig.New(t, rig.Options{Binary: true, Stopped: true})
	r.Env["SHOP_URL"], r.Env["SHOP_API_KEY"] = shop.URL, "dummy-key"
	require.NoError(t, os.WriteFile(filepath.Join(r.Dir, "shop.yaml"), []byte(shopSpecification), 0o600))
	command := []string{"openapi", "shop", "--spec", "shop.yaml", "--reads"}
	assert.Contains(t, includeImport(t, r, command...), "Imported 5 of 5 operations. Need approval: 4.")
	r.Start()

	for ask, want := range map[string]string{
		`shop_list`: "GET /v1/items v7",
		`shop_list tag=["a","b"] ids=[1,2] filter_state=new`: "GET /v1/items?tag=a&tag=b&ids=1,2&filter%5Bstate%5D=new v7",
	} {
		r.Ask(rig.Support1, ask).Wait(rig.Agent, "was applied", `"name": "teapot"`)
		assert.Equal(t, want, <-calls)
	}
	for ask, want := range map[string]string{
		`shop_edit name=old body_name=new`: `PATCH /v1/items/$old application/merge-patch+json {"name":"new"}`,
		`shop_delete name=old`:             `DELETE /v1/items/$old`,
		`shop_replace body=["a"]`:          `PUT /v1/items application/json ["a"]`,
		`shop_add name=a`:                  `POST /v1/items application/x-www-form-urlencoded name=a`,
	} {
		thread := r.Ask(rig.Support1, ask)
		card := thread.Wait(rig.Card)
		require.Empty(t, calls)
		r.Click(rig.Lead1, card, "Approve")
		assert.NotContains(t, thread.Wait(rig.Agent, "was applied").PlainText(), "teapot", "the answer to a write may hold a new secret")
		assert.Equal(t, want, <-calls)
	}
}

func TestImportWithoutAConfigurationThatLoadsNeedsApprovers(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Stopped: true, Edits: []string{"\nactions:\n", "\ninclude: [missing.yaml]\nactions:\n"}})
	require.NoError(t, os.WriteFile(filepath.Join(r.Dir, "shop.yaml"), []byte(shopSpecification), 0o600))
	for _, path := range []string{"countersign.yaml", "none.yaml"} {
		command := []string{"import", "openapi", "shop", "--spec", "shop.yaml", "--config", path}
		output, code := r.Run(command...)
		assert.Equal(t, 1, code)
		assert.Contains(t, output, "say who approves, as in --by leads")
		draft, notices := runImport(t, r, append(command[1:], "--by", "finance")...)
		assert.Equal(t, 5, strings.Count(draft, "- approve: {by: [finance]}"))
		assert.Equal(t, path != "none.yaml", strings.Contains(notices, "does not load"))
	}
}

// A shell empties the file that is to be written before the command starts.
func TestImportIntoAFileThatIsIncludedAlready(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Stopped: true, Edits: []string{"\nactions:\n", "\ninclude: [emptied.yaml]\nactions:\n"}})
	require.NoError(t, os.WriteFile(filepath.Join(r.Dir, "emptied.yaml"), nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(r.Dir, "shop.yaml"), []byte(shopSpecification), 0o600))
	draft, notices := runImport(t, r, "openapi", "shop", "--spec", "shop.yaml")
	assert.Contains(t, draft, "- approve: {by: [leads]}")
	assert.NotContains(t, notices, "Warning")
	runBadly(t, r, "import openapi shop --spec shop.yaml --by laeds", `no role "laeds"`)
	runBadly(t, r, "check", "the file is empty")
}

func TestAnImportedReadOfAMissingFileFails(t *testing.T) {
	t.Parallel()
	w := newWiki(t)
	w.server.AddTool(&mcp.Tool{Name: "read", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: "no such file"}}}, nil
		})
	r := rig.New(t, rig.Options{Binary: true, Stopped: true})
	r.Env["WIKI_TOKEN"] = wikiToken
	includeImport(t, r, "mcp", "wiki", "--url", w.url, "--token-env", "WIKI_TOKEN", "--only", "read", "--reads")
	r.Start()
	thread := r.Ask(rig.Support1, "wiki_read")
	assert.Contains(t, strings.ToLower(thread.Wait(rig.Agent, "no such file").PlainText()), "failed")
	assert.Empty(t, thread.All(rig.Card))
}
