package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestDoctorTriesServicesAndTheirChannels(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Stopped: true, Workspace: func(c *slacksim.Config) {
		c.Bots = []slacksim.Bot{{ID: "B0MONITOR"}}
		c.Channels = append(c.Channels, slacksim.Channel{ID: "C0ALERTS", BotAbsent: true})
	}, Edits: []string{
		"people:\n", "people:\n  monitor: {bot: B0MONITOR}\n  gone: {bot: B0GONE}\n  mirror: {bot: B0SIM}\n",
		"databases:\n", "triggers:\n  night: {from: monitor, channel: C0ALERTS, prompt: Look., actions: []}\ndatabases:\n",
	}})
	output, code := r.Run("doctor")
	assert.Equal(t, 1, code)
	for _, want := range []string{
		"FAIL +triggers C0ALERTS: the bot is not in",
		"FAIL +person gone: there is no active bot", "FAIL +person mirror: B0SIM is Countersign itself", "7 of 9",
	} {
		assert.Regexp(t, want, output)
	}

	r.Edit("slack:\n", "slack:\n  command: Countersign\n")
	output, _ = r.Run("check")
	assert.Regexp(t, `countersign\.yaml:\d+.*is not a slash command`, output)
}
