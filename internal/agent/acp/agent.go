// Package acp uses a program that speaks the Agent Client Protocol as the agent.
//
// Each thread has its own process, home folder and credential. The process sees none of the
// server's environment. It reaches the actions through an MCP server on loopback. That server
// proposes only in the process's thread, and only while a turn is running there.
//
// The client denies every permission request, and offers no files and no terminal. Only the
// program's messages reach the thread. The program may remember a conversation, but the stored
// history is what counts.
//
// This is not a sandbox. Unless its command starts one, the program can read all that the
// server's user can.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/session"
)

// Config says which program to run and how far to let it go.
type Config struct {
	// Command is an argv, in which {home} stands for the thread's home folder.
	Command []string
	// Env holds NAME=value. The values are kept out of the log. The value {random} is a
	// new password for each process.
	Env []string
	// Dir holds the threads' folders. Empty means a private one among the temporary files.
	Dir string
	// Meta is sent as _meta with each session, for settings that ACP has no place for.
	Meta         map[string]json.RawMessage
	Name         string
	Instructions string
	Timeout      time.Duration // of one turn
	Idle         time.Duration // before a process with no turn is ended
	MaxProcesses int
	Logger       *slog.Logger
}

// An Agent implements [session.Agent].
type Agent struct {
	cfg   Config
	pool  *pool
	mu    sync.Mutex
	swept time.Time
}

// New returns an agent. It starts nothing.
func New(cfg Config) *Agent {
	return &Agent{cfg: cfg, pool: newPool(cfg.MaxProcesses, cfg.Idle)}
}

// Close ends the idle processes, and has each of the others end with its turn.
func (a *Agent) Close() error {
	a.pool.close()
	return nil
}

const errCrowded = session.Fault("All of its processes are busy in other threads. Your message is kept: reply here to try again.")

// Respond takes one turn.
func (a *Agent) Respond(ctx context.Context, turn *session.Turn) (string, error) {
	waiting, cancel := context.WithTimeoutCause(ctx, a.cfg.Timeout, errCrowded)
	defer cancel()
	seat, err := a.pool.take(waiting, turn.Thread())
	if err != nil {
		return "", err
	}
	defer a.pool.leave(seat)

	late := session.Fault(fmt.Sprintf("It took more than %s. Reply here to let it go on.", a.cfg.Timeout))
	ctx, cancel = context.WithTimeoutCause(ctx, a.cfg.Timeout, late)
	defer cancel()
	words, err := a.respond(ctx, seat, turn)
	if err != nil && errors.Is(context.Cause(ctx), late) {
		return "", late
	}
	return words, err
}

func (a *Agent) respond(ctx context.Context, s *seat, turn *session.Turn) (string, error) {
	history, err := turn.History(ctx)
	if err != nil {
		return "", err
	}
	if err := a.prepare(ctx, s, turn); err != nil {
		return "", err
	}
	p := s.program
	prompt := a.compose(p.memory, history, turn.Input().Turn)
	p.memory.interrupted = true
	words, err := p.exchange(ctx, turn, prompt)
	if _, final := errors.AsType[session.Fault](err); err != nil && !final && ctx.Err() == nil {
		return "", errors.Join(err, p.abandon())
	}
	if err != nil {
		return "", err
	}
	return words, p.remember(ctx, turn)
}
