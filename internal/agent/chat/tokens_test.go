package chat_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// tokens asks for the session's status.
func tokens(t *testing.T, thread *rig.Thread) int {
	t.Helper()
	thread.Reply(rig.Support1, "status")
	used, err := strconv.Atoi(regexp.MustCompile(`Tokens used: (\d+)`).FindStringSubmatch(thread.Wait(rig.Notice, "Tokens used").PlainText())[1])
	require.NoError(t, err)
	return used
}

func TestTheCapKeepsAPaidAnswerAndANewSessionStartsAfresh(t *testing.T) {
	t.Parallel()
	r, model := start(t, func(p rig.Prompt, a *rig.Answer) {
		a.Say(fmt.Sprint("Answer ", len(p.Messages)/2))
		if p.StreamOptions != nil && p.StreamOptions.IncludeUsage {
			a.Bill(500, 100)
		}
	}, "max_tokens_per_session: 1000")
	thread := r.Ask(rig.Support1, "one")
	thread.Reply(rig.Support1, "two")
	answer, notice := thread.Wait(rig.Agent, "Answer 2"), thread.Wait(rig.Notice, "has used its 1000 tokens")
	assert.Less(t, answer.TS, notice.TS)
	assert.NotContains(t, notice.PlainText(), "could not finish")

	r.Restart()
	thread.Reply(rig.Support1, "three")
	thread.Wait(rig.Notice, "could not finish", "has used its 1000 tokens")
	assert.Len(t, model.Prompts(), 2)
	assert.Equal(t, 1200, tokens(t, thread))
	r.Ask(rig.Support2, "each session has its own count").Wait(rig.Agent)

	thread.Reply(rig.Support1, "end")
	thread.Reply(rig.Support1, "four")
	thread.Wait(rig.Agent, "Answer 3")
	thread.Reply(rig.Support1, "status")
	thread.Wait(rig.Notice, "Tokens used: 600")
}

func TestTheCapKeepsPaidProposals(t *testing.T) {
	t.Parallel()
	r, model := start(t, func(_ rig.Prompt, a *rig.Answer) {
		a.Say("Asking.")
		a.Call("set_priority", raise)
		a.Bill(1000, 0)
	}, "max_tokens_per_session: 1000")
	thread := r.Ask(rig.Support1, "go")
	thread.Wait(rig.Agent, "Asking.")
	thread.Wait(rig.Notice, "has used its 1000 tokens")
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Card, "Applied")
	assert.Len(t, model.Prompts(), 1)
}

func TestAServerThatCannotCountIsAskedOnceAndEstimated(t *testing.T) {
	t.Parallel()
	r, model := start(t, func(p rig.Prompt, a *rig.Answer) {
		if p.StreamOptions != nil {
			a.Fail(http.StatusUnprocessableEntity, "", "extra inputs are not permitted")
		} else {
			a.Say(fmt.Sprint("Answer ", len(p.Messages)/2))
		}
	})
	thread := r.Ask(rig.Support1, "one")
	thread.Reply(rig.Support1, strings.Repeat("x", 30_000))
	thread.Wait(rig.Agent, "Answer 2")
	assert.Len(t, model.Prompts(), 3)
	assert.InDelta(t, 12_500, tokens(t, thread), 1000)
}

func TestAStoppedReplyIsStillCounted(t *testing.T) {
	t.Parallel()
	r, _ := start(t, func(p rig.Prompt, a *rig.Answer) {
		if strings.Contains(p.Last(), "next") {
			a.Say("Next.")
			a.Bill(1, 0)
			return
		}
		for a.Context.Err() == nil {
			a.Say("Rambling. ")
			<-time.After(50 * time.Millisecond) // the pace of a model
		}
	})
	thread := r.Ask(rig.Support1, "go")
	thread.Wait(rig.Agent, "Rambling.")
	thread.Reply(rig.Support1, "stop")
	thread.Reply(rig.Support1, "next")
	thread.Wait(rig.Agent, "Next.")
	assert.Greater(t, tokens(t, thread), 500)
}
