package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os/exec"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/process"
	"github.com/countersign-dev/countersign/session"
)

// What no second attempt would cure.
const (
	errNoProgram = session.Fault("Its program cannot be started; the server's log has the cause.")
	errVersion   = session.Fault("Its program speaks another version of the Agent Client Protocol.")
	errNoMCP     = session.Fault("Its program cannot use an MCP server over HTTP, so it could propose nothing.")
	errSignIn    = session.Fault("Its program is not signed in to a model. An operator has to give it a key.")
)

// A program is one process, serving one thread.
type program struct {
	conn    *sdk.Connection
	client  *client
	tools   *toolServer
	folder  folder
	secrets backend.Secrets
	log     *slog.Logger
	kill    context.CancelFunc
	exited  chan struct{}

	memory memory
}

// start runs the command in a thread's folder. The caller must end the program.
func (a *Agent) start(f folder, tools []*mcp.Tool, log *slog.Logger) (*program, error) {
	server, err := serveTools(tools)
	if err != nil {
		return nil, err
	}
	p := &program{tools: server, folder: f, secrets: backend.Secrets{server.token}, exited: make(chan struct{})}
	env := []string{"HOME=" + f.home(), "TMPDIR=" + f.temp()}
	for _, variable := range a.cfg.Env {
		name, value, _ := strings.Cut(variable, "=")
		if value == "{random}" {
			value = rand.Text()
		}
		env = append(env, name+"="+value)
		p.secrets = append(p.secrets, value)
	}
	argv := slices.Clone(a.cfg.Command)
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "{home}", f.home())
	}
	var life context.Context
	life, p.kill = context.WithCancel(context.Background())
	cmd := process.Command(life, argv, env, f.work())
	if err := p.run(cmd, log); err != nil {
		p.kill()
		server.close()
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			log.Error("cannot start the agent's program", "error", err)
			return nil, fmt.Errorf("%w (%w)", errNoProgram, err)
		}
		return nil, err
	}
	return p, nil
}

func (p *program) run(cmd *exec.Cmd, log *slog.Logger) error {
	diary := &diary{log: log, secrets: p.secrets}
	cmd.Stderr = diary
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return errors.Join(err, stdin.Close())
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.log = log.With("pid", cmd.Process.Pid)
	p.log.Info("the agent's program has started")
	p.client = newClient(stdout, diary)
	p.conn = sdk.NewConnection(p.client.answer, stdin, p.client)
	p.conn.SetLogger(slog.New(slog.DiscardHandler)) // it would quote the program, unbounded
	go func() {
		<-p.conn.Done()
		p.kill()
	}()
	go func() {
		_ = cmd.Wait() // the state says how it went
		process.Reap(cmd)
		p.tools.close()
		diary.flush()
		p.log.Info("the agent's program has ended", "how", cmd.ProcessState.String())
		close(p.exited)
	}()
	return nil
}

func (p *program) alive() bool {
	select {
	case <-p.conn.Done():
		return false
	case <-p.exited:
		return false
	default:
		return true
	}
}

// end returns once the process and its group are gone.
func (p *program) end() {
	p.kill()
	<-p.exited
}

// ask makes a request, and kills a program that has not answered when ctx ends: one
// that does not read would block the write for ever.
func ask[Response, Request any](ctx context.Context, p *program, method string, request Request) (Response, error) {
	defer context.AfterFunc(ctx, p.kill)()
	response, err := sdk.SendRequest[Response](p.conn, ctx, method, request)
	if failure, ok := errors.AsType[*sdk.RequestError](err); ok && failure.Code == sdk.NewAuthRequired(nil).Code {
		return response, errSignIn
	} else if err != nil {
		return response, fmt.Errorf("%s: %.1000s", method, p.secrets.Redact(err.Error()))
	}
	return response, nil
}

// greet offers no capability: no files, no terminal and no questions to people.
func (p *program) greet(ctx context.Context) (canLoad bool, err error) {
	hello, err := ask[sdk.InitializeResponse](ctx, p, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	switch {
	case err != nil:
		return false, err
	case hello.ProtocolVersion != sdk.ProtocolVersionNumber:
		return false, errVersion
	case !hello.AgentCapabilities.McpCapabilities.Http:
		return false, errNoMCP
	}
	return hello.AgentCapabilities.LoadSession, nil
}
