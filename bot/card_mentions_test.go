package bot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const open = "C0OPEN"

func TestACardMentionsItsDecidersAndNobodyElse(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise+` note="<@`+rig.Finance1+`> <!channel> lead2"`)
	assert.ElementsMatch(t, []string{rig.Lead1, rig.Lead2}, card.Pings)

	// A lead who asks may not decide, and so is not mentioned.
	own := d.Ask(rig.Lead1, "set_priority ticket_id=TKT-2 priority=high").Wait(rig.Card)
	assert.Equal(t, []string{rig.Lead2}, own.Pings)

	d.Click(rig.Lead1, card, "Approve")
	assert.NotContains(t, string(thread.Wait(rig.Card, "Applied").Blocks), `"user"`)
	assert.Zero(t, d.Sim.Calls("conversations.open"))
}

func TestInAPrivateChannelOnlyMembersAreMentioned(t *testing.T) {
	d := newDesk(t, rig.Options{Workspace: withChannel(private, slacksim.Private, rig.Support1, rig.Lead1Alt)})
	_, card := d.pending(private, raise)
	assert.Equal(t, []string{rig.Lead1Alt}, card.Pings, "by the account that is there")
	assert.Contains(t, card.PlainText(), "lead2", "the other is named")

	_, card = d.pending(d.Sim.DM(rig.Support1), largeRefund)
	assert.Empty(t, card.Pings)
	assert.Empty(t, d.direct(rig.Finance1, rig.Card).Pings, "a direct message notifies by itself")
}

func TestDecidersOutsideAPublicChannelAreSentTheCardIfTooFewAreIn(t *testing.T) {
	d := newDesk(t, rig.Options{Workspace: withChannel(open, slacksim.Public, rig.Support1, rig.Lead2, rig.Finance1)})
	thread, _ := d.pending(open, largeRefund) // takes both of finance
	sent := d.direct(rig.Finance2, rig.Card, "Waiting")
	assert.NotEmpty(t, rig.Leads(sent, "Open the thread"))

	readings := d.Sim.Calls("conversations.members")
	_, card := d.pending(open, "refund ticket_id=TKT-2 amount_cents=24000")
	assert.Equal(t, []string{rig.Finance1}, card.Pings, "by now it is known who is there")
	assert.Equal(t, readings, d.Sim.Calls("conversations.members"))

	d.Click(rig.Finance2, sent, "Approve")
	thread.Wait(rig.Card, "finance2", "so far")
	assert.Len(t, d.Sim.History(d.Sim.DM(rig.Finance2)), 1, "one decider was enough for the second")
	assert.Empty(t, d.Sim.History(d.Sim.DM(rig.Finance1)))
}

func TestACardDoesNotWaitForAPublicChannelsMembers(t *testing.T) {
	d := newDesk(t, rig.Options{Workspace: withChannel(open, slacksim.Public, rig.Support1)})
	d.Sim.Fail("conversations.members", slacksim.Fault{Times: 2, Status: 500})
	d.askIn(open, rig.Support1, raise).Wait(rig.Card)
	d.direct(rig.Lead1, rig.Card, "Waiting")
	d.direct(rig.Lead2, rig.Card, "Waiting")
	assert.Equal(t, 3, d.Sim.Calls("conversations.members"))
}

func TestNotifyFalseTellsNobodyWhoCanOpenTheThread(t *testing.T) {
	d := newDesk(t, rig.Options{
		Edits: []string{"expires: 72h}", "expires: 72h, notify: false}"},
		Workspace: func(c *slacksim.Config) {
			withChannel(open, slacksim.Public, rig.Support1)(c)
			secluded.Workspace(c)
		},
	})
	_, card := d.pending(open, raise)
	assert.Empty(t, card.Pings)
	assert.Zero(t, d.Sim.Calls("conversations.members")+d.Sim.Calls("conversations.open"))

	d.pending(private, "set_priority ticket_id=TKT-2 priority=high")
	d.direct(rig.Lead1, rig.Card, "TKT-2")
}

func TestACardThatIsPostedAgainMentionsNobody(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	d.must(d.Sim.Delete(d.Context(), card))
	again := d.await(thread, func(m slacksim.Message) bool { return rig.Is(rig.Card)(m) && m.TS != card.TS })
	assert.Empty(t, again.Pings)
}

func TestInALargeRoleDecidersTakeTurnsToBeMentioned(t *testing.T) {
	var people, names []string
	var users []slacksim.User
	for i := range 200 {
		name, account := fmt.Sprint("member", i), fmt.Sprintf("U0MEMBER%03d", i)
		people, names = append(people, fmt.Sprintf("  %s: {slack: %s}\n", name, account)), append(names, name)
		users = append(users, slacksim.User{ID: account, Name: name})
	}
	d := newDesk(t, rig.Options{
		Edits:     []string{"\npeople:\n", "\npeople:\n" + strings.Join(people, ""), "leads: [lead1, lead2]", "leads: [" + strings.Join(names, ", ") + "]"},
		Workspace: func(c *slacksim.Config) { c.Users = append(c.Users, users...) },
	})
	mentioned := map[string]bool{}
	for range 6 {
		card := d.Ask(rig.Support1, raise).Wait(rig.Card, "175 more")
		assert.Len(t, card.Pings, 25)
		for _, account := range card.Pings {
			mentioned[account] = true
		}
	}
	assert.Greater(t, len(mentioned), 25)
	assert.Zero(t, d.Sim.Calls("conversations.open"))
}

func TestWithSeveralNeedsThoseWhomACardHasNoRoomToMentionAreSentIt(t *testing.T) {
	for name, kind := range map[string]slacksim.Kind{"public": slacksim.Public, "private": slacksim.Private} {
		t.Run(name, func(t *testing.T) {
			opts, leads := withManyLeads()
			deciders, addLeads := append(leads, rig.Finance1, rig.Finance2), opts.Workspace
			opts.Edits = append(opts.Edits, "{by: [finance], quorum: 2}", "{all: [{by: [leads]}, {by: [finance]}]}")
			opts.Workspace = func(c *slacksim.Config) {
				addLeads(c)
				withChannel(open, kind, append(deciders, rig.Support1)...)(c)
			}
			d := newDesk(t, opts)
			// The second card finds the members known.
			for range 2 {
				_, card := d.pending(open, largeRefund)
				assert.Len(t, card.Pings, 25)
				for _, account := range deciders {
					if !slices.Contains(card.Pings, account) {
						d.direct(account, rig.Card, rig.RequestID(card))
					}
				}
				d.Click(rig.Finance1, card, "Deny")
				d.ThreadOf(card).Wait(rig.Card, "Denied")
			}
		})
	}
}
