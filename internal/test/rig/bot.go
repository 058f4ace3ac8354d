package rig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
)

// A Bot is one run of the server.
type Bot struct {
	// URL has no path.
	URL string
	// Process is nil for a bot in process.
	Process *os.Process
	// App is nil for the built program.
	App *app.App

	rig    *Rig
	log    *logBuffer
	stop   func()
	exited chan struct{}
	err    error
}

// Start starts the bot and has Slack deliver to it.
func (r *Rig) Start() {
	r.t.Helper()
	r.Sim.DropSockets()
	r.Bot = r.StartReplica(r.ConfigPath)
	if r.opts.Socket {
		require.NoError(r.t, r.Sim.WaitForSocket(r.Context()))
	} else {
		r.Sim.SetEventsURL(r.Bot.EventsURL())
	}
}

// Restart kills the bot and starts it again.
func (r *Rig) Restart() {
	r.t.Helper()
	r.Bot.Kill()
	r.Start()
}

// StartReplica starts a bot on a configuration file and waits until it listens.
func (r *Rig) StartReplica(configPath string) *Bot {
	r.t.Helper()
	b, err := r.TryStart(r.Context(), configPath)
	require.NoError(r.t, err)
	return b
}

// TryStart is [Rig.StartReplica] for a bot in process that may fail to start, or be given
// up on through ctx.
func (r *Rig) TryStart(ctx context.Context, configPath string) (*Bot, error) {
	r.t.Helper()
	b := &Bot{rig: r, log: newLogBuffer(), exited: make(chan struct{})}
	if r.opts.Binary {
		b.spawn(configPath)
	} else if err := b.runHere(ctx, configPath); err != nil {
		return nil, err
	}
	r.t.Cleanup(func() {
		b.Kill()
		if log := b.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") || r.t.Failed() {
			r.t.Errorf("the bot's log:\n%.20000s", log)
		}
	})
	var serving struct{ Listen string }
	require.NoError(r.t, json.Unmarshal([]byte(b.WaitLog(`"msg":"serving"`)), &serving))
	b.URL = "http://" + serving.Listen
	return b, nil
}

func (r *Rig) load(path string) (*config.Config, error) {
	getenv := func(name string) (string, bool) { value, ok := r.Env[name]; return value, ok }
	cfg, err := config.Load(path, config.Options{Getenv: getenv, Root: r.Root})
	if err == nil && r.adjust != nil {
		r.adjust(cfg)
	}
	if r.opts.Loaded != nil {
		r.opts.Loaded(cfg)
	}
	return cfg, err
}

func (b *Bot) runHere(ctx context.Context, configPath string) error {
	r := b.rig
	bot, err := app.Open(ctx, app.Options{
		Load:   func() (*config.Config, error) { return r.load(configPath) },
		Logger: slog.New(slog.NewJSONHandler(b.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Clock:  r.Clock, AroundCommit: r.opts.AroundCommit, AroundCall: r.opts.AroundSQL, Drain: r.opts.Drain,
	})
	if err != nil {
		return err
	}
	b.App = bot
	ctx, b.stop = context.WithCancel(context.Background())
	go b.await(func() error { return bot.Run(ctx) })
	return nil
}

func (b *Bot) spawn(configPath string) {
	cmd := b.rig.Command("serve", "--config", configPath)
	cmd.Stderr = b.log
	require.NoError(b.rig.t, cmd.Start())
	b.Process = cmd.Process
	b.stop = func() { _ = cmd.Process.Signal(syscall.SIGTERM) }
	go b.await(cmd.Wait)
}

func (b *Bot) await(exit func() error) {
	b.err = exit()
	close(b.exited)
}

// EventsURL is where Slack delivers.
func (b *Bot) EventsURL() string { return b.URL + "/slack/events" }

// Stop shuts the bot down as SIGTERM does, and expects a clean exit.
func (b *Bot) Stop() {
	b.rig.t.Helper()
	b.stop()
	<-b.exited
	require.NoError(b.rig.t, b.err)
}

// Kill sends SIGKILL. A bot in process has its running jobs cancelled instead.
func (b *Bot) Kill() {
	if b.Process != nil {
		_ = b.Process.Kill() // it may have exited
	} else {
		b.stop()
	}
	<-b.exited
}

// Log returns all that the bot has logged.
func (b *Bot) Log() string {
	log, _ := b.log.read()
	return log
}

// WaitLog returns the first line of the log that holds text.
func (b *Bot) WaitLog(text string) string {
	b.rig.t.Helper()
	ctx := b.rig.Context()
	for over := false; ; {
		log, grown := b.log.read()
		for line := range strings.Lines(log) {
			if strings.Contains(line, text) && strings.HasSuffix(line, "\n") {
				return line
			}
		}
		require.False(b.rig.t, over, "the bot never logged %q:\n%s", text, log)
		select {
		case <-grown:
		case <-b.exited:
			over = true
		case <-ctx.Done():
			over = true
		}
	}
}

// Command prepares a run of the built binary, with the rig's environment and no other.
func (r *Rig) Command(args ...string) *exec.Cmd {
	r.t.Helper()
	cmd := exec.Command(cmp.Or(r.Program, Binary(r.t)), args...)
	cmd.Dir, cmd.Env = r.Dir, []string{}
	for name, value := range r.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// Run runs the built binary to its end, and returns what it printed and its exit code.
func (r *Rig) Run(args ...string) (output string, code int) {
	r.t.Helper()
	cmd := r.Command(args...)
	var printed bytes.Buffer
	cmd.Stdout, cmd.Stderr = &printed, &printed
	require.NoError(r.t, cmd.Start())
	defer context.AfterFunc(r.Context(), func() { _ = cmd.Process.Kill() })()
	_ = cmd.Wait() // the code says how it went
	return printed.String(), cmd.ProcessState.ExitCode()
}

type logBuffer struct {
	mu    sync.Mutex
	text  strings.Builder
	grown chan struct{}
}

func newLogBuffer() *logBuffer { return &logBuffer{grown: make(chan struct{})} }

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.grown)
	l.grown = make(chan struct{})
	return l.text.Write(p)
}

func (l *logBuffer) read() (text string, grown <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String(), l.grown
}
