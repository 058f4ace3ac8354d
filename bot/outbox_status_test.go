package bot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const agentStatus, threadStatus = "agents.sessions.setStatus", "assistant.threads.setStatus"

func (d desk) untilWorking(thread *rig.Thread, working bool) {
	d.t.Helper()
	d.until(func() bool { return (d.Sim.Status(rig.Channel, thread.Root.TS) != "") == working })
}

func TestTheAgentStatusShowsUntilTheTurnEnds(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	p.untilWorking(thread, true)
	p.Sim.Fail(agentStatus, slacksim.Fault{})
	close(p.pieces)
	p.untilWorking(thread, false)
	assert.Zero(t, p.Sim.Calls(threadStatus))
}

func TestAnAppThatIsNoAgentShowsTheOlderStatus(t *testing.T) {
	p := newTeleprompter(t, func(c *slacksim.Config) {
		c.Scopes = []string{"chat:write", "app_mentions:read", "channels:history", "users:read"}
	})
	thread := p.Ask(rig.Support1, "speak")
	p.untilWorking(thread, true)
	close(p.pieces) // with nothing said, no post clears it
	p.untilWorking(thread, false)
	assert.Zero(t, p.Sim.Calls(agentStatus))
}

func TestTheOlderStatusStandsInWhileTheAgentStatusFails(t *testing.T) {
	p := newTeleprompter(t, nil)
	p.Sim.Fail(agentStatus, slacksim.Fault{Times: slacksim.Always})
	thread := p.Ask(rig.Support1, "speak")
	p.untilWorking(thread, true)
	close(p.pieces)
	p.untilWorking(thread, false)
}

func TestAReactionStandsInForAStatusThatSlackRefuses(t *testing.T) {
	p := newTeleprompter(t, nil)
	p.Sim.Fail(agentStatus, slacksim.Fault{Error: "feature_disabled", Times: slacksim.Always})
	p.Sim.Fail(threadStatus, slacksim.Fault{Error: "method_deprecated", Times: slacksim.Always})
	thread := p.Ask(rig.Support1, "speak")
	p.until(func() bool { return len(p.ThreadOf(thread.Root).Root.Reactions) == 1 })
	close(p.pieces)
	p.until(func() bool { return len(p.ThreadOf(thread.Root).Root.Reactions) == 0 })
}

func TestTheStopButtonNeedsStanding(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	p.untilWorking(thread, true)
	for user, why := range map[string]string{rig.Stranger: "not in Countersign's directory", rig.Support2: "Ask them to invite you"} {
		p.must(p.Sim.PressStop(p.Context(), user, thread.Root))
		p.Told(user, why)
	}
	assert.Empty(t, p.hungUp)

	p.must(p.Sim.PressStop(p.Context(), rig.Support1, thread.Root))
	thread.Wait(rig.Notice, "support1 stopped the agent")
	<-p.hungUp
	p.untilWorking(thread, false)
	assert.Len(t, p.Audit("control"), 1)
}

func TestTheStopButtonClearsAStatusThatWasLeftOn(t *testing.T) {
	p := newTeleprompter(t, nil)
	thread := p.Ask(rig.Support1, "speak")
	p.untilWorking(thread, true)
	p.Sim.Fail(agentStatus, slacksim.Fault{Times: 3})
	close(p.pieces)
	p.must(p.Sim.WaitCalls(p.Context(), agentStatus, 1+3))
	p.must(p.Sim.PressStop(p.Context(), rig.Support1, thread.Root))
	p.untilWorking(thread, false)
}
