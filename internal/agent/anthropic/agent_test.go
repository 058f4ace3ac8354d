package anthropic_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	ticket = `{"ticket_id":"TKT-1"}`
	raise  = `{"ticket_id":"TKT-1","priority":"high"}`
	refund = `{"ticket_id":"TKT-1","amount_cents":100}`
)

func TestAProposalIsApprovedAndEachPromptIsCachedForTheNext(t *testing.T) {
	t.Parallel()
	s := newServer(t, func(r request, a *reply) {
		switch {
		case strings.Contains(r.last(), "raise it"):
			a.say("Looking.")
			a.call("get_ticket", ticket)
			a.call("set_priority", raise)
		case strings.Contains(r.last(), `"state":"pending"`):
			a.say("I have asked.")
		default:
			a.say("All done.")
		}
	})
	r := s.bot(t, "instructions: Be kind.", "max_output_tokens: 999", "reasoning_effort: low", "headers: {anthropic-workspace-id: wrkspc_1}")
	thread := r.Ask(rig.Support1, "raise it")
	thread.Wait(rig.Agent, "Looking.")
	thread.Wait(rig.Agent, "I have asked.")
	r.Restart()
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Agent, "All done.")
	assert.Equal(t, "high", r.Priority("TKT-1"))

	requests := s.all()
	require.Len(t, requests, 3)
	first := requests[0]
	assert.Contains(t, first.header.Get("Authorization")+first.header.Get("X-Api-Key"), rig.ModelKey)
	assert.Equal(t, "wrkspc_1", first.header.Get("Anthropic-Workspace-Id"))
	assert.Equal(t, "low", first.Output.Effort)
	assert.Equal(t, 999, first.MaxTokens)
	assert.True(t, strings.HasSuffix(first.System[0].Text, "Be kind."))
	assert.JSONEq(t, `{"type":"object","additionalProperties":false,"required":["ticket_id"],
		"properties":{"ticket_id":{"type":"string","pattern":"^TKT-[0-9]+$"}}}`, string(first.Tools[0].InputSchema))
	assert.Contains(t, requests[1].text(), "Box arrived crushed")
	assert.Contains(t, requests[2].last(), `"state":"applied"`)
	for i, next := range requests[1:] {
		assert.Len(t, requests[i].blocks(), next.cached, "all of a prompt is in the cache for the next")
	}

	thread.Reply(rig.Support1, "status")
	thread.Wait(rig.Notice, fmt.Sprint("Tokens used: ", 3*replyTokens))
	r.Ask(rig.Support2, "elsewhere").Wait(rig.Agent)
	assert.Equal(t, len(first.Tools)+len(first.System), s.newest().cached, "threads share the tools and the system prompt")
}

func TestAnAnswerIsShownAsItGrows(t *testing.T) {
	t.Parallel()
	more := make(chan string)
	s := newServer(t, func(_ request, a *reply) {
		a.think("private thoughts")
		a.open(`{"type":"text","text":""}`)
		for text := range more {
			a.delta("text_delta", "text", text)
		}
		a.close(block{})
	})
	r := s.bot(t)
	thread := r.Ask(rig.Support1, "go")
	for ctx := r.Context(); len(thread.All(rig.Agent, "word")) == 0 && ctx.Err() == nil; <-time.After(10 * time.Millisecond) {
		more <- "word "
		r.Clock.Advance(time.Second)
	}
	assert.NotEmpty(t, thread.All(rig.Agent, "word"))
	more <- "THE-END"
	close(more)
	assert.NotContains(t, thread.Wait(rig.Agent, "word", "THE-END").PlainText(), "private")
}

