package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	toldUnknown = "not in Countersign's directory"
	toldNoRole  = "do not hold a role"
)

// giveAddresses spells them otherwise than the configuration does.
func giveAddresses(c *slacksim.Config) {
	for i, u := range c.Users {
		c.Users[i].Email = strings.ToUpper(u.Name) + "@Example.com"
	}
}

func changeAccount(r *rig.Rig, account string, change func(*slacksim.User)) {
	u, _ := r.Sim.User(account)
	change(&u)
	r.Sim.RecordUser(u)
}

func listLead2ByEmail(t *testing.T) *rig.Rig {
	return rig.New(t, rig.Options{Stopped: true, Workspace: giveAddresses, Edits: []string{"lead2: {slack: U0LEAD2}", "lead2: {email: Lead2@example.COM}"}})
}

// askLeads proposes something that either lead may approve.
func askLeads(r *rig.Rig) (*rig.Thread, slacksim.Message) {
	thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	return thread, thread.Wait(rig.Card)
}

func TestAnAddressMatchesOnlyAFullMember(t *testing.T) {
	for name, change := range map[string]func(*slacksim.User){
		"guest":    func(u *slacksim.User) { u.Guest = true },
		"outsider": func(u *slacksim.User) { u.TeamID = "T0OTHER" },
		"bot":      func(u *slacksim.User) { u.Bot = true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := listLead2ByEmail(t)
			changeAccount(r, rig.Lead2, change)
			r.Start()
			_, card := askLeads(r)
			r.Click(rig.Lead2, card, "Approve")
			r.Told(rig.Lead2, toldUnknown)
			assert.Empty(t, r.Audit("account_pinned"))
		})
	}
}

func TestAnAddressIsPinnedUntilAnOperatorMovesIt(t *testing.T) {
	t.Parallel()
	r := listLead2ByEmail(t)
	r.Start()
	r.Ask(rig.Lead2, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "Box arrived crushed")

	changeAccount(r, rig.Lead2, func(u *slacksim.User) { u.Email = "elsewhere@example.com" })
	changeAccount(r, rig.Stranger, func(u *slacksim.User) { u.Email = "lead2@example.com" })
	r.Restart()
	thread, card := askLeads(r)
	r.Click(rig.Stranger, card, "Approve")
	r.Told(rig.Stranger, toldUnknown)
	r.Ask(rig.Lead2, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "Box arrived crushed")

	r.Edit("lead2: {email:", "lead2: {slack: U0STRANGER, email:")
	r.Click(rig.Lead2, card, "Approve")
	r.Told(rig.Lead2, toldUnknown)
	r.Click(rig.Stranger, card, "Approve")
	thread.Wait(rig.Card, "Approved by lead2")

	pinned := r.Audit("account_pinned")
	require.Len(t, pinned, 1)
	assert.Equal(t, rig.Lead2, pinned[0].Account)
}

func TestAPinnedMemberWhoBecomesAGuestIsNobody(t *testing.T) {
	t.Parallel()
	r := listLead2ByEmail(t)
	r.Start()
	r.Ask(rig.Lead2, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "Box arrived crushed")
	_, card := askLeads(r)
	changeAccount(r, rig.Lead2, func(u *slacksim.User) { u.Guest = true })
	r.Click(rig.Lead2, card, "Approve")
	r.Told(rig.Lead2, toldUnknown)
	assert.Len(t, r.Audit("account_demoted"), 1)
}

func TestAStrangerIsToldWhatToSendTheirAdmin(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	r.Ask(rig.Stranger, "get_ticket ticket_id=TKT-1")
	r.Told(rig.Stranger, "send your admin this account ID: "+rig.Stranger)
}

// askGroup proposes something that a user group's members may approve.
func askGroup(t *testing.T) (*rig.Rig, *rig.Thread, slacksim.Message) {
	r := rig.New(t, rig.Options{Edits: []string{"[finance1, finance2]", "[group:S0FINANCE]"}, Workspace: func(c *slacksim.Config) {
		c.Groups = []slacksim.Group{{ID: "S0FINANCE", Members: []string{rig.Finance1, rig.Finance2, rig.Stranger}}}
	}})
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	return r, thread, thread.Wait(rig.Card, "finance1", "finance2")
}

func TestAGroupCountsAsItIsAtTheClick(t *testing.T) {
	t.Parallel()
	r, thread, card := askGroup(t)
	r.Click(rig.Stranger, card, "Approve")
	r.Told(rig.Stranger, toldUnknown)

	r.Sim.RecordGroupMembers("S0FINANCE", rig.Finance2)
	r.Click(rig.Finance1, card, "Approve")
	r.Told(rig.Finance1, toldNoRole)

	r.Sim.RecordGroupMembers("S0FINANCE", rig.Support2)
	r.Sim.Fail("usergroups.users.list", slacksim.Fault{})
	r.Click(rig.Finance2, card, "Approve")
	r.Told(rig.Finance2, toldNoRole) // the click waited for a second try

	r.Click(rig.Support2, card, "Approve")
	thread.Wait(rig.Card, "Approved by support2")
}

func TestAnApprovalWaitsForAGroupThatHasLapsed(t *testing.T) {
	t.Parallel()
	r, thread, card := askGroup(t)
	r.Sim.Fail("usergroups.list", slacksim.Fault{Times: slacksim.Always})
	lift := r.Sim.Fail("usergroups.users.list", slacksim.Fault{Times: slacksim.Always})
	require.NoError(t, r.Sim.SetGroupMembers(r.Context(), "S0FINANCE", rig.Finance2))
	r.Click(rig.Finance1, card, "Approve")
	r.Told(rig.Finance1, toldNoRole) // the event alone is enough to remove

	r.Clock.Advance(61 * time.Minute)
	r.Click(rig.Finance2, card, "Approve")
	assert.Equal(t, "0", r.Value("SELECT count(*) FROM refunds"))

	lift()
	thread.Wait(rig.Card, "Approved by finance2")
}
