//go:build integration

package memory

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const answerSize = 3_800_000

// list repeats item until that makes about size bytes.
func list(item string, size int) (text string, items int) {
	items = size / (len(item) + 1)
	return "[" + strings.Repeat(item+",", items-1) + item + "]", items
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answering(t *testing.T, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
}

// countItems has the commands agent show how long a list was.
const countItems = `'{"rows": [{"items": size(value)}]}'`

func httpActions(url string) string {
	return fmt.Sprintf(`
actions:
  read:
    rules: [{allow: true}]
    run: {http: {url: "%[1]s", method: GET, timeout: 10m}, select: %[2]s}
  write:
    rules: [{allow: true}]
    run: {http: {url: "%[1]s", timeout: 10m, failed_when: size(value) == 0}}
  by_fact:
    facts: {all: {http: {url: "%[1]s", timeout: 2m}}}
    rules: [{deny: The facts were read.}]
    run: {sql: {db: helpdesk, query: SELECT 1}}
`, url, countItems)
}

func TestManyLargeAnswersAtOnce(t *testing.T) {
	body, items := list(`0`, answerSize)
	r := capped(t, rig.Options{}, httpActions(answering(t, body)))
	askAtOnce(t, r, 32, "read", rig.Agent, fmt.Sprint(`"items": `, items))
}

func TestAnswerWithTooManyValues(t *testing.T) {
	body, _ := list(strings.Repeat(`{"":`, 30)+"0"+strings.Repeat("}", 30), answerSize)
	r := capped(t, rig.Options{}, httpActions(answering(t, body)))
	askAtOnce(t, r, 8, "by_fact", rig.Agent, "too many values")
	askAtOnce(t, r, 1, "write", rig.Agent, "unknown outcome", "too many values")
}

func TestLargeFactsAndWrites(t *testing.T) {
	body, _ := list(`{"id":123456,"name":"Sample Garage","price":10.0}`, answerSize)
	r := capped(t, rig.Options{}, httpActions(answering(t, body)))
	askAtOnce(t, r, 2, "by_fact", rig.Agent, "facts are too large")
	askAtOnce(t, r, 2, "write", rig.Agent, "was applied")
}

func TestAPIThatHangsMidBodyHoldsUpNoOther(t *testing.T) {
	const reads = 48
	var begun sync.WaitGroup
	begun.Add(reads)
	body, items := list(`"`+strings.Repeat("x", 1000)+`"`, answerSize)
	sick := serve(t, func(w http.ResponseWriter, r *http.Request) {
		begun.Done()
		_, _ = io.WriteString(w, body[:len(body)-1])
		<-r.Context().Done()
	})
	r := capped(t, rig.Options{}, httpActions(answering(t, body))+fmt.Sprintf(`  hang:
    rules: [{allow: true}]
    run: {http: {url: %q, method: GET, timeout: 10m}}
`, sick))
	for range reads {
		r.Ask(rig.Support2, "hang")
	}
	begun.Wait()
	askAtOnce(t, r, 8, "read", rig.Agent, fmt.Sprint(`"items": `, items))
}

// toolServer has one tool, whose structured content is a list of item.
func toolServer(item string) *mcp.Server {
	body, _ := list(item, 1_000_000)
	server := mcp.NewServer(&mcp.Implementation{Name: "large"}, nil)
	server.AddTool(&mcp.Tool{Name: "list", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{StructuredContent: json.RawMessage(`{"all":` + body + `}`)}, nil
	})
	return server
}

func serveOnStdio(item string) { _ = toolServer(item).Run(context.Background(), &mcp.StdioTransport{}) }

func TestManyLargeToolResultsAtOnce(t *testing.T) {
	const item = `{"a":1}`
	self, err := os.Executable()
	require.NoError(t, err)
	server := toolServer(item)
	for name, endpoint := range map[string]string{
		"stdio": fmt.Sprintf(`{command: [%q], env: {MCP_SHAPE: '%s'}}`, self, item),
		"http":  fmt.Sprintf(`{url: %q}`, serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP)),
	} {
		t.Run(name, func(t *testing.T) {
			r := capped(t, rig.Options{}, `
mcp_servers: {large: `+endpoint+`}
actions:
  read:
    rules: [{allow: true}]
    run:
      mcp: {server: large, tool: list, read_only: true, timeout: 10m}
      select: '{"rows": [{"items": size(value.all)}]}'
`)
			askAtOnce(t, r, 16, "read", rig.Agent, `"items": 125000`)
		})
	}
}

func TestManyLargeModelResponsesAtOnce(t *testing.T) {
	choices, _ := list(`{}`, answerSize)
	for name, body := range map[string]string{
		"one line":    "data: " + strings.Repeat("x", 30<<20),
		"many values": `data: {"choices":` + choices + "}\n\n",
	} {
		t.Run(name, func(t *testing.T) {
			url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/event-stream")
				_, _ = io.WriteString(w, body)
			})
			r := capped(t, rig.Options{Model: &rig.Model{URL: url}}, "\nactions:\n")
			askAtOnce(t, r, 48, "hello", rig.Notice, "could not be read")
		})
	}
}

func TestManyLargeGatewayCallsAtOnce(t *testing.T) {
	r := capped(t, rig.Options{Edits: rig.WithAPI()}, "\nactions:\n")
	secret := r.AgentToken("large", "support1", "get_ticket").Secret
	padding, _ := list(`{"":{"":{}}}`, 500_000)
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_ticket","arguments":{"ticket_id":"TKT-1"},"_meta":{"pad":` + padding + `}}}`
	var calls sync.WaitGroup
	for range 32 {
		calls.Go(func() {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, r.Bot.URL+"/mcp", strings.NewReader(call))
			request.Header = http.Header{"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			response, err := http.DefaultClient.Do(request)
			if assert.NoError(t, err) {
				defer response.Body.Close()
				answer, _ := io.ReadAll(response.Body)
				assert.Contains(t, string(answer), "Box arrived crushed")
			}
		})
	}
	calls.Wait()
}
