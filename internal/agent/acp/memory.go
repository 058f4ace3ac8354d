package acp

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/session"
)

const (
	maxSessionID = 256
	loadPatience = time.Minute
)

// A bookmark says which of the program's sessions knows the thread, and how far.
type bookmark struct {
	Session sdk.SessionId `json:"session"`
	// Setup is a digest of what the session was told and given when it began.
	Setup string `json:"setup"`
	// Turn is the last that the session finished, or zero.
	Turn uint64 `json:"turn"`
	Size int    `json:"size"`
}

// A memory is what a running program knows.
type memory struct {
	bookmark
	// kept is the stored bookmark, when this program last agreed with it.
	kept string
	// size is roughly how many bytes the session holds.
	size int
	// loaded is true until a session that was loaded has finished a turn.
	loaded bool
	// interrupted is true if it was told of a turn that it has not finished.
	interrupted bool
}

// prepare leaves a program with a session in the seat: the one that is running, else one
// that loads its session, else a new one that knows nothing.
func (a *Agent) prepare(ctx context.Context, s *seat, turn *session.Turn) error {
	kept, err := turn.Bookmark(ctx)
	if err != nil {
		return err
	}
	tools := toolsOf(turn.Actions())
	setup, err := a.digest(tools)
	if err != nil {
		return err
	}
	// The bookmark moves without this program when another replica takes a turn.
	if p := s.program; p != nil && p.alive() && p.memory.kept == kept && p.memory.Setup == setup {
		return nil
	}
	s.vacate()
	log := a.cfg.Logger.With("thread", s.thread)
	f, err := a.folder(s.thread)
	if err != nil {
		log.Error("cannot use the agent's folder", "error", err)
		return errNoFolder
	}
	var mark bookmark
	if json.Unmarshal([]byte(kept), &mark) == nil && mark.Setup == setup && f.holds(kept) {
		if s.program, err = a.load(ctx, f, tools, mark, log); err == nil {
			s.program.memory = memory{bookmark: mark, kept: kept, size: mark.Size, loaded: true}
			log.Info("the agent's session was loaded")
			return nil
		} else if ctx.Err() != nil {
			return err
		}
		log.Info("the agent's session cannot be loaded, and is rebuilt from the history", "error", err)
	}
	if s.program, err = a.begin(ctx, f, tools, log); err == nil {
		s.program.memory.Setup, s.program.memory.kept = setup, kept
	}
	return err
}

// digest changes with an action's name, description or arguments, and the next turn then replaces
// the process. It leaves out the environment, so that a key can be rotated.
func (a *Agent) digest(tools []*mcp.Tool) (string, error) {
	data, err := json.Marshal(struct {
		Command      []string
		Meta         sdk.Meta
		Instructions string
		Tools        []*mcp.Tool
	}{a.cfg.Command, a.cfg.Meta, a.cfg.Instructions, tools})
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16]), err
}

func (a *Agent) load(ctx context.Context, f folder, tools []*mcp.Tool, mark bookmark, log *slog.Logger) (*program, error) {
	// A load that hangs must leave time to rebuild.
	ctx, cancel := context.WithTimeout(ctx, min(loadPatience, a.cfg.Timeout/2))
	defer cancel()
	p, err := a.start(f, tools, log)
	if err != nil {
		return nil, err
	}
	canLoad, err := p.greet(ctx)
	if err == nil && !canLoad {
		err = errors.New("the program does not load sessions")
	}
	if err == nil {
		_, err = ask[struct{}](ctx, p, sdk.AgentMethodSessionLoad,
			sdk.LoadSessionRequest{SessionId: mark.Session, Cwd: f.work(), McpServers: p.tools.address(), Meta: a.cfg.Meta})
	}
	if err != nil {
		p.end()
		return nil, err
	}
	return p, nil
}

func (a *Agent) begin(ctx context.Context, f folder, tools []*mcp.Tool, log *slog.Logger) (*program, error) {
	if err := f.renew(); err != nil {
		return nil, err
	}
	p, err := a.start(f, tools, log)
	if err != nil {
		return nil, err
	}
	var made sdk.NewSessionResponse
	if _, err = p.greet(ctx); err == nil {
		made, err = ask[sdk.NewSessionResponse](ctx, p, sdk.AgentMethodSessionNew,
			sdk.NewSessionRequest{Cwd: f.work(), McpServers: p.tools.address(), Meta: a.cfg.Meta})
	}
	if err == nil && (made.SessionId == "" || len(made.SessionId) > maxSessionID) {
		err = errors.New("the program gave its session no usable ID")
	}
	if err != nil {
		p.end()
		return nil, err
	}
	p.memory.Session = made.SessionId
	return p, nil
}

// remember notes, in the folder and in the store, that the session has finished this
// turn. A crash between the two only costs a rebuild.
func (p *program) remember(ctx context.Context, turn *session.Turn) error {
	mark := p.memory.bookmark
	mark.Turn, mark.Size = turn.Input().Turn, p.memory.size
	kept, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	if err := p.folder.label(kept); err != nil {
		p.log.Warn("the agent's session will not be loaded again", "error", err)
	}
	if err := turn.SetBookmark(ctx, string(kept)); err != nil {
		return err
	}
	p.memory = memory{bookmark: mark, kept: string(kept), size: mark.Size}
	return nil
}

// abandon ends a program whose turn failed. A session that was loaded and then failed may
// be the cause, too long for its model or damaged, so it gets no second chance.
func (p *program) abandon() error {
	p.end()
	if p.memory.loaded {
		return p.folder.label(nil)
	}
	return nil
}
