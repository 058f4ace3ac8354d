package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
	"github.com/countersign-dev/countersign/render"
)

// shown is what people see of r's card, which must be sound.
func shown(t *testing.T, r approvals.Request) string {
	t.Helper()
	requireSound(t, slices.Concat(render.Ahead(r), []render.Message{render.Card(r)}, render.Outcome(r), render.Snapshot(r))...)
	return strings.ReplaceAll(seen(t, render.Card(r)), "`", "'")
}

func TestAShortPlanIsWholeOnItsCard(t *testing.T) {
	r := newShop(t).plan(item(refund(7, 2400), mail("ann@example.com", "Sorry about that.")))
	assert.Empty(t, render.Ahead(r))
	assert.Contains(t, shown(t, r), `Plan: 1 × refund ($24.00), 1 × mail
Step 1: Refund $24.00 on order 7
Customer: 'Customer no. 7' (stored text) · Paid: '$500.00'
Step 2: Mail ann@example.com
body: 'Sorry about that.' (written by the agent, unverified)
The steps run in order, and stop at the first that is not applied.
Asked by support1. Needs one of lead1, lead2.
[Approve][Deny][Step 1: Order ↗](Deny with reason…)(Ask the agent…)
`)
	assert.Contains(t, terminal.Card(r), "Item 1, step 2: Mail ann@example.com\n  Status: Waiting for approval\n  body: (written by the agent, unverified)\n    | Sorry about that.\n")
}

func TestFourteenRefundsAndMailsTakeThreePostsAndLoseNothing(t *testing.T) {
	s := newShop(t)
	var items, values []string
	for i := range 14 {
		to, body := fmt.Sprintf("buyer%d@example.com", i), fmt.Sprintf("Dear buyer %d,\n\n%sThe shop", i, repeat("We are sorry for the delay. ", 18))
		items = append(items, item(refund(100+i, 2000+i), mail(to, body)))
		values = append(values, to, body, fmt.Sprintf("$20.%02d on order %d", i, 100+i), fmt.Sprintf(`"Customer no. %d"`, 100+i), fmt.Sprintf("[Item %d, step %d: Order ↗]", i+1, 2*i+1))
	}
	r := s.plan(items...)
	ahead := render.Ahead(r)
	require.LessOrEqual(t, len(ahead), 2)
	all := seen(t, ahead...)
	for _, value := range append(values, "The same in each: Paid: `$500.00`", "In quotes: Customer (stored text)") {
		assert.Equal(t, 1, strings.Count(all, value), value)
	}
	assert.Equal(t, 14, strings.Count(all, "(written by the agent, unverified)"))
	assert.Contains(t, shown(t, r), "Plan: 14 × refund ($280.91), 14 × mail\n14 × refund: '$280.91' in all, at most '$20.13' each\n↳ Added up: Paid '$7,000.00'\nRead all 28 steps in parts 1 to 2 above.")

	r = s.decide(r, "lead1", approvals.Decision{Choice: approvals.LeaveOut, Items: "2, 5-7", Reason: "Refunded by hand."})
	assert.Contains(t, shown(t, r), "Left out: items 2, 5-7 (steps 3-4, 9-14), by lead1\nReason given by lead1 for items 2, 5-7 (steps 3-4, 9-14): 'Refunded by hand.'\n10 × refund")
	r = s.settled(s.approve(r, "lead2").ID)
	assert.Contains(t, shown(t, r), "Partly applied. Steps applied: 20 of 28. Approved by lead2.\nApplied: items 1, 3-4, 8-14 (steps 1-2, 5-8, 15-28)\nLeft out: ")
	assert.Equal(t, ahead, render.Ahead(r))
	assert.False(t, render.PointsToOutcome(r))
}

func TestOneLargeRefundIsTheFirstThingInEveryPlace(t *testing.T) {
	var items []string
	for i := range 100 {
		items = append(items, item(refund(i+1, 500+i%7)))
	}
	items[56] = item(refund(57, 900_000))
	r := newShop(t).plan(items...)
	const title, warning = "⚠ $9,000.00 in item 57. Plan: 100 × refund ($9,497.95)", "⚠ Far above the others: item 57 ("
	first := render.Ahead(r)[0]
	for _, c := range [][2]string{
		{shown(t, r), title + "\n" + warning}, {render.Card(r).Text, title}, {first.Text, mark + ": " + title},
		{seen(t, first), mark + "\n" + warning}, {terminal.Card(r), title + "\n  " + warning},
	} {
		assert.True(t, strings.HasPrefix(c[0], c[1]), "%.200q", c[0])
	}
}

