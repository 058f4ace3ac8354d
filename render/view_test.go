package render_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func word(text string) approvals.Span { return approvals.Span{Text: text, Author: approvals.FromData} }

// enrich gives r all that a rule can ask for.
func enrich(r approvals.Request) approvals.Request {
	r.State, r.Action, r.Expires = approvals.Pending, "restart", noon.Add(time.Hour)
	r.Needs = append(r.Needs, approvals.Need{People: []string{"owner1"}, Count: 1})
	r.Others, r.NeedsReason, r.NeedsSignIn = []string{"support2"}, true, true
	r.Budgets = []approvals.Total{{Budget: "hourly", Amount: 3}}
	r.Escalation = approvals.Escalation{At: noon, To: []string{"managers"}}
	r.Votes = append(r.Votes, approvals.Vote{Person: "lead1", Grants: true})
	r.Questions = []approvals.Vote{{Person: "lead2"}, {Person: "lead2"}}
	r.Grant = &approvals.Grant{Resource: word("api"), For: 30 * time.Minute, Times: 3}
	r.Precedent = &approvals.Precedent{
		Request: "01JFZ8K3V7Q2M9X4T6B5EARLY1", Denial: approvals.Vote{Person: "lead2", Reason: "Not the database."},
		Changes: []approvals.Change{{Name: "service", Old: word("db"), New: word("api")}},
	}
	return r
}

func TestACardStatesAllThatItsRuleAsks(t *testing.T) {
	r := enrich(withNote("hello"))
	r.Requesters = []identity.Person{person("support1")}
	card := render.Card(r)
	requireSound(t, card)
	assert.Equal(t, strings.ReplaceAll(`Add a note
Changed since the denied request: ~…EARLY1~, denied by lead2
↳ service: ~db~ → ~api~
↳ Reason: ~Not the database.~
⏳ Waiting for approval. 1 of 2 so far. Nothing has been applied yet.
note: ~hello~ (written by the agent, unverified)
Asked by support1. Needs 1 person from leads, and owner1; nobody counts twice. Approving needs a reason, a fresh sign-in at the console.
Approved so far by: lead1 (with the grant)
Also directed the agent earlier: support2
Budget after this: hourly at 3
With the grant: the agent may run ~restart~ on ~api~ up to 3 more times within 30 minutes, in its thread, without asking. Other arguments may differ. It is given only if every approver chooses it.
[Approve…][Deny](Approve and grant…)(Deny with reason…)(Suggest a change…)(Ask the agent…)
Escalates to managers, 2 Jan 2027 at 12:00 UTC | Expires 2 Jan 2027 at 13:00 UTC | The agent was asked 2 questions, by lead2 · restart · `+requestID, "~", "`"), seen(t, card))
}

func TestASettledCardFollowsItsGrant(t *testing.T) {
	r := enrich(withNote("hello"))
	r.State = approvals.Applied
	assert.Contains(t, seen(t, render.Card(r)), "Grant: Not given.")
	r.Grant.Until, r.Grant.Used = noon, 1
	assert.Regexp(t, `(?s)Grant: Live until 2 Jan 2027 at 12:00 UTC. Given by lead1. Used 1 of 3 times.* up to 2 more times.*\n\[Revoke grant\]\n`, seen(t, render.Card(r)))
	r.Grant.Ended = "Its time is up."
	assert.Contains(t, seen(t, render.Card(r)), "Grant: Ended. Its time is up. Given by lead1. Used 1 of 3 times.")
	assert.Empty(t, render.ViewOf(r).Offers)
}

func TestAPrecedentTooLongToRepeatIsNamedOnTheCardAndWholeInTheView(t *testing.T) {
	r, long := enrich(withNote("hello")), repeat("ж", 2500)
	r.Precedent.Changes[0].Old = approvals.Span{Text: long + "\u202E", Author: approvals.FromAgent}
	shown := seen(t, render.Card(r))
	assert.Contains(t, shown, "Too long to repeat here: the change to service.")
	assert.NotContains(t, shown, "ж")
	old := render.ViewOf(r).Precedent[1].Spans[0]
	assert.Equal(t, long+"⟨U+202E⟩", old.Text)
	assert.Equal(t, "written by the agent, unverified", old.Caveat())
}

func TestTooMuchOfEverythingStaysWithinSlacksLimits(t *testing.T) {
	r := enrich(crowded())
	r.Precedent.Changes, r.Questions, r.Grant.Resource = r.Changes, r.Votes, word(repeat("\x01\x02", 100))
	for _, v := range r.Votes {
		r.Others, r.Escalation.To = append(r.Others, v.Person), append(r.Escalation.To, v.Person)
		r.Budgets = append(r.Budgets, approvals.Total{Budget: v.Person})
	}
	requireSound(t, render.Card(r), render.Pointer(r), render.Reminder(r))
	requireSound(t, render.Question(r, approvals.Vote{Person: "lead1", Reason: repeat("\x01\x02", approvals.MaxReason/2)})...)
}

func TestAHeldRequestWithoutACardSaysHowToStopIt(t *testing.T) {
	r := withNote("hello")
	r.State, r.Held, r.Needs, r.Rule, r.Expires = approvals.Approved, true, nil, 2, noon
	outcome := render.Outcome(r)
	requireSound(t, outcome...)
	assert.Regexp(t, `(?s)On hold. Allowed by rule 2.*Nothing has been applied yet.*Expires.*cancel `+requestID, seen(t, outcome...))
}
