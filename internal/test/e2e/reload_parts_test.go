package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// serveToolsIfAsked makes the test binary an MCP server whose tools answer with its process
// ID. The tool "slow" first fetches the address in TOOLS_GATE.
func serveToolsIfAsked() {
	gate, asked := os.LookupEnv("TOOLS_GATE")
	if !asked {
		return
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	for _, name := range []string{"quick", "slow"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			if name == "slow" {
				response, err := http.Get(gate)
				if err != nil {
					return nil, nil, err
				}
				_ = response.Body.Close()
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint("process ", os.Getpid())}}}, nil, nil
		})
	}
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
	os.Exit(0)
}

func addTools(t *testing.T, r *rig.Rig, program, gate string) {
	replaceFile(t, r, "key", "dummy-first")
	r.Edit("\nactions:\n", fmt.Sprintf(`
mcp_servers:
  tools: {command: [%q], env: {TOOLS_GATE: {plain: %q}, KEY: {file: key}, GORACE: {plain: atexit_sleep_ms=0}}}
actions:
  quick: {rules: [{allow: true}], run: {select: '{"rows": [value]}', mcp: {server: tools, tool: quick, read_only: true}}}
  slow: {rules: [{allow: true}], run: {select: '{"rows": [value]}', mcp: {server: tools, tool: slow}}}
`, program, gate))
}

func processIn(t *testing.T, thread *rig.Thread) int {
	t.Helper()
	pid, err := strconv.Atoi(regexp.MustCompile(`process (\d+)`).FindStringSubmatch(thread.Wait(rig.Agent, "process ").PlainText())[1])
	require.NoError(t, err)
	return pid
}

// reloadInEveryWay reloads the same file, an edited one, a broken one and a mended one.
func reloadInEveryWay(r *rig.Rig) {
	for _, edit := range [][]string{nil, {"idle_end: 24h", "idle_end: 12h"}, {"sessions:", "sesions:"}, {"sesions:", "sessions:", "idle_end: 12h", "idle_end: 24h"}} {
		r.Edit(edit...)
		r.Bot.App.Reload(r.Context())
	}
}

func TestAReloadKeepsAnMCPServerUntilItChanges(t *testing.T) {
	t.Parallel()
	reached, opened := make(chan struct{}), make(chan struct{})
	gate := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, call *http.Request) {
		close(reached)
		select {
		case <-opened:
		case <-call.Context().Done():
		}
	}))
	t.Cleanup(gate.Close)
	self, err := os.Executable()
	require.NoError(t, err)
	r := rig.New(t, rig.Options{Stopped: true})
	addTools(t, r, self, gate.URL)
	r.Start()

	first := processIn(t, r.Ask(rig.Support1, "quick"))
	reloadInEveryWay(r)
	require.Equal(t, first, processIn(t, r.Ask(rig.Support1, "quick")))

	r.Edit("sessions:", "sesions:")
	replaceFile(t, r, "key", "dummy-second")
	require.Equal(t, first, processIn(t, r.Ask(rig.Support1, "quick")), "a failed reload closes nothing")

	slow := r.Ask(rig.Support1, "slow")
	select {
	case <-reached:
	case <-r.Context().Done():
		t.Fatal("the tool was not called")
	}
	r.Edit("sesions:", "sessions:")
	assert.NotEqual(t, first, processIn(t, r.Ask(rig.Support1, "quick")))
	close(opened)
	assert.Equal(t, first, processIn(t, slow), "a call in flight keeps its process")
	assert.Eventually(t, func() bool { return syscall.Kill(first, 0) != nil }, 45*time.Second, 5*time.Millisecond)
}

func TestAProgramThatIsInstalledLaterIsUsedAtOnce(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Stopped: true})
	r.Env["PATH"] = r.Dir
	addTools(t, r, "late-tools", "none")
	r.Start()
	r.Ask(rig.Support1, "quick").Wait(rig.Agent, "could not be read")

	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, filepath.Join(r.Dir, "late-tools")))
	assert.Positive(t, processIn(t, r.Ask(rig.Support1, "quick")))
	assert.NotContains(t, r.Bot.Log(), "reloaded", "a missing program fails its calls, and not the file")
}

func TestAReloadKeepsAServicesTokenUntilItsSecretChanges(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, call *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if call.URL.Path == "/token" {
			_, _ = fmt.Fprintf(w, `{"access_token":"dummy-token-%d","expires_in":3600}`, issued.Add(1))
			return
		}
		_, _ = io.WriteString(w, `{"state":"healthy"}`)
	}))
	t.Cleanup(api.Close)
	r := rig.New(t, rig.Options{Stopped: true, Edits: []string{"\nactions:\n", `
services:
  api: {base_url: "` + api.URL + `", oauth: {token_url: "` + api.URL + `/token", client_id: dummy-id, client_secret: {file: secret}}}
actions:
  health: {rules: [{allow: true}], run: {select: '{"rows": [value]}', http: {service: api, method: GET, url: /health, read_only: true}}}
`}})
	replaceFile(t, r, "secret", "dummy-first")
	r.Start()
	tokens := func() int32 {
		r.Ask(rig.Support1, "health").Wait(rig.Agent, "healthy")
		return issued.Load()
	}
	assert.EqualValues(t, 1, tokens())
	reloadInEveryWay(r)
	assert.EqualValues(t, 1, tokens())
	replaceFile(t, r, "secret", "dummy-second")
	assert.EqualValues(t, 2, tokens())
}

func TestAReloadFollowsAReplacedSQLiteFile(t *testing.T) {
	if rig.OnPostgres {
		t.Skip("the helpdesk is not on SQLite")
	}
	t.Parallel()
	r := rig.New(t, rig.Options{})
	r.Exec("UPDATE tickets SET subject = 'in the copy'")
	r.Exec("VACUUM INTO '" + filepath.Join(r.Dir, "copy.db") + "'")
	r.Exec("UPDATE tickets SET subject = 'in the original'")
	r.Exec("PRAGMA wal_checkpoint(TRUNCATE)") // or the copy would inherit the original's log
	r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "in the original")

	require.NoError(t, os.Rename(filepath.Join(r.Dir, "copy.db"), filepath.Join(r.Dir, "helpdesk.db")))
	r.Bot.App.Reload(r.Context())
	r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "in the copy")
}

func TestOldConfigurationsBecomeGarbage(t *testing.T) {
	t.Parallel()
	var (
		mu     sync.Mutex
		loaded []weak.Pointer[config.Config]
	)
	r := rig.New(t, rig.Options{Loaded: func(cfg *config.Config) {
		mu.Lock()
		defer mu.Unlock()
		loaded = append(loaded, weak.Make(cfg))
	}})
	askLeads(r)
	reloadInEveryWay(r)
	assert.Eventually(t, func() bool {
		runtime.GC()
		mu.Lock()
		defer mu.Unlock()
		return slices.IndexFunc(loaded, func(cfg weak.Pointer[config.Config]) bool { return cfg.Value() != nil }) == len(loaded)-1
	}, 45*time.Second, 100*time.Millisecond, "only the last is still in memory")
}