func TestThinkingComesBackUnchangedWithinItsTurnOnly(t *testing.T) {
	t.Parallel()
	s := newServer(t, func(r request, a *reply) {
		switch r.number {
		case 1:
			a.think("Two <tickets> to read.")
			a.thinkInSecret()
			a.say("\n\n")
			a.call("get_ticket", ticket)
			a.call("get_ticket", `{"ticket_id":"TKT-2"}`)
		case 2:
			a.think("")
			a.say("One more.")
			a.call("refund", `{"ticket_id":"TKT-1","amount_cents":9007199254740993}`)
		default:
			a.say(fmt.Sprint("Answer ", r.number))
		}
	})
	thread := s.bot(t).Ask(rig.Support1, "go")
	thread.Wait(rig.Agent, "Answer 3")
	assert.Regexp(t, `(?s)signature_1_0.*opaque.*toolu_1_3.*toolu_1_4.*signature_2_0`, fmt.Sprint(s.newest().Messages))
	assert.Empty(t, thread.All(rig.Agent, "tickets"))

	thread.Reply(rig.Support1, "again")
	thread.Wait(rig.Agent, "Answer 4")
	assert.NotContains(t, fmt.Sprint(s.newest().Messages), "signature_")
	assert.Contains(t, fmt.Sprint(s.newest().Messages), "9007199254740993")
}

func TestAReplyThatDoesNotFinishProposesNothing(t *testing.T) {
	for reason, c := range map[string]struct {
		notice string
		shown  int
	}{"max_tokens": {"cut off at its length limit", 1}, "refusal": {"declined to reply", 0}, "a_reason_yet_to_come": {"cut off", 1}} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := newServer(t, func(r request, a *reply) {
				if r.number > 1 {
					a.say("Going on.")
					return
				}
				a.say("Refunding.")
				a.call("refund", refund)
				a.call("refund", `{"ticket_id":"TKT-2","amount_cents":1`)
				a.stop(reason)
			})
			r := s.bot(t)
			thread := r.Ask(rig.Support1, "go")
			thread.Wait(rig.Notice, c.notice)
			thread.Reply(rig.Support1, "and?")
			thread.Wait(rig.Agent, "Going on.")
			assert.Len(t, thread.All(rig.Agent, "Refunding.", "own words"), c.shown)
			assert.Equal(t, "0", r.Value("SELECT count(*) FROM refunds WHERE amount_cents <= 100"))
			assert.Empty(t, r.Audit("allowed"))
		})
	}
}

func TestBrokenArgumentsAreNotTakenForNone(t *testing.T) {
	t.Parallel()
	s := newServer(t, func(r request, a *reply) {
		if r.number == 1 {
			a.call("count", `{"only":`)
			a.call("count", "")
		} else {
			a.say("Counted.")
		}
	})
	edits := append(s.edits(), "\nactions:\n", `
actions:
  count: {description: Count., rules: [{allow: true}], run: {sql: {db: helpdesk, query: SELECT count(*) AS n FROM tickets}}}
`)
	rig.New(t, rig.Options{Edits: edits}).Ask(rig.Support1, "go").Wait(rig.Agent, "Counted.")
	assert.Regexp(t, `(?s)"state":"refused".*"state":"applied"`, s.newest().text())
}

// The server judges each request; the script only has to reach every odd shape.
func TestEveryHistoryIsOneThatTheAPITakes(t *testing.T) {
	t.Parallel()
	s := newServer(t, func(r request, a *reply) {
		switch r.number {
		case 1: // nothing at all, so two messages from a person follow each other
			a.event("ping", "")
		case 2: // the turn ends on a result
			a.say(" ")
			a.call("get ticket!", `[1]`)
			a.call("get_ticket", `{"a":"\ud800","a":1}`)
			a.call("get_ticket", ticket)
		case 3: // the turn ends on words that no person has answered
			a.say("Cut")
			a.stop("max_tokens")
		default:
			a.say(fmt.Sprint("Answer ", r.number))
		}
	})
	r := s.bot(t, "max_steps: 1")
	thread := r.Ask(rig.Support1, "one")
	for _, text := range []string{"two", "three", "four"} {
		thread.Reply(rig.Support1, text)
	}
	thread.Wait(rig.Agent, "Answer 4")
	assert.Equal(t, "{}", string(s.newest().Messages[3].Content[0].Input))

	r.Edit("max_steps: 1", "actions: []")
	r.Restart()
	thread.Reply(rig.Support1, "five")
	thread.Wait(rig.Agent, "Answer 5")
	assert.Empty(t, s.newest().Tools)
	assert.Regexp(t, `\{"you_called":.*Box arrived crushed`, s.newest().text())
}