func TestACardAccountsForEveryStep(t *testing.T) {
	s := newShop(t)
	r := s.plan(item(refund(1, 100), mail("bounce", "Hello"), refund(2, 100)), item(refund(3, 200_000)), item(mail("silent", "Hello"), mail("bob", "Hello")))
	s.approve(r, "lead1")
	s.settled(r.Items[0][2].ID)
	unknown := s.settled(r.Items[2][0].ID)
	r = s.get(r.ID)
	card := shown(t, r)
	for _, want := range []string{
		"Waiting for approval. Applied so far: 1 of 6 steps. Someone has to record each unknown outcome",
		"Applied: step 1 (in item 1)\nFailed: step 2 (in item 1)\nWaiting for approval: item 2 (step 4)\nOutcome unknown: step 5 (in item 3)\nApproved, not begun: step 6 (in item 3)\nNever begun: step 3 (in item 1)\n",
		"Still needed for item 2 (step 4): 2 people from leads. 1 of 2 so far.", "Why, for step 2 (in item 1), Mail bounce: ", "no such mailbox",
	} {
		assert.Contains(t, card, want)
	}
	assert.Contains(t, shown(t, unknown), "Part of the plan: '…"+r.ID[len(r.ID)-approvals.MinTail:]+"', as step 5, in item 3.")

	r = s.decide(r, "lead2", approvals.Decision{Choice: approvals.Deny})
	listed := r
	listed.Items = nil
	assert.NotContains(t, shown(t, r)+shown(t, listed)+seen(t, render.Pointer(r)), "Nothing")
	s.decide(unknown, "lead1", approvals.Decision{Choice: approvals.WasApplied})
	r = s.settled(r.ID)
	for _, text := range []string{shown(t, r), seen(t, render.Outcome(r)...), terminal.Card(r)} {
		assert.Regexp(t, `Partly applied. Steps applied: 2 of 6.(?s:.*)Applied: steps 1, 5\n *Failed: step 2 \(in item 1\)\n *Denied: steps 4, 6, by lead2\n`, text)
		assert.NotContains(t, text, "Nothing")
	}
}

func TestAPlanWithoutACardSaysWhatItDoesAndWhen(t *testing.T) {
	s := newShop(t)
	items := []string{item(mail("ann", "Hello")), item(mail("bounce", "Goodbye"))}
	outcome := seen(t, render.Outcome(s.settled(s.plan(items...).ID))...)
	assert.Regexp(t, `Partly applied. Steps applied: 1 of 2. Allowed by its steps' rules(?s:.*)Failed: item 2(?s:.*)Item 2: Mail bounce\nbody: .Goodbye`, outcome)

	year := time.Now().Year() + 1
	r := s.planWith(fmt.Sprintf(`"not_before":"%d-12-31T09:00:00Z",`, year), items...)
	assert.Regexp(t, fmt.Sprintf(`Scheduled. .* Nothing has been applied yet.\nWaits until: 31 Dec %d at 09:00 UTC(?s:.*)“cancel %s”(?s:.*)Item 1: Mail ann`, year, r.ID), seen(t, render.Outcome(r)...))
}

func TestACardSaysUntilWhenItWaits(t *testing.T) {
	s, year := newShop(t), time.Now().Year()+1
	r := s.planWith(fmt.Sprintf(`"not_before":"%d-12-31T09:00:00Z",`, year), item(refund(7, 2400)))
	card := shown(t, r)
	assert.Contains(t, card, fmt.Sprintf("Refund $24.00 on order 7\nIf approved, waits until: 31 Dec %d at 09:00 UTC.\nCustomer: ", year))
	assert.NotRegexp(t, `(?i)plan|step|item|suggest`, card)
	assert.Regexp(t, `Scheduled. Approved by lead1. Nothing has been applied yet.\nWaits until: 31 Dec(?s:.*)\[Deny\]\[Cancel\]`, shown(t, s.approve(r, "lead1")))

	opens := fmt.Sprintf("waits until: 1 Jan %d at 21:00 UTC", year+1)
	const terms = ": 1 minute from cron '0 22 1 1 *' in Europe/Berlin. It expires if it misses that."
	assert.Contains(t, shown(t, s.submit(s.Prepare(t.Context(), "restart", []byte("{}")))), opens+".\nWindow"+terms)
	assert.Contains(t, shown(t, s.plan(item(refund(7, 100)), item(`{"action":"restart","arguments":{}}`))), opens+", for item 2.\nWindow, for item 2"+terms)
}

