package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestCommandsKnowASchedule(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Edits: []string{
		"databases:\n", "triggers:\n  weekly: {schedule: {cron: \"30 9 * * MON\", zone: Asia/Tokyo}, channel: C0HELPDESK, prompt: Look., actions: [get_ticket]}\ndatabases:\n",
		"- allow: true", "- {when: 'requesters.all(r, r.service)', allow: true}",
	}})
	assert.Regexp(t, `schedule:weekly +next fires Mon \d+ \w+ \d+ 09:30 JST`, runWell(t, r, "check"))
	saveIn(t, r, "cases.yaml", `cases:
- {action: get_ticket, args: {ticket_id: TKT-1}, requester: schedule:weekly, expect: allow}
- {action: get_ticket, args: {ticket_id: TKT-1}, requester: support1, expect: deny}
`)
	runWell(t, r, "policy test cases.yaml", "2 passed")
}
