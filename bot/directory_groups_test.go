package bot_test

import (
	"fmt"
	"slices"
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

func TestUnlistedGroupsTakeTurnsAndLeaveCallsForApprovals(t *testing.T) {
	d := newDesk(t, withManyGroups(func(c *slacksim.Config) {
		for i := range 20 {
			c.Groups[2+i].Unlisted = true
		}
	}))
	assert.Equal(t, [2]int{1, 10}, d.groupCalls())
	d.Clock.Advance(time.Minute)
	require.Eventually(t, func() bool { return strings.Count(d.Bot.Log(), "group_changed") == 100 }, patience, poll)
	assert.Equal(t, [2]int{2, 20}, d.groupCalls())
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

func TestInvitationsAndListsSayThatGroupsAreUnread(t *testing.T) {
	opts := withManyGroups(nil)
	opts.Edits[1], opts.Stopped = "[support1, group:"+supportGroup+"]", true
	d := newDesk(t, opts)
	d.groupsFail("internal_error")
	d.Start()
	thread, _ := d.pending(rig.Channel, mediumRefund)
	thread.Ask(rig.Support1, "invite <@"+rig.Support2+">")
	d.Told(rig.Support1, "cannot be read just now")
	assert.Contains(t, d.Slash(rig.Support1, "").PlainText(), "cannot be read just now")
}

func TestAnApprovalReadsOnlyTheGroupThatItsRuleNeeds(t *testing.T) {
	d := newDesk(t, withManyGroups(nil))
	_, byLeads := d.pending(rig.Channel, raise)
	thread, card := d.pending(rig.Channel, mediumRefund)
	d.Click(rig.Lead1, byLeads, "Approve")
	d.Click(rig.Stranger, card, "Approve")
	assert.Equal(t, [2]int{1, 0}, d.groupCalls())

	d.Sim.Fail(listMembers, slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool { return c.Params.Get("usergroup") != financeGroup }})
	d.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, 1, d.Sim.Calls(listGroups))
}

func TestTheOtherMethodStandsInAtARateLimit(t *testing.T) {
	d := newDesk(t, withManyGroups(nil))
	thread, card := d.pending(rig.Channel, mediumRefund)
	d.Sim.Fail(listMembers, slacksim.Fault{RetryAfter: time.Minute, Times: slacksim.Always})
	d.Sim.RecordGroupMembers(financeGroup, rig.Finance2)
	d.Click(rig.Finance1, card, "Approve")
	d.Told(rig.Finance1, "do not hold a role")
	assert.Equal(t, [2]int{2, 1}, d.groupCalls())
	d.Click(rig.Finance2, card, "Approve")
	thread.Wait(rig.Card, "Applied")
}

func TestADeciderWhoHasToWaitIsToldOnce(t *testing.T) {
	t.Parallel()
	for route, approve := range map[string]func(desk, *rig.Thread, slacksim.Message){
		"button": func(d desk, _ *rig.Thread, card slacksim.Message) { d.Click(rig.Finance1, card, "Approve") },
		"typed": func(_ desk, thread *rig.Thread, card slacksim.Message) {
			thread.Ask(rig.Finance1, "approve "+rig.RequestID(card))
		},
		"slash": func(d desk, _ *rig.Thread, card slacksim.Message) {
			d.must(d.Sim.Command(d.Context(), rig.Finance1, rig.Channel, "/countersign approve "+rig.RequestID(card)))
		},
	} {
		t.Run(route, func(t *testing.T) {
			d := newDesk(t, withManyGroups(nil))
			thread, card := d.pending(rig.Channel, mediumRefund)
			lift := d.groupsFail("internal_error")
			approve(d, thread, card)
			d.Told(rig.Finance1, "has not counted yet")
			lift()
			thread.Wait(rig.Card, "Applied")
			told := slices.DeleteFunc(d.Sim.Ephemerals(rig.Finance1), func(m slacksim.Message) bool { return !strings.Contains(m.PlainText(), "not counted yet") })
			assert.Len(t, told, 1)
		})
	}
}

func TestAnApprovalIsNeverTakenOnTheLastKnownMembers(t *testing.T) {
	d := newDesk(t, withManyGroups(nil))
	_, card := d.pending(rig.Channel, mediumRefund)
	d.Sim.RecordGroupMembers(financeGroup, rig.Finance2)
	d.groupsFail("internal_error")
	d.Click(rig.Finance1, card, "Approve")
	d.hurryBy(10 * time.Second)
	d.Told(rig.Finance1, "your decision did not count")
	assert.Empty(t, d.Audit("decision"))
}

func TestSomeoneWhoJoinedAnUnreadGroupIsNotTurnedAway(t *testing.T) {
	d := newDesk(t, withManyGroups(nil))
	thread, card := d.pending(rig.Channel, mediumRefund)
	lift := d.groupsFail("internal_error")
	d.must(d.Sim.SetGroupMembers(d.Context(), financeGroup, rig.Lead2))
	d.Click(rig.Lead2, card, "Approve")
	d.Told(rig.Lead2, "has not counted yet")
	lift()
	thread.Wait(rig.Card, "Approved by lead2")
}

func TestTheWriteFindsAnApproverWhoLeftTheirGroupUnheard(t *testing.T) {
	d := newDesk(t, withManyGroups(nil))
	thread, card := d.pending(rig.Channel, mediumRefund)
	d.Slash(rig.Lead1, "pause all")
	d.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "On hold")
	d.Sim.RecordGroupMembers(financeGroup, rig.Finance2)
	d.Slash(rig.Lead1, "resume all")
	d.await(thread, func(m slacksim.Message) bool {
		return rig.Is(rig.Card, "Waiting for approval")(m) || rig.Is(rig.Card, "Applied")(m)
	})
	assert.Equal(t, "0", d.Value("SELECT count(*) FROM refunds"))
}

func TestAProposalIsNotRefusedBecauseAGroupIsUnread(t *testing.T) {
	opts := withManyGroups(nil)
	opts.Edits, opts.Stopped = opts.Edits[2:], true // support is listed by name
	d := newDesk(t, opts)
	lift := d.groupsFail("internal_error")
	d.Start()
	thread, card := d.pending(rig.Channel, mediumRefund)
	lift()
	d.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied")
}

// BenchmarkApprovalWith100Groups times a click until its vote is stored, with 200 ms for
// each of Slack's answers and its rate limits on. Past 39 clicks, people wait and are told.
func BenchmarkApprovalWith100Groups(b *testing.B) {
	opts := withManyGroups(func(c *slacksim.Config) { c.Latency, c.RateLimits = 200*time.Millisecond, true })
	opts.Edits = append(opts.Edits, "leads: [lead1, lead2]", "leads: [group:S0A097]")
	r := rig.New(b, opts)
	var slowest time.Duration
	for b.Loop() {
		b.StopTimer()
		r.Exec("UPDATE tickets SET priority = 'low'")
		thread := r.Ask(rig.Support1, raise)
		card := thread.Wait(rig.Card, "Waiting for approval")
		votes := strings.Count(r.Bot.Log(), `"event":"decision"`)
		b.StartTimer()
		began := time.Now()
		r.Click(rig.Lead1, card, "Approve")
		require.Eventually(b, func() bool { return strings.Count(r.Bot.Log(), `"event":"decision"`) > votes }, patience, time.Millisecond)
		slowest = max(slowest, time.Since(began))
		b.StopTimer()
		thread.Wait(rig.Card, "Applied")
		b.StartTimer()
	}
	b.ReportMetric(float64(slowest.Milliseconds()), "ms-slowest")
}