func TestASuggestionAndAnUndoLeadFromCardToCard(t *testing.T) {
	s := newShop(t)
	tail := func(r approvals.Request) string { return "'…" + r.ID[len(r.ID)-approvals.MinTail:] + "'" }
	denied := s.submit(s.Prepare(t.Context(), "refund", []byte(`{"order":7,"cents":24000}`)))
	denied = s.decide(denied, "lead1", approvals.Decision{Choice: approvals.Suggest, Arguments: `{"cents":15000}`})
	assert.Regexp(t, `Denied by lead1. Nothing was applied.\nSuggested cents: '\$240.00' → '\$150.00'\nA requester can accept until: (?s:.*)\[Accept\]`, shown(t, denied))

	denied = s.decide(denied, "support1", approvals.Decision{Choice: approvals.Accept})
	applied := s.settled(denied.FollowUp)
	assert.Contains(t, shown(t, denied), "Accepted: proposed as request "+tail(applied))
	assert.Empty(t, render.ViewOf(denied).Offers)
	assert.Regexp(t, `Approved by lead1 \(carried over from their suggestion\).\nProposed by: support1, who accepted the change suggested for request `+
		tail(denied)+`\nUndo is possible until: (?s:.*)\[Undo\]\n`, shown(t, applied))

	applied = s.decide(applied, "lead1", approvals.Decision{Choice: approvals.Undo})
	undo := s.get(applied.FollowUp)
	assert.Contains(t, shown(t, applied), "Undo: proposed as request "+tail(undo))
	assert.Contains(t, shown(t, undo), "Proposed by: lead1, to undo request "+tail(applied))
	s.settled(s.approve(undo, "lead2").ID)
	assert.Regexp(t, `Applied, and then undone.(?s:.*)\nUndone: by request `+tail(undo), shown(t, s.get(applied.ID)))
}

func TestAPlanIsUndoneOnlyAsFarAsItsStepsAre(t *testing.T) {
	s := newShop(t)
	r := s.settled(s.approve(s.plan(item(refund(7, 100), mail("ann", "Hello"))), "lead1").ID)
	assert.Regexp(t, `Undo is possible until: .*, for step 1\n`, shown(t, r))
	undo := s.get(s.decide(r, "lead1", approvals.Decision{Choice: approvals.Undo}).FollowUp)
	s.settled(s.approve(undo, "lead2").ID)
	assert.Regexp(t, `✅ Applied. Steps applied: 2 of 2.*\nUndone: step 1, `, shown(t, s.get(r.ID)))
}

func TestAPlanDoesNotAskForMorePeopleThanItNeeds(t *testing.T) {
	finance, leads := approvals.Need{Roles: []string{"finance"}, Count: 1}, approvals.Need{Roles: []string{"finance", "leads"}, Count: 1}
	r := newShop(t).plan(item(refund(1, 100)), item(refund(2, 100)))
	r.Needs, r.Items[0][0].Needs, r.Items[1][0].Needs = []approvals.Need{finance, leads}, []approvals.Need{finance}, []approvals.Need{leads}
	for _, text := range []string{shown(t, r), seen(t, render.Pointer(r))} {
		assert.Contains(t, text, " finance, and finance or leads; one person can count for several steps")
	}
	r.Items[0][0].Needs = r.Needs
	assert.Contains(t, shown(t, r), "1 person from finance, and 1 person from finance or leads; nobody counts twice")
}

func TestAPlanThatWaitsForASecondApproverSaysSoOnce(t *testing.T) {
	s := newShop(t)
	var items []string
	for i := range 4 {
		items = append(items, item(refund(i+1, 200_000), mail("ann", "Hello")))
	}
	r := s.decide(s.plan(items...), "lead1", approvals.Decision{Choice: approvals.LeaveOut, Items: "4"})
	assert.Contains(t, shown(t, s.approve(r, "lead1")),
		"\nLeft out: item 4 (steps 7-8), by lead1\nStill needed for every refund: 2 people from leads. 1 of 2 so far.\n")
}
