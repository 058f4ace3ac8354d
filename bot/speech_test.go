package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A teleprompter is a model that answers "speak" with what a test feeds it, and
// parrots anything else.
type teleprompter struct {
	desk
	pieces chan string
	hungUp chan struct{}
}

// breakDown makes the model's stream fail.
const breakDown = "\x00"

func newTeleprompter(t *testing.T, workspace func(*slacksim.Config)) teleprompter {
	p := teleprompter{pieces: make(chan string), hungUp: make(chan struct{}, 8)}
	p.desk = newDesk(t, rig.Options{Workspace: workspace, Model: rig.NewModel(t, func(prompt rig.Prompt, a *rig.Answer) {
		if text := newestMessage(prompt).Text; text != "speak" {
			a.Say("re: " + text)
			return
		}
		for {
			select {
			case piece, more := <-p.pieces:
				if !more {
					return
				} else if piece == breakDown {
					_, _ = a.Raw().Write([]byte("data: {broken\n\n"))
					return
				}
				a.Say(piece)
			case <-a.Context.Done():
				p.hungUp <- struct{}{}
				return
			}
		}
	})})
	return p
}

// stream feeds a piece, and then spaces, with time passing, until a draft shows it.
func (p teleprompter) stream(thread *rig.Thread, piece, shown string) slacksim.Message {
	p.t.Helper()
	p.pieces <- piece
	require.Eventually(p.t, func() bool {
		if len(thread.All(rig.Agent, shown)) > 0 {
			return true
		}
		p.Clock.Advance(time.Second)
		p.pieces <- " "
		return false
	}, patience, 10*poll)
	return thread.Wait(rig.Agent, shown)
}

func finished(m slacksim.Message) bool {
	return rig.Is(rig.Agent, "THE-END")(m) && !strings.Contains(m.PlainText(), "unfinished")
}

// The rig fails any test in which a message pings or is previewed.
func TestAnAnswerGrowsInPlaceAndSetsNothingOff(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	first := p.stream(thread, "Hello <!channel> https://example.com/first", "/first")
	assert.Contains(t, first.PlainText(), "Helpdesk agent, in its own words (unfinished)")
	assert.Equal(t, first.TS, p.stream(thread, "@here [see](https://example.com/?secret)", "?secret").TS)

	p.pieces <- "https://example.com/last THE-END"
	close(p.pieces)
	assert.Equal(t, first.TS, p.await(thread, finished).TS)
	assert.Len(t, thread.All(rig.Agent), 1)
}

func TestAQuickAnswerHasLinksThatAreNotPreviewed(t *testing.T) {
	d := newDesk(t, rig.Options{Model: newParrot(t)})
	m := d.Ask(rig.Support1, "<https://example.com/a>").Wait(rig.Agent)
	assert.Contains(t, string(m.Blocks), `"type":"link"`)
	assert.Zero(t, m.Updates)
}

func TestALongAnswerSplitsWithCodeAndTablesIntact(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	code := strings.Repeat("fmt.Println(\"a line of code\")\n", 150)
	p.stream(thread, "```\n"+code+"halfway()\n", "halfway()")
	p.Sim.Fail(postMessage, slacksim.Fault{Landed: true})
	p.pieces <- code + "```\n\n| Item | N |\n|-|-|\n| Jars | 12 |\n\nTHE-END"
	close(p.pieces)
	p.await(thread, finished)

	parts, lines := thread.All(rig.Agent), 0
	require.Greater(t, len(parts), 2)
	for _, m := range parts {
		assert.Contains(t, m.Text, "in its own words")
		assert.NotContains(t, m.PlainText(), "unfinished")
		if n := strings.Count(m.PlainText(), `fmt.Println("a line of code")`); n > 0 {
			assert.Contains(t, string(m.Blocks), "rich_text_preformatted")
			lines += n
		}
	}
	assert.Equal(t, 300, lines)
	assert.Contains(t, parts[len(parts)-1].PlainText(), "Item | N\n-----|---\nJars | 12")
}

func TestAnAnswerOfEndlessPartsIsCutAndSaysSo(t *testing.T) {
	p := newTeleprompter(t, func(c *slacksim.Config) { c.NoEcho = true })
	thread := p.Ask(rig.Support1, "speak")
	p.pieces <- strings.Repeat("- a\n", 8000)
	close(p.pieces)
	thread.Wait(rig.Agent, "the rest is too long to show")
	assert.Len(t, answers(thread), 40)
}

func TestAnAnswerWhoseDraftWasDeletedIsPostedWhole(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	p.stream(thread, "To begin", "To begin")
	p.pieces <- "THE-END"
	p.must(p.Sim.Delete(p.Context(), thread.Wait(rig.Agent)))
	close(p.pieces)
	assert.Contains(t, p.await(thread, finished).PlainText(), "To begin")
	assert.Len(t, thread.All(rig.Agent), 1)
}

func TestStopInterruptsATurnAndLeavesItsDraftUnfinished(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	draft := p.stream(thread, "You should", "You should")
	thread.Reply(rig.Support1, "stop")
	<-p.hungUp
	notice := thread.Wait(rig.Notice, "support1 stopped the agent")

	thread.Reply(rig.Support1, "again")
	assert.Greater(t, thread.Wait(rig.Agent, "re: again").TS, notice.TS)
	assert.Equal(t, draft.TS, thread.Wait(rig.Agent, "(unfinished)", "You should").TS)
}

func TestATurnThatRunsAgainReplacesItsDraft(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	p.stream(thread, strings.Repeat("A false start. ", 300)+"Halfway", "Halfway")
	p.Restart()
	<-p.hungUp
	p.pieces <- "THE-END"
	close(p.pieces)
	p.await(thread, finished)
	thread.Drain(rig.Support1)
	assert.Empty(t, thread.All(rig.Agent, "false start"))
	assert.Empty(t, thread.All(rig.Agent, "unfinished"))
}

func TestAFailedTurnLeavesItsDraftUnfinishedAndSaysWhy(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	p.stream(thread, "You should", "You should")
	p.hurry()
	go func() {
		for {
			select {
			case p.pieces <- breakDown:
			case <-t.Context().Done():
				return
			}
		}
	}()
	thread.Wait(rig.Notice, "The agent")
	assert.Len(t, thread.All(rig.Agent, "(unfinished)"), 1)
}

func TestMessagesSentDuringATurnAreAllAnsweredInOrder(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	p.pieces <- "re: one"
	thread.Reply(rig.Support1, "two")
	thread.Ask(rig.Lead1, "three")
	thread.Reply(rig.Support1, "four")
	close(p.pieces)
	assert.Equal(t, []string{"one", "two", "three", "four"}, answers(thread))
}

func TestDraftsLeaveMostOfSlacksEditsToCards(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	p.stream(thread, "first", "first")
	began := time.Now()
	for i := range 10 {
		word := fmt.Sprint("word", i)
		p.stream(thread, " "+word, word)
	}
	for range 25 {
		p.Clock.Advance(2 * time.Second)
		p.pieces <- " more"
	}
	p.pieces <- " THE-END"
	close(p.pieces)
	p.await(thread, finished)
	assert.LessOrEqual(t, p.Sim.Calls(updateMessage), 10+int(time.Since(began)/(3*time.Second))+1)
}
