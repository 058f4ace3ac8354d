package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	opsChannel  = "C0OPS"
	idleChannel = "C0IDLE"
)

// withAgents starts a bot with these entries under `agents`, in a workspace of three channels.
func withAgents(t *testing.T, entries string, opts rig.Options) *rig.Rig {
	opts.Edits = append(opts.Edits, "agent:\n  kind: commands", "agents:"+entries+"\n#", "  name: Helpdesk agent", "")
	opts.Workspace = func(c *slacksim.Config) {
		c.Channels = append(c.Channels, slacksim.Channel{ID: opsChannel, Name: "ops"}, slacksim.Channel{ID: idleChannel, Name: "idle"})
	}
	return rig.New(t, opts)
}

func modelKeys(m *rig.Model) string {
	return fmt.Sprintf("kind: openai, model: scripted, base_url: %q, api_key: %s", m.URL, rig.ModelKey)
}

func askIn(r *rig.Rig, channel, text string) *rig.Thread {
	return r.Say(slacksim.Post{User: rig.Support1, Channel: channel, Text: r.Mention(text)})
}

func TestEachChannelGetsItsOwnAgentOrIsToldThereIsNone(t *testing.T) {
	t.Parallel()
	model := rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) { a.Say("From the model.") })
	r := withAgents(t, `
  desk: {`+modelKeys(model)+`, name: Desk model, channels: `+rig.Channel+`}
  ops: {kind: commands, name: Ops runner, channels: `+opsChannel+`, actions: [set_priority]}
  private: {kind: commands, name: Private reader, channels: direct_messages, actions: [get_ticket]}`, rig.Options{})

	askIn(r, rig.Channel, "hello").Wait(rig.Agent, "Desk model", "From the model.")
	assert.NotContains(t, askIn(r, opsChannel, "hello").Wait(rig.Agent, "Ops runner", "set_priority").PlainText(), "get_ticket")
	askIn(r, r.Sim.DM(rig.Support1), "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "Private reader", "Box arrived crushed")

	ops := askIn(r, opsChannel, "set_priority ticket_id=TKT-1 priority=high")
	r.Click(rig.Lead1, ops.Wait(rig.Card), "Approve")
	ops.Wait(rig.Agent, "Ops runner", "was applied")

	unserved := askIn(r, idleChannel, "hello")
	r.Told(rig.Support1, "No agent serves this conversation.")
	assert.Empty(t, unserved.All(rig.Agent))
	assert.Len(t, model.Prompts(), 1)

	r.Edit("\n  ops:", "\n  rest: {kind: commands, name: Stand-by, actions: []}\n  ops:")
	askIn(r, idleChannel, "refund ticket_id=TKT-1 amount_cents=1").Wait(rig.Agent, "Stand-by", "No actions")
	askIn(r, r.Sim.DM(rig.Support1), "hello").Wait(rig.Agent, "Private reader")
}

func TestAnAgentNeitherSeesNorReachesAnothersAction(t *testing.T) {
	t.Parallel()
	var reads atomic.Int32
	system := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reads.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"open": true}`)
	}))
	t.Cleanup(system.Close)
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if len(p.Messages) == 2 && !strings.Contains(p.Last(), "you_called") {
			a.Call("purge", "{}")
			a.Call("dream", "{}")
		} else {
			a.Say("Tried.")
		}
	})
	r := withAgents(t, `
  desk: {`+modelKeys(model)+`, channels: `+rig.Channel+`, actions: [get_ticket]}
  talk: {`+modelKeys(model)+`, channels: `+idleChannel+`, actions: []}
  ops: {`+modelKeys(model)+`, channels: `+opsChannel+`, actions: [purge]}`, rig.Options{Edits: []string{"\nactions:\n", `
actions:
  purge:
    description: Clears every note.
    facts: {gate: {http: {url: "` + system.URL + `/gate"}}}
    rules: [{approve: {by: [leads]}}]
    run: {sql: {db: helpdesk, exec: UPDATE tickets SET note = NULL}}
`}})

	for channel, tools := range map[string]int{rig.Channel: 1, idleChannel: 0} {
		thread := askIn(r, channel, "go")
		thread.Wait(rig.Agent, "Tried.")
		prompt := model.Newest()
		assert.Len(t, prompt.Tools, tools)
		assert.NotContains(t, fmt.Sprint(prompt.Messages[0]), "purge")
		for _, tool := range prompt.Tools {
			assert.Equal(t, "get_ticket", tool.Function.Name)
		}
		assert.Regexp(t, `(?s)There is no action \\"purge.*There is no action \\"dream`, prompt.Text(), "it is told the same of one that does not exist")
		assert.Empty(t, thread.All(rig.Card))
	}
	assert.Zero(t, reads.Load())

	askIn(r, opsChannel, "go").Wait(rig.Card)
	assert.EqualValues(t, 1, reads.Load())
}

func TestAnActionThatIsTakenAwayInMidTurnIsGone(t *testing.T) {
	t.Parallel()
	asked, reloaded := make(chan struct{}), make(chan struct{})
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if len(p.Messages) > 2 {
			a.Say("Tried.")
			return
		}
		close(asked)
		<-reloaded
		a.Call("refund", `{"ticket_id":"TKT-1","amount_cents":1}`)
	})
	r := withAgents(t, "\n  desk: {"+modelKeys(model)+", actions: [refund]}", rig.Options{})
	thread := r.Ask(rig.Support1, "go")
	<-asked
	r.Edit("actions: [refund]", "actions: [get_ticket]")
	r.Bot.WaitLog("configuration reloaded")
	close(reloaded)
	thread.Wait(rig.Agent, "Tried.")
	assert.Contains(t, model.Newest().Last(), "There is no action")
	assert.Empty(t, r.Audit("allowed"))
}

func TestDoctorTriesEachAgentsModel(t *testing.T) {
	t.Parallel()
	model := rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) { a.Call("ping", "{}") })
	messages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"type":"error","error":{"type":"not_found_error","message":"no such model for second-key"}}`, http.StatusNotFound)
	}))
	t.Cleanup(messages.Close)
	r := withAgents(t, `
  desk: {`+modelKeys(model)+`}
  ops: {kind: anthropic, model: scripted, base_url: "`+messages.URL+`", api_key: second-key, channels: `+opsChannel+`}`, rig.Options{Stopped: true})
	output, code := r.Run("doctor")
	require.Equal(t, 1, code, output)
	assert.Contains(t, output, "ok    model of desk: scripted answers and calls tools")
	assert.Regexp(t, `FAIL  model of ops: .*no such model for \[redacted\].*\n.*agents.ops.model`, output)
}
