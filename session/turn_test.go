package session_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const raiseArguments = `{"ticket_id":"TKT-1","priority":"high"}`

// pusher proposes whenever it is told anything, and then repeats the server's answer.
func pusher(t *testing.T, arguments func() string) *rig.Model {
	return rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if p.Messages[len(p.Messages)-1].Role == "tool" {
			a.Say("`" + p.Last() + "`")
		} else {
			a.Call("set_priority", arguments())
		}
	})
}

func TestTheAgentMayNotProposeAgainUntilSomeoneSpeaks(t *testing.T) {
	for name, end := range map[string]func(*rig.Rig, *rig.Thread){
		"denial": func(_ *rig.Rig, th *rig.Thread) {
			th.Ask(rig.Lead2, "deny "+rig.RequestID(th.Wait(rig.Card))+" propose it again at once")
		},
		"cancel": func(_ *rig.Rig, th *rig.Thread) { th.Reply(rig.Support1, "cancel "+rig.RequestID(th.Wait(rig.Card))) },
		"expiry": func(r *rig.Rig, _ *rig.Thread) { r.Clock.Advance(3 * day) },
		"stop": func(r *rig.Rig, th *rig.Thread) {
			th.Reply(rig.Support1, "stop")
			r.Exec("UPDATE tickets SET subject = 'moved'")
			r.Click(rig.Lead2, th.Wait(rig.Card), "Approve")
		},
		"end": func(r *rig.Rig, th *rig.Thread) {
			th.Reply(rig.Support1, "end")
			r.Exec("UPDATE tickets SET subject = 'moved'")
			r.Click(rig.Lead2, th.Wait(rig.Card), "Approve")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, rig.Options{Model: pusher(t, func() string { return raiseArguments })})
			thread := r.Ask(rig.Support1, "raise it")
			thread.Wait(rig.Agent, "pending")

			end(r, thread)
			thread.Wait(rig.Agent, "until a person speaks again")
			require.Len(t, thread.All(rig.Card), 1)

			thread.Reply(rig.Support1, "do try again")
			assert.NotEqual(t, thread.All(rig.Card)[0].TS, thread.Wait(rig.Card, "Waiting for approval").TS)
		})
	}
}

func TestUnattendedTurnsAreCapped(t *testing.T) {
	t.Parallel()
	var proposals atomic.Int32
	r := rig.New(t, rig.Options{Model: pusher(t, func() string {
		n := proposals.Add(1)
		return fmt.Sprintf(`{"ticket_id":"TKT-1","priority":%q,"note":"round %d."}`, []string{"medium", "high"}[n%2], n)
	})})
	thread := r.Ask(rig.Support1, "go")
	for round := 1; round <= 11; round++ {
		r.Click(rig.Lead2, thread.Wait(rig.Card, fmt.Sprintf("round %d.", round)), "Approve")
	}
	thread.Wait(rig.Notice, "10 turns with no message from a person")
	assert.EqualValues(t, 11, proposals.Load())

	thread.Reply(rig.Support1, "go on")
	thread.Wait(rig.Card, "round 12.")
}

func TestATurnThatRunsAgainProposesAndAppliesNothingTwice(t *testing.T) {
	t.Parallel()
	// This model forgets what it has done, and hangs the first time that it has done it.
	var steps atomic.Int32
	hung := make(chan struct{})
	model := rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) {
		switch steps.Add(1) {
		case 1, 3:
			a.Call("set_priority", raiseArguments)
			a.Call("comment", `{"text":"hello"}`)
		case 2:
			close(hung)
			<-a.Context.Done()
		default:
			a.Say("Finished.")
		}
	})
	r := rig.New(t, rig.Options{Model: model, Edits: []string{"actions:\n", `actions:
  comment:
    description: Not idempotent, and with no once_per.
    args: {text: {type: string}}
    rules: [{allow: true}]
    run: {sql: {db: helpdesk, exec: "UPDATE tickets SET note = coalesce(note, '') || :text WHERE id = 'TKT-2'"}}
`}})
	thread := r.Ask(rig.Support1, "go")
	<-hung
	r.Restart()

	thread.Wait(rig.Agent, "Finished.")
	assert.Regexp(t, `(?s)"state":"pending".*"state":"applied"`, model.Prompts()[2].Text(), "it is shown what it had done")
	assert.Len(t, thread.All(rig.Card), 1)
	assert.Equal(t, "hello", r.Value("SELECT note FROM tickets WHERE id = 'TKT-2'"))
}

