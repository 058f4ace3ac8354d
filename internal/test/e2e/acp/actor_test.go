package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// An actor is the agent in one process. It keeps its sessions as files in its home.
type actor struct {
	sdk.Agent // the server calls nothing else
	birth
	stage     *stage
	quirk     quirk
	wire      net.Conn
	conn      *sdk.AgentSideConnection
	ready     chan struct{}
	cancelled chan struct{}

	offered sdk.ClientCapabilities
	tools   *sdk.McpServerHttpInline
	meta    sdk.Meta
	loaded  bool
}

func (a *actor) Initialize(_ context.Context, r sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	<-a.ready
	a.offered = r.ClientCapabilities
	return sdk.InitializeResponse{ProtocolVersion: sdk.ProtocolVersionNumber, AgentCapabilities: sdk.AgentCapabilities{
		LoadSession: a.quirk != cannotLoad, McpCapabilities: sdk.McpCapabilities{Http: a.quirk != lacksMCP},
	}}, nil
}

func (a *actor) NewSession(_ context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	if a.quirk == lacksKey {
		return sdk.NewSessionResponse{}, sdk.NewAuthRequired(nil)
	}
	id := rand.Text()
	a.tools, a.meta = r.McpServers[0].Http, r.Meta
	return sdk.NewSessionResponse{SessionId: sdk.SessionId(id)}, os.WriteFile(filepath.Join(a.Home, id), nil, 0o600)
}

func (a *actor) LoadSession(ctx context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	if a.quirk == diesLoading {
		return sdk.LoadSessionResponse{}, a.wire.Close()
	}
	if _, err := os.Stat(filepath.Join(a.Home, string(r.SessionId))); err != nil || a.quirk == failsToLoad {
		return sdk.LoadSessionResponse{}, errors.New("no such session")
	}
	a.tools, a.meta, a.loaded = r.McpServers[0].Http, r.Meta, true
	return sdk.LoadSessionResponse{}, a.conn.SessionUpdate(ctx, sdk.SessionNotification{SessionId: r.SessionId, Update: sdk.UpdateAgentMessageText("A replay.")})
}

func (a *actor) Cancel(context.Context, sdk.CancelNotification) error {
	select {
	case a.cancelled <- struct{}{}:
	default:
	}
	return nil
}

func (a *actor) Prompt(_ context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	p := &prompt{actor: a, session: r.SessionId, text: r.Prompt[0].Text.Text, response: make(chan sdk.PromptResponse, 1)}
	select {
	case a.stage.prompts <- p:
	case <-a.conn.Done():
	}
	select {
	case response, answered := <-p.response:
		if answered {
			return response, nil
		}
	case <-a.conn.Done():
	}
	return sdk.PromptResponse{}, errors.New("the model is overloaded")
}

func (a *actor) kill() {
	require.NoError(a.stage.t, syscall.Kill(a.Pid, syscall.SIGKILL))
	a.awaitEnd()
}

// awaitEnd returns once the server has seen the process end.
func (a *actor) awaitEnd() { a.stage.Bot.WaitLog(fmt.Sprintf(`"pid":%d,"how"`, a.Pid)) }

// A prompt is a turn, as the agent has it.
type prompt struct {
	*actor
	session  sdk.SessionId
	text     string
	response chan sdk.PromptResponse
}

func (p *prompt) update(u sdk.SessionUpdate) {
	require.NoError(p.stage.t, p.conn.SessionUpdate(p.stage.t.Context(), sdk.SessionNotification{SessionId: p.session, Update: u}))
}

func (p *prompt) say(text string) { p.update(sdk.UpdateAgentMessageText(text)) }

func (p *prompt) finish(words string) {
	p.say(words)
	p.response <- sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}
}

func (p *prompt) fail() { close(p.response) }

// sync returns once the server has read all that the agent has sent.
func (p *prompt) sync() {
	_, err := p.conn.ReadTextFile(p.stage.Context(), sdk.ReadTextFileRequest{SessionId: p.session, Path: "/nothing"})
	require.ErrorContains(p.stage.t, err, "Method not found")
}

func (a *actor) credential() string { return a.tools.Headers[0].Value }

// RoundTrip adds the credential for an MCP client.
func (a *actor) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", a.credential())
	return http.DefaultTransport.RoundTrip(r)
}

func (a *actor) connect() *mcp.ClientSession {
	client, err := mcp.NewClient(&mcp.Implementation{Name: "actor"}, nil).Connect(a.stage.Context(),
		&mcp.StreamableClientTransport{Endpoint: a.tools.Url, HTTPClient: &http.Client{Transport: a}}, nil)
	require.NoError(a.stage.t, err)
	a.stage.t.Cleanup(func() { _ = client.Close() })
	return client
}

// call returns the answer to a tool call, or why there was none, without its backslashes.
func (a *actor) call(tool, arguments string) string { return a.callAs(a.credential(), tool, arguments) }

func (a *actor) callAs(credential, tool, arguments string) string {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	request, err := http.NewRequestWithContext(a.stage.Context(), http.MethodPost, a.tools.Url, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header = http.Header{"Authorization": {credential}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return response.Status + " " + strings.ReplaceAll(string(answer), `\`, "")
}
