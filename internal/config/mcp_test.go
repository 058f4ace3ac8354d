package config_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

const withTools = `
mcp_servers:
  local:
    command: [touch, started]
    env: {KEY: "${DEPLOY_KEY}"}
  remote:
    url: http://127.0.0.1:1/mcp/
    token: ${DEPLOY_KEY}
    headers: {X-Tenant: {plain: acme}}
actions:
  publish:
    args:
      page: {type: string}
    facts:
      current:
        mcp: {server: local, tool: read, null_errors: [Not found]}
    rules:
      - approve: {by: [leads]}
    run:
      mcp:
        server: remote
        tool: publish
        arguments: {space: team, page: "{page}", over: "{facts.current.id}"}
`

func TestMistakesInMCP(t *testing.T) {
	const arguments = `{space: team, page: "{page}", over: "{facts.current.id}"}`
	requireOneProblemEach(t, withTools, [][3]string{
		{"[touch, started]", "touch started", "no shell splits a line"},
		{"[touch, started]", `[server, "${API_TOKEN}"]`, "audit log"},
		{`env: {KEY: "${DEPLOY_KEY}"}`, "token: abc", "this key does not apply to a server"},
		{"http://127.0.0.1:1/mcp/", "http://127.0.0.1:1/mcp?key=dummy-3", "no password or query"},
		{"http://127.0.0.1:1/mcp/", "http://127.0.0.1:1/${API_TOKEN}", "audit log"},
		{"X-Tenant", "authorization", "set already"},
		{"X-Tenant", "idempotency-key", "belongs to the protocol"},
		{"X-Tenant", "X Tenant", "a header's name"},
		{"server: remote", "server: remot", `did you mean "remote"?`},
		{"tool: read, ", "", "tool is missing"},
		{"tool: publish", `tool: "{page}"`, "no value can choose it"},
		{arguments, `"{page}"`, "by name"},
		{arguments, `{page: {page}}`, "in quotes"},
		{arguments, `{page: "{pgae}"}`, "choose from page"},
		{arguments, `{version: 1.10}`, "text or a number"},
	})
	problems := refuse(t, t.TempDir(), withSection(t, withTools, "current:", "tool_schema:", "facts.current", "facts.tool_schema"), env("DEPLOY_KEY=dummy"))
	assert.ErrorContains(t, problems, "this name is taken")
}

func TestAToolsVersionCoversAllButSecrets(t *testing.T) {
	requireVersionCovers(t, withTools,
		[2]string{"/mcp/", "/mcp"}, [2]string{"acme", "other"}, [2]string{"started", "other"}, [2]string{"space: team", "space: board"},
		[2]string{"tool: publish", "tool: erase"}, [2]string{"tool: read", "tool: read, arguments: {}"}, [2]string{"Not found", "Gone"},
	)
}

func TestLoadingStartsNoServer(t *testing.T) {
	dir := t.TempDir()
	cfg := load(t, dir, withSection(t, withTools), env("DEPLOY_KEY=dummy"))
	backends := open(t, cfg)
	assert.NoFileExists(t, filepath.Join(dir, "started"))
	assert.Error(t, backends.Programs[0].Try(t.Context()))
	assert.FileExists(t, filepath.Join(dir, "started"))
}
