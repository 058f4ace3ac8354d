package acp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// pending has two turns, the second of which leaves a card.
func (s *stage) pending() (th *rig.Thread, p *prompt, approve func()) {
	th, _ = s.chat("the code word is marmalade")
	th.Reply(rig.Support1, "raise it")
	p = s.next()
	require.Contains(s.t, p.call("set_priority", raise), "pending")
	p.finish("I have asked.")
	th.Wait(rig.Agent, "I have asked.")
	return th, p, func() { s.Click(rig.Lead1, th.Wait(rig.Card), "Approve") }
}

func TestASessionIsLoadedAfterACrash(t *testing.T) {
	for name, crash := range map[string]func(*stage, *prompt){
		"of the agent":  func(_ *stage, p *prompt) { p.kill() },
		"of the server": func(s *stage, _ *prompt) { s.Restart() },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, "meta: {vendor: true}")
			th, before, approve := s.pending()
			crash(s, before)
			await(s.Context(), t, before.conn.Done())
			approve()
			after := s.answer(th, "It is done.")
			assert.True(t, after.loaded)
			assert.Equal(t, before.session, after.session)
			assert.Equal(t, before.meta, after.meta)
			assert.NotEqual(t, before.credential(), after.credential())
			assert.Contains(t, after.text, `"state":"applied"`)
			assert.NotContains(t, after.text, "marmalade", "it remembers that")
			assert.Empty(t, th.All(rig.Agent, "A replay."))
		})
	}
}

func TestASessionThatCannotBeLoadedIsRebuilt(t *testing.T) {
	for name, spoil := range map[string]func(*stage, *prompt){
		"it has no load": func(s *stage, _ *prompt) { s.quirk.Store(cannotLoad) },
		"its load fails": func(s *stage, _ *prompt) { s.quirk.Store(failsToLoad) },
		"it dies of it":  func(s *stage, _ *prompt) { s.quirk.Store(diesLoading) },
		"its folder is gone": func(s *stage, p *prompt) {
			require.NoError(s.t, os.RemoveAll(filepath.Dir(p.Home)))
		},
		"its actions changed": func(s *stage, _ *prompt) {
			s.Edit("Read one ticket.", "Read a ticket.")
			s.Restart()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			th, before, approve := s.pending()
			before.kill()
			spoil(s, before)
			approve()
			after := s.answer(th, "It is done.")
			assert.False(t, after.loaded)
			assert.Regexp(t, `(?s)You are Helpdesk agent.*marmalade.*Heard the opening.*"state":"pending".*I have asked.*"state":"applied"`, after.text)
			assert.NoFileExists(t, filepath.Join(after.Home, string(before.session)))
		})
	}
}

func TestASessionThatAnotherReplicaHasOvertakenIsRebuilt(t *testing.T) {
	s := newStage(t)
	th, _ := s.chat("hello")
	elsewhere := filepath.Join(t.TempDir(), "homes")
	s.Edit(s.homes, elsewhere)
	s.Restart()
	th.Reply(rig.Support1, "said elsewhere")
	assert.False(t, s.answer(th, "Answered elsewhere.").loaded)

	s.Edit(elsewhere, s.homes)
	s.Restart()
	th.Reply(rig.Support1, "and back")
	back := s.answer(th, "Answered here.")
	assert.False(t, back.loaded)
	assert.Contains(t, back.text, "Answered elsewhere.")
}

func TestATurnThatIsKilledProposesNothingTwice(t *testing.T) {
	s := newStage(t)
	th, _ := s.chat("hello")
	th.Reply(rig.Support1, "raise it")
	p := s.next()
	first := p.call("set_priority", raise)
	p.kill()

	p = s.next()
	assert.True(t, p.loaded)
	assert.Regexp(t, `(?s)You were interrupted.*raise it.*"you_called".*"state":"pending"`, p.text)
	assert.Equal(t, first, p.call("set_priority", raise))
	p.finish("I have asked.")
	th.Wait(rig.Agent, "I have asked.")
	assert.Len(t, th.All(rig.Card), 1)
}

func TestASessionThatKeepsFailingIsLoadedOnceAndThenRebuilt(t *testing.T) {
	s := newStage(t)
	th, _ := s.chat("hello")
	th.Reply(rig.Support1, "again")
	s.next().fail()
	loaded := s.next()
	assert.True(t, loaded.loaded)
	loaded.fail()
	assert.False(t, s.answer(th, "At last.").loaded)
	assert.Empty(t, th.All(rig.Notice))
}

func TestARebuiltHistoryIsBounded(t *testing.T) {
	s := newStage(t)
	th, p := s.chat("the oldest message")
	for i := range 10 {
		th.Reply(rig.Support1, strings.Repeat("long ", 7000))
		s.answer(th, fmt.Sprintf("Answer %d.", i))
	}
	s.quirk.Store(cannotLoad)
	p.kill()
	th.Reply(rig.Support1, "the newest message")
	text := s.answer(th, "Rebuilt.").text
	assert.Less(t, len(text), 260<<10)
	assert.Regexp(t, `(?s)left out for length.*Answer 9.*the newest message`, text)
	assert.NotContains(t, text, "the oldest message")
}

func TestCrashesBackOffAndEndInANotice(t *testing.T) {
	s := newStage(t)
	s.quirk.Store(crashes)
	th := s.Ask(rig.Support1, "hello")
	require.Eventually(t, func() bool {
		s.Clock.Advance(time.Second)
		return len(th.All(rig.Notice, "The agent is not answering")) > 0
	}, 45*time.Second, 20*time.Millisecond)
	assert.EqualValues(t, 6, s.starts.Load())

	s.quirk.Store(quirk(""))
	th.Reply(rig.Support1, "try again")
	assert.Contains(t, s.answer(th, "Back.").text, "hello")
}

func TestWhatNoRetryWouldCureIsSaidAtOnce(t *testing.T) {
	s := newStage(t)
	for q, notice := range map[quirk]string{lacksMCP: "cannot use an MCP server", lacksKey: "not signed in"} {
		s.quirk.Store(q)
		s.Ask(rig.Support1, "hello").Wait(rig.Notice, notice)
	}
	s.Edit("command: [", "command: [./no-such-program, ")
	s.Restart()
	s.Ask(rig.Support1, "hello").Wait(rig.Notice, "cannot be started")
	assert.EqualValues(t, 2, s.starts.Load())
}

func TestATurnThatTakesTooLongIsEnded(t *testing.T) {
	s := newStage(t, "timeout: 2s")
	s.Ask(rig.Support1, "hello").Wait(rig.Notice, "It took more than 2s")
	s.Bot.WaitLog("program has ended")
}
