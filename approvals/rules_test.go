package approvals_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
)

// priorityRule is the last rule of set_priority.
const priorityRule = "- approve: {by: [leads], expires: 72h}"

func priority(ticket int, to string) string {
	return fmt.Sprintf(`{"ticket_id":"TKT-%d","priority":%q}`, ticket, to)
}

func deciders(r approvals.Request) (names []string) {
	for _, p := range r.Deciders {
		names = append(names, p.Name)
	}
	return names
}

func TestSeveralRolesMustAgreeAndNobodyCountsTwice(t *testing.T) {
	d := newDesk(t, priorityRule, "- approve: {all: [{by: [leads]}, {by: [finance], quorum: 2}]}", "[finance1, finance2]", "[finance1, finance2, lead1]")
	d.work()
	r := d.propose("set_priority", raise, support1)
	d.must(lead1, approvals.Approve, r)
	d.must(finance1, approvals.Approve, r)
	assert.Equal(t, approvals.Pending, d.get(r).State, "lead1 holds both roles and fills one seat")
	assert.Equal(t, approvals.AlreadyVoted, d.refusal(lead1Alt, approvals.Approve, r))
	d.must(lead2, approvals.Approve, r) // lead1 moves over to finance
	assert.Equal(t, approvals.Applied, d.settled(r).State)

	d.reconfigure("leads: [lead1, lead2]", "leads: [lead1]", "[finance1, finance2, lead1]", "[finance1, lead1]")
	assert.Contains(t, d.submit("set_priority", priority(1, "low"), support1).Reason, "Too few people")
}

func TestDecidersComeFromTheFacts(t *testing.T) {
	d := newDesk(t, priorityRule, "- approve: {people: facts.ticket.subject}")
	d.work()
	own := func(label string) { d.exec("UPDATE tickets SET subject = '" + label + "' WHERE id = 'TKT-1'") }
	for label, person := range map[string]string{"finance2": "finance2", "Support1@Example.com": "support1", "U0LEAD1ALT": "lead1"} {
		own(label)
		assert.Equal(t, []string{person}, deciders(d.propose("set_priority", raise, support2)), label)
	}
	for _, label := range []string{"someone who left", "leads", "support2", ""} {
		own(label)
		assert.Contains(t, d.submit("set_priority", raise, support2).Reason, "Too few people", label)
	}

	own("finance2")
	r := d.propose("set_priority", raise, support2)
	ruling := d.decide(approvals.Decision{Account: finance1, Request: r.ID, Choice: approvals.Approve})
	assert.Equal(t, approvals.LacksRole, ruling.Refusal)
	assert.NotContains(t, ruling.Message, "finance2", "an ID alone shows nobody the facts")
	d.must(finance2, approvals.Approve, r)
	assert.Equal(t, approvals.Applied, d.settled(r).State)
}

func TestAFormerOwnersVoteDoesNotCountAtTheWrite(t *testing.T) {
	d := newDesk(t, priorityRule, "- approve: {people: facts.ticket.subject}", "      ticket:\n", "      ticket:\n        bind: false\n")
	d.exec("UPDATE tickets SET subject = 'finance2'")
	r := d.propose("set_priority", raise, support1)
	d.must(finance2, approvals.Approve, r)
	d.exec("UPDATE tickets SET subject = 'finance1'")
	d.work()
	r = d.until(r, func(r approvals.Request) bool { return r.State != approvals.Approved })
	assert.Equal(t, approvals.Pending, r.State)
	assert.Equal(t, []string{"finance1"}, r.Needs[0].People)
	assert.Empty(t, r.Votes)
}

func TestTermsOfAnApproval(t *testing.T) {
	d := newDesk(t, priorityRule, "- approve: {by: [leads], reason: required}")
	d.work()
	r := d.propose("set_priority", raise, support1)
	approve := approvals.Decision{Account: lead1, Request: r.ID, Choice: approvals.Approve, Reason: " \n"}
	assert.Equal(t, approvals.ReasonRequired, d.decide(approve).Refusal)
	approve.Reason = "The customer called."
	assert.Empty(t, d.decide(approve).Refusal)
	assert.Equal(t, approvals.Applied, d.settled(r).State)

	d.must(lead1, approvals.Deny, d.propose("set_priority", priority(1, "low"), support1)) // saying no is always easy
}

