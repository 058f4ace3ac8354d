package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	listGroups, listMembers = "usergroups.list", "usergroups.users.list"

	financeGroup, supportGroup = "S0FINANCE", "S0SUPPORT"
	mediumRefund               = "refund ticket_id=TKT-2 amount_cents=24000"
)

// withManyGroups has groups fill support and finance, and 98 more fill a role that no rule needs.
func withManyGroups(adjust func(*slacksim.Config)) rig.Options {
	groups := []slacksim.Group{
		{ID: supportGroup, Members: []string{rig.Support1, rig.Support2}},
		{ID: financeGroup, Members: []string{rig.Finance1, rig.Finance2}},
	}
	var others []string
	for i := range 98 {
		groups = append(groups, slacksim.Group{ID: fmt.Sprintf("S0A%03d", i), Members: []string{rig.Lead1}})
		others = append(others, "group:"+groups[len(groups)-1].ID)
	}
	return rig.Options{
		Edits: []string{
			"[support1, support2, lead1, lead2]", "[group:" + supportGroup + "]",
			"[finance1, finance2]", "[group:" + financeGroup + "]\n  others: [" + strings.Join(others, ", ") + "]",
		},
		Workspace: func(c *slacksim.Config) {
			if c.Groups = groups; adjust != nil {
				adjust(c)
			}
		},
	}
}

func (d desk) groupCalls() [2]int { return [2]int{d.Sim.Calls(listGroups), d.Sim.Calls(listMembers)} }

// groupsFail makes both of Slack's methods fail until lift is called.
func (d desk) groupsFail(code string) (lift func()) {
	fault := slacksim.Fault{Error: code, Times: slacksim.Always}
	first, second := d.Sim.Fail(listGroups, fault), d.Sim.Fail(listMembers, fault)
	return func() { first(); second() }
}

func TestAllGroupsAreReadInOneCallAtStart(t *testing.T) {
	d := newDesk(t, withManyGroups(nil))
	assert.Equal(t, [2]int{1, 0}, d.groupCalls())
	d.Ask(rig.Support1, mediumRefund).Wait(rig.Card, "finance1", "finance2")
	assert.Equal(t, [2]int{1, 0}, d.groupCalls())
}

func TestGroupsAreKeptFreshWithoutAnyDelivery(t *testing.T) {
	d := newDesk(t, withManyGroups(nil))
	d.Sim.RecordGroupMembers(financeGroup, rig.Lead2)
	d.Clock.Advance(time.Minute)
	require.Eventually(t, func() bool { return strings.Count(d.Bot.Log(), "group_changed") > 100 }, patience, poll)
	d.Ask(rig.Support1, mediumRefund).Wait(rig.Card, "lead2")
	assert.Equal(t, [2]int{2, 0}, d.groupCalls())
}

func TestADisabledOrMissingGroupIsEmpty(t *testing.T) {
	t.Parallel()
	for name, adjust := range map[string]func(*slacksim.Config){
		"disabled": func(c *slacksim.Config) { c.Groups[1].Disabled = true },
		"missing":  func(c *slacksim.Config) { c.Groups[1].ID = "S0RENAMED" },
	} {
		t.Run(name, func(t *testing.T) {
			newDesk(t, withManyGroups(adjust)).Ask(rig.Support1, mediumRefund).Wait(rig.Agent, "Too few people")
		})
	}
}

func TestAMessageWaitsForItsSendersGroup(t *testing.T) {
	d := newDesk(t, withManyGroups(nil))
	lift := d.groupsFail("internal_error")
	d.Clock.Advance(2 * time.Hour)
	thread := d.Ask(rig.Support1, "get_ticket ticket_id=TKT-1")
	d.Bot.WaitLog("delivery put off")
	lift()
	thread.Wait(rig.Agent, "was applied")
}

func TestASenderIsToldThatGroupsCannotBeRead(t *testing.T) {
	d := newDesk(t, withManyGroups(nil))
	d.groupsFail("missing_scope")
	d.Clock.Advance(2 * time.Hour)
	d.hurryBy(2 * time.Second)
	d.Ask(rig.Support1, "get_ticket ticket_id=TKT-1")
	d.Told(rig.Support1, "cannot be read just now")
}
