package session_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const day = 24 * time.Hour

// requireContinuation checks that there were two sessions, the second naming the first.
func requireContinuation(t *testing.T, r *rig.Rig, why string) {
	t.Helper()
	opened, ended := r.Audit("session_opened"), r.Audit("session_ended")
	require.Len(t, opened, 2)
	require.Len(t, ended, 1)
	assert.Equal(t, opened[0].Session, ended[0].Session)
	assert.Equal(t, why, ended[0].Reason)
	assert.Equal(t, opened[0].Session, opened[1].Predecessor)
	assert.Equal(t, opened[0].Thread, opened[1].Thread)
	assert.Equal(t, opened[0].Person, opened[1].Person, "the owner")
}

func TestAReply90DaysLateContinuesTheSession(t *testing.T) {
	t.Parallel()
	model := counter(t)
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Support1, "the customer's word is heliotrope")
	thread.Wait(rig.Agent, "answer 1.")
	thread.Reply(rig.Support1, "invite <@"+rig.Support2+">")
	thread.Wait(rig.Notice, "invited")

	r.Clock.Advance(day)
	r.Bot.WaitLog("session is over")
	r.Clock.Advance(90 * day)
	r.Restart()
	thread.Ask(rig.Support2, "what was the word?")
	thread.Reply(rig.Support1, "yes, what was it?")
	thread.Wait(rig.Agent, "answer 3.")
	assert.Regexp(t, `(?s)heliotrope.*answer 1\..*what was the word.*answer 2\..*what was it`, model.Newest().Text())
	requireContinuation(t, r, "idle")
}

func TestAnApprovalAfterTheEndContinuesTheSession(t *testing.T) {
	for why, end := range map[string]func(*rig.Rig, *rig.Thread){
		"idle": func(r *rig.Rig, _ *rig.Thread) {
			r.Clock.Advance(2 * day)
			r.Bot.WaitLog("session is over")
		},
		"asked": func(_ *rig.Rig, thread *rig.Thread) {
			thread.Reply(rig.Support1, "end")
			thread.Wait(rig.Notice, "support1 ended this session")
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
				switch {
				case len(p.Messages) == 2:
					a.Call("set_priority", `{"ticket_id":"TKT-1","priority":"high"}`)
				case strings.Contains(p.Last(), `"state":"applied"`):
					a.Say("It is done.")
				default:
					a.Say("I have asked.")
				}
			})
			r := rig.New(t, rig.Options{Model: model})
			thread := r.Ask(rig.Support1, "the jars cannot wait")
			card := thread.Wait(rig.Card)
			thread.Wait(rig.Agent, "I have asked.")

			end(r, thread)
			r.Click(rig.Lead2, card, "Approve")
			thread.Wait(rig.Agent, "It is done.")
			assert.Regexp(t, `(?s)the jars cannot wait.*"state":"pending".*I have asked.*"outcome".*"approvers":\["lead2"\]`, model.Newest().Text())
			assert.Equal(t, "high", r.Priority("TKT-1"))
			requireContinuation(t, r, why)
		})
	}
}

func TestActivityKeepsASessionLive(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1")
	for range 3 {
		thread.Drain(rig.Support1)
		r.Clock.Advance(20 * time.Hour)
	}
	thread.Reply(rig.Support1, "status")
	thread.Wait(rig.Notice, "is live")

	r.Clock.Advance(5 * time.Hour)
	thread.Reply(rig.Support1, "status")
	thread.Wait(rig.Notice, "has ended")
	assert.Len(t, r.Audit("session_opened"), 1)
	assert.Len(t, r.Audit("session_ended"), 1)
}

func TestTheAgentHearsExpiredNotDenied(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, raise)
	thread.Wait(rig.Card)
	r.Bot.Kill()
	r.Clock.Advance(3 * day)
	r.Start()

	assert.Empty(t, thread.Wait(rig.Card, "Expired").Buttons())
	thread.Wait(rig.Agent, "expired")
	assert.Len(t, r.Audit("expired"), 1)
}