func TestRulesReadWhoWhereAndWhen(t *testing.T) {
	d := newDesk(t)
	closes := d.clock.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	d.reconfigure(priorityRule, `- when: channel != "C0HELPDESK"
        deny: Not here.
      - when: now > timestamp("`+closes+`")
        approve: {by: [leads], reason: required}
      - when: requesters.all(r, "leads" in r.roles && !r.service)
        allow: true
      `+priorityRule)

	byLead, late := d.submit("set_priority", raise, lead1), d.propose("set_priority", priority(2, "urgent"), lead1, support1)
	assert.Equal(t, approvals.Approved, byLead.State)
	d.reconfigure("leads: [lead1, lead2]", "leads: [lead2]")
	d.work()
	assert.Equal(t, approvals.Stale, d.settled(byLead).State, "its requester lost the role before the write")

	d.clock.Advance(2 * time.Hour)
	d.must(lead2, approvals.Approve, late)
	assert.Equal(t, approvals.Stale, d.settled(late).State, "the rule that matches by now wants a reason")
}

func TestCapsStopAFloodOfCards(t *testing.T) {
	d := newDesk(t, "idle_end: 24h", "max_pending: 2\n  max_proposals: 3")
	d.thread = "thread"
	first := d.propose("set_priority", raise, support1)
	d.propose("set_priority", raise, support1)
	assert.Contains(t, d.submit("set_priority", raise, support1).Reason, "2 open requests")
	d.must(support1, approvals.Cancel, first)
	d.propose("set_priority", raise, support1)

	assert.Contains(t, d.submit("refund", smallRefund, support1).Reason, "has made 3 requests")
	assert.Equal(t, approvals.Approved, d.submit("get_ticket", `{"ticket_id":"TKT-1"}`, support1).State)
	d.thread = "another"
	d.propose("set_priority", raise, support1)
}

func TestTheNextCardShowsWhatChangedSinceTheDenial(t *testing.T) {
	d := newDesk(t)
	d.thread = "thread"
	denied := d.propose("set_priority", `{"ticket_id":"TKT-1","priority":"urgent","note":"now"}`, support1)
	assert.Nil(t, denied.Precedent)
	d.decide(approvals.Decision{Account: lead1, Request: denied.ID, Choice: approvals.Deny, Reason: "High is enough."})

	decoy := d.propose("set_priority", raise, support1)
	require.NotNil(t, decoy.Precedent)
	assert.Equal(t, "High is enough.", decoy.Precedent.Denial.Reason)
	var changes []string
	for _, c := range decoy.Precedent.Changes {
		changes = append(changes, fmt.Sprintf("%s: %s (%s), %s", c.Name, c.Old.Text, c.Old.Author, c.New.Text))
	}
	assert.Equal(t, []string{"priority: urgent (data), high", "note: now (agent), (none)"}, changes)

	d.must(support1, approvals.Cancel, decoy)
	again := d.propose("set_priority", string(denied.Arguments), support1)
	assert.Equal(t, denied.ID, again.Precedent.Request)
	assert.Empty(t, again.Precedent.Changes)
	d.must(lead2, approvals.Approve, again)
	assert.Nil(t, d.propose("set_priority", raise, support1).Precedent)
}

func TestQuestionsAreCheckedLikeDecisions(t *testing.T) {
	d := newDesk(t)
	r := d.propose("refund", twoRefund, support1)
	ask := func(account identity.Account, text string) approvals.Refusal {
		return d.decide(approvals.Decision{Account: account, Request: r.ID, Choice: approvals.Ask, Reason: text}).Refusal
	}
	assert.Equal(t, approvals.LacksRole, ask(lead1, "Why?"))
	assert.Equal(t, approvals.Malformed, ask(finance1, " "))
	d.must(finance1, approvals.Approve, r)
	for range 10 {
		assert.Empty(t, ask(finance1, "Why?"))
	}
	assert.Equal(t, approvals.TooManyQuestions, ask(finance2, "Why?"))
	assert.Equal(t, approvals.Pending, d.get(r).State)
	assert.Len(t, d.get(r).Votes, 1)
}
