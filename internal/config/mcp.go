package config

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/backend/mcpaction"
)

// toolSchemaFact is the fact that every action which runs a tool gets.
const toolSchemaFact = "tool_schema"

var (
	mcpHeaderName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)
	// The transport sets most of these. The last would let net/http send a call twice.
	mcpOwnHeader = regexp.MustCompile(`^(Host|Accept|Connection|Content-.*|Transfer-Encoding|Last-Event-Id|Mcp-.*|(X-)?Idempotency-Key)$`)
)

func (l *loader) readMCPServers(n *node) map[string]mcpaction.Endpoint {
	servers := map[string]mcpaction.Endpoint{}
	for _, entry := range n.entries() {
		entry.checkPrintableKey()
		entry.object("command", "env", "dir", "url", "token", "headers", "timeout")
		entry.oneOf("command", "url")
		endpoint := mcpaction.Endpoint{Name: entry.key, Timeout: entry.get("timeout").duration(programReadTimeout)}
		if entry.has("url") {
			rejectKeysBeside(entry, "url", "env", "dir")
			readMCPAddress(entry, &endpoint)
		} else {
			rejectKeysBeside(entry, "command", "token", "headers")
			l.readMCPProgram(entry, &endpoint)
		}
		servers[entry.key] = endpoint
	}
	return servers
}

func rejectKeysBeside(n *node, chosen string, others ...string) {
	for _, key := range others {
		if n.has(key) && n.has(chosen) {
			n.get(key).fail("this key does not apply to a server with a %s; remove it", chosen)
		}
	}
}

func (l *loader) readMCPProgram(n *node, e *mcpaction.Endpoint) {
	for i, item := range argvItems(n.get("command")) {
		word := item.argvWord()
		if i == 0 {
			word = l.resolveProgram(item, word)
		}
		e.Command = append(e.Command, word)
	}
	e.Env, e.Dir = readProgramEnv(n.get("env")), l.readProgramDir(n.get("dir"))
}

func readMCPAddress(n *node, e *mcpaction.Endpoint) {
	address := n.get("url")
	if e.URL = strings.TrimSpace(address.argvWord()); address.failed {
		return
	}
	// What this returns has lost its last slash, and no redirect will bring that back.
	if _, exposed := address.endpoint("https://mcp.example.com/mcp"); exposed {
		address.warn("plain http sends credentials and arguments over the network unencrypted; use https")
	}
	if token := n.get("token"); token.given() {
		e.Headers = backend.Settings{{Name: "Authorization", Value: "Bearer " + token.secret().Reveal()}}
	}
	for _, entry := range n.get("headers").entries() {
		header := readSetting(entry)
		header.Name = http.CanonicalHeaderKey(header.Name)
		switch {
		case !mcpHeaderName.MatchString(header.Name), strings.ContainsAny(header.Value, "\r\n"):
			entry.fail("a header's name has only letters, digits, - and _, and its value is one line")
		case mcpOwnHeader.MatchString(header.Name):
			entry.fail("this header belongs to the protocol; remove it")
		case slices.ContainsFunc(e.Headers, func(h backend.Setting) bool { return h.Name == header.Name }):
			entry.fail("this header is set already, here or by token; keep one")
		}
		e.Headers = append(e.Headers, header)
	}
}

func (l *loader) readToolSource(n *node, scope []string) builder[approvals.Source] {
	n.object("server", "tool", "arguments", "timeout", "as_text", "null_errors")
	tool := l.readTool(n, scope, true)
	tool.NullErrors = readErrorStarts(n.get("null_errors"))
	if n.failed {
		return nil
	}
	return func(b *Backends) (approvals.Source, error) { return tool.build(b), nil }
}

func (l *loader) readToolRunner(n *node, scope []string) builder[approvals.Runner] {
	n.object("server", "tool", "arguments", "timeout", "as_text", "read_only", "idempotent", "failed_errors")
	tool := l.readTool(n, scope, readReadOnly(n, "idempotent", "failed_errors"))
	tool.Idempotent = readWindow(n.get("idempotent"))
	tool.FailedErrors = readErrorStarts(n.get("failed_errors"))
	if n.failed {
		return nil
	}
	return func(b *Backends) (approvals.Runner, error) { return tool.build(b), nil }
}

// A toolCall is a call to a tool, with its server's name in place of the server.
type toolCall struct {
	mcpaction.Tool
	server, key string
}

func (c toolCall) build(b *Backends) *mcpaction.Tool {
	tool := c.Tool
	tool.Server = b.MCPServers[c.server]
	b.Programs = append(b.Programs, Trial{Key: c.key, Try: tool.Try})
	return &tool
}

func (l *loader) readTool(n *node, scope backend.Scope, readOnly bool) toolCall {
	servers := slices.Sorted(maps.Keys(l.cfg.MCPServers))
	tool := toolCall{server: n.need("server", "name one of the mcp_servers").name("MCP server", servers), key: n.keyPath()}
	tool.Tool = mcpaction.Tool{
		Name:    n.need("tool", "name the tool; `countersign import mcp` lists them").text(),
		Timeout: readCallTimeout(n.get("timeout"), readOnly), AsText: n.get("as_text").boolean(false), ReadOnly: readOnly,
	}
	if strings.ContainsAny(tool.Name, "{}") {
		n.get("tool").fail("the tool must be written out, so that no value can choose it")
	}
	switch arguments := n.get("arguments"); arguments.kind {
	case absent, rejected:
	case mapping:
		tree, written := readJSONTemplate(arguments, scope)
		tool.Arguments, tool.Written = &tree, written
	default:
		arguments.reject(`expected the tool's arguments by name, as in {path: "{path}"}, or {} for none`)
	}
	return tool
}

func readErrorStarts(n *node) (starts []string) {
	for _, item := range n.items() {
		starts = append(starts, item.text())
	}
	return starts
}

// addToolSchemaFact makes a change to a tool's schema count as a change of the facts.
func addToolSchemaFact(def *approvals.Definition) {
	if tool, ok := def.Runner.(*mcpaction.Tool); ok {
		def.Facts = append(def.Facts, approvals.Fact{Name: toolSchemaFact, Source: tool.Schema()})
	}
}

func checkToolSchemaName(action *node, def approvals.Definition) {
	_, runsTool := def.Runner.(*mcpaction.Tool)
	if taken := action.get("facts").get(toolSchemaFact); runsTool && taken.given() {
		taken.fail("this name is taken by the digest of the tool's schema; choose another")
	}
}