func TestAHungModelBlocksNoCardTimerOrControl(t *testing.T) {
	t.Parallel()
	hung, released := make(chan struct{}), make(chan struct{})
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch {
		case len(p.Messages) == 2:
			a.Call("set_priority", raiseArguments)
			a.Call("refund", `{"ticket_id":"TKT-2","amount_cents":24000}`)
		case strings.Contains(p.Last(), "after the stop"):
			a.Say("Back again.")
		default:
			close(hung)
			<-a.Context.Done()
			close(released)
		}
	})
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Support1, "go")
	<-hung
	thread.Reply(rig.Support1, "queued behind the hung turn")

	r.Click(rig.Finance1, thread.Wait(rig.Card, "Refund"), "Approve")
	thread.Wait(rig.Card, "Refund", "Applied")
	r.Clock.Advance(3 * day)
	thread.Wait(rig.Card, "priority", "Expired")

	thread.Reply(rig.Support1, "stop")
	<-released
	thread.Reply(rig.Support1, "after the stop")
	thread.Wait(rig.Agent, "Back again.")
	assert.Len(t, model.Prompts(), 3, "the turns that were waiting are dropped")
	assert.Contains(t, model.Newest().Text(), `"state":"expired"`, "but what began them stays in the history")
}

func TestAskingWhyLeavesTheRequestPending(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, raise)
	id := rig.RequestID(thread.Wait(rig.Card))
	thread.Reply(rig.Support1, "why?")
	thread.Wait(rig.Agent, "I take commands")
	thread.Reply(rig.Support1, "status")
	thread.Wait(rig.Notice, id+" is pending")
}

// Each commit from mention to reply is lost in one run, and lands but reports failure in another.
func TestAnyOneCommitCanFail(t *testing.T) {
	for nth := int32(1); nth <= 9; nth++ {
		for _, lands := range []bool{false, true} {
			t.Run(fmt.Sprintf("commit %d lands %t", nth, lands), func(t *testing.T) {
				t.Parallel()
				var armed atomic.Bool
				var commits atomic.Int32
				r := rig.New(t, rig.Options{AroundCommit: func(commit func() error) error {
					if !armed.Load() || commits.Add(1) != nth {
						return commit()
					}
					if lands {
						return errors.Join(commit(), errors.New("injected"))
					}
					return errors.New("injected")
				}})
				armed.Store(true)
				thread := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
				r.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
				thread.Wait(rig.Card, "Applied")
				thread.Wait(rig.Agent, "was applied")
				thread.Drain(rig.Support1)

				require.GreaterOrEqual(t, commits.Load(), nth)
				assert.Len(t, thread.All(rig.Card), 1)
				assert.Len(t, thread.All(rig.Agent, "was applied"), 1)
				assert.Equal(t, "1", r.Value("SELECT count(*) FROM refunds"))
				assert.Len(t, r.Audit("proposed"), 1)
				assert.Len(t, r.Audit("applied"), 1)
			})
		}
	}
}

func TestADuplicateCommitsNothing(t *testing.T) {
	t.Parallel()
	var frozen atomic.Bool
	r := rig.New(t, rig.Options{
		Edits: []string{"slack:\n", "slack:\n  catch_up: 0s\n"},
		AroundCommit: func(commit func() error) error {
			if frozen.Load() {
				return errors.New("frozen")
			}
			return commit()
		},
	})
	thread := r.Ask(rig.Support1, raise)
	thread.Wait(rig.Card)

	frozen.Store(true)
	assert.NoError(t, r.Sim.Redeliver(r.Context(), thread.Root), "it is acknowledged with no commit to be had")
	assert.Error(t, r.Sim.Click(r.Context(), rig.Lead2, thread.Wait(rig.Card), "Approve"), "which something new is not")
}
