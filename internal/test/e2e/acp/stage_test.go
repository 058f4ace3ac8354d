package acp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const raise = `{"ticket_id":"TKT-1","priority":"high"}`

// A stage is a rig whose agent is played by the test, through real processes.
type stage struct {
	*rig.Rig
	t       *testing.T
	homes   string
	prompts chan *prompt
	starts  atomic.Int64
	// quirk is how the next processes misbehave.
	quirk atomic.Value
}

type quirk string

const (
	crashes     quirk = "crashes"
	lacksMCP    quirk = "lacks MCP"
	lacksKey    quirk = "lacks a key"
	cannotLoad  quirk = "cannot load"
	failsToLoad quirk = "fails to load"
	diesLoading quirk = "dies loading"
)

// newStage takes more keys for the agent. Those that start with a space go under env.
func newStage(t *testing.T, keys ...string) *stage {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	self, err := os.Executable()
	require.NoError(t, err)
	s := &stage{t: t, homes: t.TempDir(), prompts: make(chan *prompt)}
	require.NoError(t, os.Chmod(s.homes, 0o700))
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.play(conn)
		}
	}()
	s.Rig = rig.New(t, rig.Options{Edits: []string{"kind: commands", fmt.Sprintf(
		"kind: acp\n  command: [%q, '{home}']\n  dir: %q\n  env:\n    RELAY_TO: %s\n  %s\n", self, s.homes, listener.Addr(), strings.Join(keys, "\n  "))}})
	return s
}

func (s *stage) play(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	a := &actor{stage: s, wire: conn, ready: make(chan struct{}), cancelled: make(chan struct{}, 1)}
	a.quirk, _ = s.quirk.Load().(quirk)
	reader := bufio.NewReader(conn)
	line, _ := reader.ReadBytes('\n')
	if s.starts.Add(1); json.Unmarshal(line, &a.birth) != nil || a.quirk == crashes {
		return
	}
	a.conn = sdk.NewAgentSideConnection(a, conn, reader)
	a.conn.SetLogger(slog.New(slog.DiscardHandler))
	close(a.ready)
	<-a.conn.Done()
}

// next waits for the agent to be prompted.
func (s *stage) next() *prompt {
	s.t.Helper()
	return await(s.Context(), s.t, s.prompts)
}

// chat has one whole turn in a new thread.
func (s *stage) chat(text string) (*rig.Thread, *prompt) {
	s.t.Helper()
	th := s.Ask(rig.Support1, text)
	return th, s.answer(th, "Heard the opening.")
}

// answer ends the next turn with words, and waits until they are posted.
func (s *stage) answer(th *rig.Thread, words string) *prompt {
	s.t.Helper()
	p := s.next()
	p.finish(words)
	th.Wait(rig.Agent, words)
	return p
}

func await[T any](ctx context.Context, t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-ctx.Done():
		require.FailNow(t, "waited too long")
	}
	return value
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}
