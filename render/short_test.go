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
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
	"github.com/countersign-dev/countersign/render"
)

func TestAValueIsShownOnceUnlessNothingRecordsThatItIsShown(t *testing.T) {
	r := propose(t, "hello")
	for _, drawn := range []string{seen(t, render.Card(r)), seen(t, render.Snapshot(r)...), terminal.Card(r)} {
		for _, value := range []string{"TKT-1", "high", "`low`", "hello", "Cannot log in", requestID} {
			assert.Equal(t, 1, strings.Count(drawn, value), "%s in %s", value, drawn)
		}
	}
	for i := range r.Card.Arguments { // as the first release stored them
		r.Card.Arguments[i].Shown = false
	}
	assert.Contains(t, seen(t, render.Card(r)), "ticket_id: `TKT-1`\npriority: `high`\n")
}

func TestOnlyFactsThatNeedNoMarksGoIntoTheSmallPrint(t *testing.T) {
	r := withNote("hello")
	r.Card.Facts = []approvals.Field{field("order.note", "fine", approvals.FromStorage), field("order.refunds", "0", approvals.FromData)}
	for i := range 30 {
		r.Card.Facts = append(r.Card.Facts, field(fmt.Sprint("row.n", i), fmt.Sprint("v", i, "v"), approvals.FromData))
	}
	card := render.Card(r)
	requireSound(t, card)
	small := read(find(blocks(t, card), "context")...)
	assert.Contains(t, small, "order.refunds: 0 · ")
	assert.NotContains(t, small, "fine")
	assert.Less(t, len(small), 350)
	assert.Contains(t, seen(t, card), "order.note: `fine` (stored text)")
	for _, f := range r.Card.Facts[2:] {
		assert.Equal(t, 1, strings.Count(seen(t, card), f.Spans[0].Text))
	}
}

func TestANameNeverEntersTheMarkupOfADate(t *testing.T) {
	r := enrich(withNote("hello"))
	r.Escalation.To = []string{"<!here> *all*"}
	requireSound(t, render.Card(r))
	assert.Contains(t, seen(t, render.Card(r)), "Escalates to <!here> *all*, | 2 Jan")
}

func TestASettledCardCallsNeitherAFactCurrentNorAnArgumentOld(t *testing.T) {
	r := propose(t, "hello")
	r.State, r.Writes, r.Votes = approvals.Applied, true, []approvals.Vote{{Person: "lead1"}}
	r.Card.Facts = append(r.Card.Facts, field("ticket.changes", "0", approvals.FromData))
	assert.Equal(t, strings.ReplaceAll(`Change the priority of TKT-1
✅ Applied. Approved by lead1.
As proposed, before it was applied:
Now: 'low'
After: 'high'
note: 'hello' (written by the agent, unverified)
ticket.subject: 'Cannot log in' (stored text)
When asked, ticket.changes: 0 · Asked by support1 · set_priority · `+requestID, "'", "`"), seen(t, render.Card(r)))
	assert.Contains(t, terminal.Card(r), "As proposed, before it was applied\n  Now: `low`")
}

func TestAWarningComesStraightAfterTheTitle(t *testing.T) {
	r := propose(t, "hello")
	r.Budgets = []approvals.Total{{Budget: "daily", Amount: 6, Limit: "5", Over: true}}
	assert.Contains(t, seen(t, render.Card(r)), "TKT-1\n⚠ Budget after this: daily at 6, over its limit of 5\nNow: ")
	r.Precedent = &approvals.Precedent{Request: requestID, Denial: approvals.Vote{Person: "lead1"}}
	assert.Contains(t, seen(t, render.Card(r)), "TKT-1\n⚠ The same as the denied request")
}

func TestADeadlineWithinThreeDaysShowsItsHour(t *testing.T) {
	r := withNote("hello")
	r.Created, r.Expires = noon, noon.Add(72*time.Hour)
	assert.Contains(t, string(render.Card(r).Blocks), "{time}")
	r.Expires = noon.Add(7 * 24 * time.Hour)
	assert.NotContains(t, string(render.Card(r).Blocks), "{time}")
}

func TestACardNamesWhoIsNeeded(t *testing.T) {
	for _, c := range []struct {
		count, deciders int
		want            string
	}{
		{1, 1, "p0."}, {1, 2, "one of p0, p1."}, {2, 2, "p0 and p1."}, {2, 3, "2 of p0, p1, p2."},
		{2, 1, "2 people from leads (p0)."}, {1, 7, "1 person from leads (p0, p1, p2, p3, p4, p5, p6)."},
	} {
		r := withNote("hello")
		r.Needs[0].Count, r.Requesters = c.count, []identity.Person{person("support1")}
		for i := range c.deciders {
			r.Deciders = append(r.Deciders, person(fmt.Sprint("p", i)))
		}
		assert.Contains(t, seen(t, render.Card(r)), "Asked by support1. Needs "+c.want+"\n")
	}
}

func TestThreeButtonsAtMostAndNoChoiceIsLost(t *testing.T) {
	w := newWorkspace(t)
	for name, change := range map[string]func(*approvals.Request){
		"plain":             func(*approvals.Request) {},
		"outside":           func(r *approvals.Request) { r.Outside = "triage" },
		"grant":             func(r *approvals.Request) { r.Grant = &approvals.Grant{} },
		"outside and grant": func(r *approvals.Request) { r.Outside, r.Grant = "triage", &approvals.Grant{} },
		"sign-in and grant": func(r *approvals.Request) { r.NeedsSignIn, r.Grant = true, &approvals.Grant{} },
		"held with a grant": func(r *approvals.Request) {
			r.State, r.Held, r.Grant = approvals.Approved, true, &approvals.Grant{Until: noon, Times: 1}
		},
	} {
		for links := range 6 {
			r := withNote("hello")
			change(&r)
			want := []string{"Given ↗"}
			for i := range links {
				r.Card.Links = append(r.Card.Links, approvals.Link{Label: fmt.Sprint(i), URL: "https://example.com/"})
				want = append(want, fmt.Sprint(i, " ↗"))
			}
			for _, offer := range render.ViewOf(r).Offers {
				want = append(want, offer.Label)
			}
			w.call("chat.postMessage", carelessly(render.Card(r, approvals.Link{Label: "Given", URL: "https://example.com/"})))
			posted := w.History("CHELP")
			card := posted[len(posted)-1]
			require.LessOrEqual(t, len(card.Buttons()), 3, name)
			assert.ElementsMatch(t, want, slices.Concat(card.Buttons(), card.Menu()), name)
			assert.Contains(t, card.Buttons(), "Deny", name)
			assert.Equal(t, r.State == approvals.Pending, slices.Contains(card.Buttons(), "Approve"), name)
			assert.True(t, !r.NeedsSignIn || slices.Contains(card.Buttons(), "Given ↗"), name)
			assert.Empty(t, card.Unfurls, name)
		}
	}
}
