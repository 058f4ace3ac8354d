package session_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var onlyAskers = []string{"idle_end: 24h", "requesters: askers"}

func TestWithAskersOnlyTheSenderIsARequester(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: onlyAskers})
	thread := r.Ask(rig.Lead1, "get_ticket ticket_id=TKT-1")
	thread.Wait(rig.Agent, "was applied")
	thread.Ask(rig.Lead2, raise)
	card := thread.Wait(rig.Card, "Waiting")

	r.Click(rig.Lead2, card, "Approve")
	r.Told(rig.Lead2, "nobody may decide their own")
	r.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "Applied")
}

func TestWithAskersAnOutcomeCountsAllWhoSpokeSinceItsProposal(t *testing.T) {
	t.Parallel()
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch last := p.Last(); {
		case strings.Contains(last, `"text":"refund"`):
			a.Call("refund", `{"ticket_id":"TKT-2","amount_cents":24000}`)
		case strings.HasPrefix(last, `{"outcome":`):
			a.Call("set_priority", `{"ticket_id":"TKT-1","priority":"high"}`)
		default:
			a.Say("Heard: " + strings.Trim(last[max(len(last)-10, 0):], `"}`))
		}
	})
	r := rig.New(t, rig.Options{Model: model, Edits: append([]string{"join: [leads]", "join: [support]"}, onlyAskers...)})
	thread := r.Ask(rig.Lead1, "long before")
	thread.Wait(rig.Agent, "before")
	thread.Ask(rig.Support1, "refund")
	refund := thread.Wait(rig.Card, "Refund")
	thread.Ask(rig.Lead2, "raise it afterwards")
	thread.Wait(rig.Agent, "wards")
	r.Click(rig.Finance1, refund, "Approve")
	thread.Wait(rig.Card, "Change the priority")

	proposed := r.Audit("proposed")
	assert.Equal(t, []string{"support1"}, proposed[0].Requesters)
	assert.Equal(t, []string{"support1", "lead2"}, proposed[1].Requesters)
}

// The model proposes a refund whenever it gets the chance.
func TestADecidersQuestionLeadsToNoProposal(t *testing.T) {
	t.Parallel()
	var answers atomic.Int32
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch last := p.Last(); {
		case strings.Contains(last, `"text":"raise"`):
			a.Call("set_priority", `{"ticket_id":"TKT-1","priority":"high"}`)
		case strings.HasPrefix(last, `{"action":`):
			a.Say(fmt.Sprint("Answer ", answers.Add(1), ": ", last))
		default:
			a.Call("refund", `{"ticket_id":"TKT-1","amount_cents":100}`)
		}
	})
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Support1, "raise")
	card := thread.Wait(rig.Card, "Waiting")
	r.Ask(rig.Lead1, "ask "+rig.RequestID(card)+" Why? Also refund it.")
	thread.Wait(rig.Agent, "Answer 2", "until a person speaks again")
	assert.Contains(t, model.Newest().Text(), `{"question":{"from":"lead1"`)

	r.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Agent, "Answer 3", "until a person speaks again")
	assert.Equal(t, "high", r.Priority("TKT-1"), "asking made no requester of lead1")
	assert.Equal(t, "0", r.Value("SELECT count(*) FROM refunds"))

	thread.Reply(rig.Support1, "go on")
	thread.Wait(rig.Notice, "Applied")
}

func TestAPauseWithMoreWordsIsSaidNotToBeOne(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	r.Ask(rig.Lead1, "pause all, the agent is misbehaving").Wait(rig.Agent, "I take commands")
	r.Told(rig.Lead1, "I have paused nothing")
	assert.Empty(t, r.Audit("paused"))
}

func TestTypedPausesAndGrantsSurviveARestart(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: []string{"expires: 72h}", "grant: {resource: args.ticket_id, times: 3}}"}})
	thread := r.Ask(rig.Support1, raise)
	id := rig.RequestID(thread.Wait(rig.Card, "Waiting"))
	thread.Reply(rig.Support1, "pause all")
	r.Told(rig.Support1, "Only an admin")
	r.Ask(rig.Lead1, "pause set_priority")
	r.Told(rig.Lead1, "Paused now: set_priority.")
	thread.Ask(rig.Lead2, "grant "+id)
	thread.Wait(rig.Card, "paused")

	r.Restart()
	thread.Reply(rig.Support1, "status")
	thread.Wait(rig.Notice, "Grant "+id, "3 more times", "Paused: set_priority")
	thread.Reply(rig.Support1, "pause the campaigns")
	thread.Wait(rig.Agent, "I take commands")
	r.Ask(rig.Lead1, "resume set_priority")
	thread.Wait(rig.Card, "Applied")

	thread.Reply(rig.Support1, "set_priority ticket_id=TKT-1 priority=low")
	thread.Wait(rig.Notice, "Applied", "lead2")
	thread.Reply(rig.Support1, "revoke "+id)
	r.Told(rig.Support1, "is revoked")
	thread.Reply(rig.Support1, raise)
	thread.Wait(rig.Card, "Waiting")
	assert.Equal(t, "low", r.Priority("TKT-1"))
}
