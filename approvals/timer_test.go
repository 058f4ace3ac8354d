package approvals_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
)

const timedRule = "- approve: {by: [leads], remind: [1h, 2h, 5h], escalate: {after: 4h, to: [finance]}, expires: 8h}"

func reminded(times int) func(approvals.Request) bool {
	return func(r approvals.Request) bool { return r.Reminders >= times }
}

func TestRemindersThenEscalationThenExpiry(t *testing.T) {
	d := newDesk(t, priorityRule, timedRule)
	d.work()
	r := d.propose("set_priority", raise, support1)
	for times := 1; times <= 2; times++ {
		d.clock.Advance(time.Hour)
		assert.Equal(t, times, d.until(r, reminded(times)).Reminders)
	}
	assert.Equal(t, approvals.LacksRole, d.refusal(finance1, approvals.Approve, r))

	d.clock.Advance(2 * time.Hour)
	assert.Equal(t, []string{"finance1", "finance2", "lead1", "lead2"}, deciders(d.until(r, reminded(3))))
	d.clock.Advance(4 * time.Hour)
	assert.Equal(t, approvals.Expired, d.settled(r).State)
	assert.Len(t, d.audited("reminded"), 2, "the last fell due together with the expiry")
	assert.Len(t, d.audited("escalated"), 1)
}

func TestTimersThatFellDueInDowntimeFireOnce(t *testing.T) {
	d := newDesk(t, priorityRule, timedRule)
	r := d.propose("set_priority", raise, support1)
	d.clock.Advance(6 * time.Hour)
	d.work()
	assert.True(t, d.until(r, reminded(1)).Escalation.Done)

	d.must(finance1, approvals.Approve, r)
	r = d.settled(r)
	assert.Equal(t, approvals.Applied, r.State, "the second check knows of the escalation")
	assert.Equal(t, 1, r.Reminders)
	assert.Empty(t, d.audited("reminded"))
}

func TestAnEscalationCountsEvenIfItsTimerIsLate(t *testing.T) {
	d := newDesk(t, priorityRule, timedRule)
	r := d.propose("set_priority", raise, support1)
	d.clock.Advance(4 * time.Hour)
	d.must(finance1, approvals.Approve, r)
	d.work()
	assert.Equal(t, approvals.Applied, d.settled(r).State)
	assert.Len(t, d.audited("escalated"), 1)
}

func TestARequestThatOnlyTheEscalationCouldApproveGoesThereAtOnce(t *testing.T) {
	d := newDesk(t, priorityRule, timedRule)
	r := d.propose("set_priority", raise, lead1, lead2, finance2)
	assert.Equal(t, []string{"finance1"}, deciders(r))
	assert.Equal(t, approvals.OwnRequest, d.refusal(finance2, approvals.Approve, r))
}
