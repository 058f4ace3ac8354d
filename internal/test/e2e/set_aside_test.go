package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// crashesToSetAside counts the first attempt's too.
const crashesToSetAside = 4

func skipOnPostgres(t *testing.T) {
	if rig.OnPostgres {
		t.Skip("each crash costs a lease's wait there, which the test of a turn pays already")
	}
}

func TestARequestThatKeepsKillingTheServerIsSetAside(t *testing.T) {
	t.Parallel()
	skipOnPostgres(t)
	for name, c := range map[string]struct{ keys, outcome string }{
		"a read":                     {"read_only: true", "nothing was applied"},
		"a write that may be redone": {"idempotent: 1h", "may or may not have been applied"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, w := deployRig(t, "exec sleep 600", c.keys)
			thread := approveDeploy(r, "service=poison")
			for attempt := 1; attempt <= crashesToSetAside; attempt++ {
				w.await("calls", strings.Repeat("[poison]\n", attempt))
				r.Restart()
			}
			thread.Wait(rig.Notice, "crashed several times")
			thread.Wait(rig.Card, c.outcome)
			assert.Equal(t, crashesToSetAside, strings.Count(w.read("calls"), "poison"))
			r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "Box arrived crushed")
		})
	}
}

func TestAfterAReadIsSetAsideItsThreadIsToldAndTheAgentMayNotRepeatIt(t *testing.T) {
	t.Parallel()
	skipOnPostgres(t)
	w := newWorkbench(t)
	program := w.write("dump", "#!/bin/sh\necho call >> calls\nexec sleep 600")
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if strings.Contains(p.Last(), "until a person speaks") {
			a.Say("I was stopped.")
		} else {
			a.Call("dump", "{}")
		}
	})
	r := rig.New(t, rig.Options{Binary: true, Model: model, Edits: []string{"\nactions:\n", `
actions:
  dump: {rules: [{allow: true}], run: {exec: {command: [` + program + `], dir: ` + w.dir + `, read_only: true}}}
`}})
	thread := r.Ask(rig.Support1, "dump it")
	for attempt := 1; attempt <= crashesToSetAside; attempt++ {
		w.await("calls", strings.Repeat("call\n", attempt))
		r.Restart()
	}
	thread.Wait(rig.Notice, "dump", "crashed several times")
	// The turn that waited for the read may have been set aside too.
	_, err := r.Sim.Wait(r.Context(), thread.Root.Channel, thread.Root.TS, func(m slacksim.Message) bool {
		return rig.Is(rig.Agent, "I was stopped.")(m) || rig.Is(rig.Notice, "that turn was set aside")(m)
	})
	require.NoError(t, err)
	assert.Len(t, r.Audit("allowed"), 1)
}

func TestATurnThatKeepsKillingTheServerIsSetAside(t *testing.T) {
	t.Parallel()
	hung := make(hang, 10)
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if !strings.Contains(p.Last(), "hello") {
			hung <- struct{}{}
			<-a.Context.Done()
			return
		}
		a.Say("Back again.")
	})
	r := rig.New(t, rig.Options{Binary: true, Model: model})
	thread := r.Ask(rig.Support1, "poison")
	for range crashesToSetAside {
		hung.await(t, r, 1)
		r.Restart()
	}
	thread.Wait(rig.Notice, "crashed several times", "Your message is kept")
	assert.Empty(t, hung)

	thread.Reply(rig.Support1, "hello")
	thread.Wait(rig.Agent, "Back again.")
}

func TestAnAnswerThatKeepsKillingTheServerIsSetAside(t *testing.T) {
	t.Parallel()
	skipOnPostgres(t)
	r := rig.New(t, rig.Options{Binary: true})
	lift := r.Sim.Fail("chat.postMessage", slacksim.Fault{Times: crashesToSetAside, Hold: make(chan struct{})})
	defer lift()
	thread := r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1")
	for attempt := 1; attempt <= crashesToSetAside; attempt++ {
		require.NoError(t, r.Sim.WaitCalls(r.Context(), "chat.postMessage", attempt))
		r.Restart()
	}
	thread.Wait(rig.Notice, "that answer was set aside")
	assert.Empty(t, thread.All(rig.Agent))
	thread.Drain(rig.Support1)
}
