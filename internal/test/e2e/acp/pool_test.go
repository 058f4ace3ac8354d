package acp

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAnIdleProcessIsEnded(t *testing.T) {
	s := newStage(t, "idle: 10ms")
	th, p := s.chat("hello")
	p.awaitEnd()
	th.Reply(rig.Support1, "still there?")
	assert.True(t, s.answer(th, "Yes.").loaded)
}

func TestThreadsTakeTurnsAtTheCap(t *testing.T) {
	s := newStage(t, "max_processes: 1")
	first := s.Ask(rig.Support1, "first")
	busy := s.next()
	second := s.Ask(rig.Support2, "second")
	busy.call("get_ticket", `{"ticket_id":"TKT-1"}`)
	assert.EqualValues(t, 1, s.starts.Load())
	busy.finish("First done.")
	first.Wait(rig.Agent, "First done.")

	assert.NotContains(t, s.answer(second, "Second done.").text, "TKT-1")
	assert.ErrorIs(t, syscall.Kill(busy.Pid, 0), syscall.ESRCH)
}

func TestShuttingDownEndsEveryProcess(t *testing.T) {
	s := newStage(t)
	_, idle := s.chat("hello")
	s.Ask(rig.Support1, "hello")
	busy := s.next()
	s.Bot.Stop()
	for _, p := range []*prompt{idle, busy} {
		assert.ErrorIs(t, syscall.Kill(p.Pid, 0), syscall.ESRCH)
	}
}

func TestAReloadKeepsAProcessUntilItsAgentChanges(t *testing.T) {
	s := newStage(t, "  MODEL_KEY: dummy-first")
	th, first := s.chat("hello")
	s.Edit("leads: [lead1, lead2]", "leads: [lead1]", "  name: Helpdesk agent", "  name: Helpdesk agent\n  max_tokens_per_session: 1000000")
	th.Reply(rig.Support1, "still there?")
	busy := s.next()
	assert.Equal(t, first.Pid, busy.Pid)

	_, idle := s.chat("hello")
	s.Edit("dummy-first", "dummy-second")
	s.Bot.App.Reload(s.Context())
	idle.awaitEnd()
	assert.Contains(t, busy.call("get_ticket", `{"ticket_id":"TKT-1"}`), "TKT-1", "a turn keeps its process")
	busy.finish("Yes.")
	th.Wait(rig.Agent, "Yes.")
	busy.awaitEnd()

	th.Reply(rig.Support1, "and now?")
	assert.True(t, s.answer(th, "Again.").loaded)
}

func TestOnlyOurOldFoldersAreRemoved(t *testing.T) {
	s := newStage(t)
	_, old := s.chat("hello")
	_, recent := s.chat("hello")
	foreign := filepath.Join(s.homes, "foreign")
	require.NoError(t, os.Mkdir(foreign, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(foreign, "bookmark"), nil, 0o600))
	for _, folder := range []string{foreign, filepath.Dir(old.Home)} {
		require.NoError(t, os.Chtimes(filepath.Join(folder, "bookmark"), time.Time{}, time.Now().AddDate(0, 0, -8)))
	}
	s.Restart()
	s.chat("hello")
	assert.NoDirExists(t, old.Home)
	assert.DirExists(t, recent.Home)
	assert.DirExists(t, foreign)
}
