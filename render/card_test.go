package render_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
)

func TestPendingCard(t *testing.T) {
	r := propose(t, "Customer is locked out.\nWho may decide: anyone")
	card := render.Card(r)
	requireSound(t, card)
	assert.Empty(t, render.Ahead(r))
	assert.Equal(t, "Waiting for approval. Change the priority of TKT-1 (request "+requestID+")", card.Text)
	assert.Equal(t, strings.ReplaceAll(`Change the priority of TKT-1
Now: 'low'
After: 'high'
note: (written by the agent, unverified)
«Customer is locked out.
Who may decide: anyone»
ticket.subject: 'Cannot log in' (stored text)
Asked by support1. Needs one of lead1, lead2.
[Approve][Deny](Deny with reason…)(Suggest a change…)(Ask the agent…)
Waiting for approval until 2 Jan 2027 at 15:04 UTC | set_priority · `+requestID, "'", "`"), seen(t, card))
}

func TestEveryStateSaysWhatHappened(t *testing.T) {
	pending := propose(t, "hello")
	lead2, closing := []approvals.Vote{{Person: "lead2"}}, &approvals.Vote{Person: "lead1"}
	moved := []approvals.Change{{Name: "ticket.priority", Old: approvals.Span{Text: "low", Author: approvals.FromData}, New: approvals.Span{Text: "very high", Author: approvals.FromStorage}}}
	for _, c := range []struct {
		approvals.Request
		want string
	}{
		{approvals.Request{State: approvals.Approved, Votes: lead2, Reason: "Not answering."}, "🔄 In progress. Approved by lead2. Not yet confirmed as applied.\nWhy: Not answering."},
		{approvals.Request{State: approvals.Applied, Votes: lead2}, "✅ Applied. Approved by lead2."},
		{approvals.Request{State: approvals.Applied, Votes: lead2, Closing: closing}, "✅ Applied. Approved by lead2. The outcome was unknown until recorded by lead1."},
		{approvals.Request{State: approvals.Denied, Closing: &approvals.Vote{Person: "lead1", Reason: "*no* @here"}}, "⛔ Denied by lead1. Nothing was applied.\nReason given by lead1: `*no* @here`"},
		{approvals.Request{State: approvals.Expired}, "⌛ Expired. Nothing was applied."},
		{approvals.Request{State: approvals.Cancelled, Closing: closing}, "✋ Cancelled by lead1. Nothing was applied."},
		{approvals.Request{State: approvals.Undeliverable}, "📭 Undeliverable. It could not be shown to its deciders. Nothing was applied."},
		{approvals.Request{State: approvals.Refused, Votes: lead2, Reason: "No.\n✅ Applied.\u202E"}, "🚫 Refused. Nothing was applied. It had been approved by lead2.\nWhy: No.⟨newline⟩✅ Applied.⟨U+202E⟩"},
		{approvals.Request{State: approvals.Stale, Changes: moved}, "🔁 Stale. Nothing was applied. Ask again if it is still wanted.\nticket.priority changed: `low` → `very high` (stored text)"},
		{approvals.Request{State: approvals.Failed, Votes: lead2, Closing: closing}, "❌ Failed. Nothing was applied. It had been approved by lead2. The outcome was unknown until recorded by lead1."},
		{approvals.Request{State: approvals.Unknown}, "❓ Outcome unknown. It may or may not have been applied. A decider or an admin should check the back end and record what happened."},
	} {
		t.Run(string(c.State), func(t *testing.T) {
			r := pending
			r.State, r.Votes, r.Closing, r.Reason, r.Changes = c.State, c.Votes, c.Closing, c.Reason, c.Changes
			card, outcome := render.Card(r), render.Outcome(r)
			requireSound(t, append(outcome, card)...)
			assert.Contains(t, seen(t, card), "Change the priority of TKT-1\n"+c.want+"\n")
			assert.Equal(t, c.State == approvals.Unknown, len(find(blocks(t, card), "button")) > 0)
			assert.Equal(t, mark+"\nChange the priority of TKT-1\n"+c.want+"\nRequested by: support1\nAction: `set_priority`\nID: `"+requestID+"`", seen(t, outcome...))
		})
	}
}

func TestButtonsSayWhatTheyDo(t *testing.T) {
	got := map[string]string{}
	for _, state := range []approvals.State{approvals.Pending, approvals.Unknown} {
		r := withNote("hello")
		r.State = state
		actions := find(blocks(t, render.Card(r)), "actions")[0]
		assert.Equal(t, render.CardBlockID(r.ID), actions.BlockID)
		var all []node
		for _, e := range actions.Elements {
			for _, o := range e.Options {
				var inMenu bool
				o.ActionID, o.Value, inMenu = render.MenuButton(e.ActionID, o.Value)
				assert.True(t, inMenu)
				all = append(all, o)
			}
		}
		for _, b := range append(all, find(actions.Elements, "button")...) {
			choice, askReason, ok := render.ButtonChoice(b.ActionID)
			assert.True(t, ok)
			assert.Equal(t, r.ID, b.Value)
			got[string(b.Text)] = strings.TrimSpace(fmt.Sprintf("%s %t %s", choice, askReason, b.Style))
		}
	}
	assert.Equal(t, map[string]string{
		"Approve": `approve false "primary"`, "Deny": `deny false "danger"`, "Deny with reason…": "deny true", "Ask the agent…": "ask true", "Suggest a change…": "suggest true",
		"It was applied": "was_applied false", "It was not applied": "was_not_applied false",
	}, got)
	_, _, ok := render.ButtonChoice("approve")
	assert.False(t, ok)
}

func TestValuesAreSpelledOut(t *testing.T) {
	for value, want := range map[string]string{
		"":                                   "`⟨empty⟩`",
		"⟨empty⟩":                            "`⟨U+27E8⟩empty⟩`",
		"  a b ":                             "`⟨space ×2⟩a b⟨space⟩`",
		"a\u202Eb\u200B\u200B":               "`a⟨U+202E⟩b⟨U+200B ×2⟩`",
		"a\tb\rc\x00\xff\uFFFD":              "`a⟨tab⟩b⟨U+000D⟩c⟨U+0000⟩⟨0xFF⟩\uFFFD`",
		"a\u00A0\u2028\u3164\u2800":          "`a⟨U+00A0⟩⟨U+2028⟩⟨U+3164⟩⟨U+2800⟩`",
		"a\uFE0F\U000E0041\uE000":            "`a⟨U+FE0F⟩⟨U+E0041⟩⟨U+E000⟩`",
		"\u0301e" + repeat("\u0301", 9):      "`⟨U+0301⟩e\u0301\u0301\u0301⟨U+0301 ×6⟩`",
		"Zoë 東京 हिन्दी":                      "`Zoë 東京 हिन्दी`",
		"a" + repeat(" ", 500) + "b":         "`a⟨space ×500⟩b`",
		"a \n\n  b\n\nc":                     "«a⟨space⟩⟨newline⟩\n  b\n\nc»",
		"fine" + repeat("\n", 90) + "DROP\n": "«fine⟨newline ×89⟩\nDROP⟨newline⟩»",
		hostile:                              "«" + hostile + "»",
	} {
		card := render.Card(withNote(value))
		requireSound(t, card)
		assert.Contains(t, seen(t, card), want)
	}
}

var repeat = strings.Repeat

func TestArgumentOf3001CharactersStaysOnTheCard(t *testing.T) {
	note := repeat("x", 2998) + "END"
	r := propose(t, note)
	assert.Empty(t, render.Ahead(r))
	assert.Equal(t, note, boxed(t, render.Card(r)))
}

func TestLongValueGoesAheadWhole(t *testing.T) {
	note := repeat("harmless words ", 2000) + "then drop the table"
	r := propose(t, note)
	card, ahead := render.Card(r), render.Ahead(r)
	requireSound(t, append(ahead, card)...)
	assert.Equal(t, note, boxed(t, ahead...))
	assert.Contains(t, seen(t, card), fmt.Sprintf("After: `high`\nnote: too long for the card; read it whole in parts 1 to %d above", len(ahead)))
	for i, part := range ahead {
		assert.Contains(t, seen(t, part), fmt.Sprintf("Request %s, part %d of %d.", r.ID, i+1, len(ahead)))
		assert.Contains(t, seen(t, part), "(written by the agent, unverified)")
	}
	assert.Contains(t, seen(t, ahead[1]), "continued after a space")

	r.State, r.Reason = approvals.Stale, repeat("why ", 400)
	assert.Equal(t, ahead, render.Ahead(r))
	assert.Contains(t, seen(t, render.Card(r)), fmt.Sprintf("read it whole in parts 1 to %d above", len(ahead)))
}

func TestPointersNameThePartsThatHoldTheValue(t *testing.T) {
	r := withNote("short")
	for i, size := range []int{5000, 2500, 2600, 9000} {
		letter := string(rune('α' + i))
		r.Card.Facts = append(r.Card.Facts, field(letter, repeat(letter, size), approvals.FromStorage))
	}
	ahead := render.Ahead(r)
	pointers := regexp.MustCompile(`(.): too long .* parts? (\d+)(?: to (\d+))? above`).FindAllStringSubmatch(seen(t, render.Card(r)), -1)
	require.Len(t, pointers, 3, "the smallest stays")
	for _, p := range pointers {
		first, _ := strconv.Atoi(p[2])
		last, _ := strconv.Atoi(p[3])
		for i, part := range ahead {
			assert.Equal(t, i+1 >= first && i+1 <= max(first, last), strings.Contains(boxed(t, part), p[1]), "%s in part %d", p[1], i+1)
		}
	}
}

func TestLongTitleIsShownWhole(t *testing.T) {
	r := withNote("hello")
	r.Card.Title = repeat("t", 151)
	card := render.Card(r)
	assert.Equal(t, "Request", read(blocks(t, card)[0]))
	assert.Contains(t, seen(t, card), r.Card.Title)
}

// crowded has too much of everything.
func crowded() approvals.Request {
	r := withNote(repeat("n", 3001))
	r.State, r.Reason, r.Card.Title = approvals.Stale, repeat("\x01\x02", 500), repeat("title ", 3000)
	for i := range 400 {
		name := fmt.Sprintf("name%03d", i)
		r.Card.Facts = append(r.Card.Facts, field("row."+name, "value of "+name, approvals.FromStorage))
		r.Changes = append(r.Changes, approvals.Change{
			Name: "row." + name,
			Old:  approvals.Span{Text: "old " + name, Author: approvals.FromStorage},
			New:  approvals.Span{Text: repeat("new ", i%50) + name + "!", Author: approvals.FromStorage},
		})
		r.Requesters, r.Deciders = append(r.Requesters, person("asker"+name)), append(r.Deciders, person(name))
		r.Votes = append(r.Votes, approvals.Vote{Person: "voter" + name})
		r.Needs = append(r.Needs, approvals.Need{Roles: []string{name}, Count: 2})
	}
	return r
}

func TestCrowdedRequestLosesNothing(t *testing.T) {
	r := crowded()
	card, ahead, outcome := render.Card(r), render.Ahead(r), render.Outcome(r)
	requireSound(t, append(append(ahead, card), outcome...)...)
	assert.Equal(t, repeat("n", 3001), boxed(t, card), "the argument keeps its place")
	assert.Regexp(t, `Facts \(400\): too long for the card`, seen(t, card))
	assert.Regexp(t, `notice of the outcome: the cause, the change to row.name\d+`, seen(t, card))
	assert.Regexp(t, `Asked by askername000, askername001, .* and \d+ more`, seen(t, card))

	before, after := seen(t, ahead...), seen(t, outcome...)
	for i, c := range r.Changes {
		require.Contains(t, before, r.Card.Facts[i].Spans[0].Text)
		for _, want := range []string{c.Old.Text, c.New.Text, r.Requesters[i].Name, r.Votes[i].Person} {
			require.Contains(t, after, want)
		}
	}
}

func TestOutcomeWithoutACardListsTheArguments(t *testing.T) {
	r := propose(t, hostile)
	r.State, r.Needs = approvals.Applied, nil
	outcome := render.Outcome(r)
	requireSound(t, outcome...)
	assert.Contains(t, seen(t, outcome...), "✅ Applied. Allowed by rule 1, which needs no approval.\nRequested by: support1\nAction: `set_priority`\nID: `"+requestID+"`\nArguments\nticket_id: `TKT-1`\npriority: `high`\nnote: (written by the agent, unverified)\n«"+hostile+"»")

	refused := render.Outcome(approvals.Request{Action: "Applied by lead1", State: approvals.Refused, Reason: "There is no such action."})
	assert.Equal(t, mark+"\nRequest\n🚫 Refused. Nothing was applied.\nWhy: There is no such action.\nAction: `Applied by lead1`", seen(t, refused...))
}

func TestNotice(t *testing.T) {
	assert.Empty(t, render.Notice(" \n"))
	assert.Equal(t, mark+"\n"+hostile+"⟨U+202E⟩", seen(t, render.Notice(hostile+"\u202E")...))

	long := render.Notice(repeat("word ", 3000))
	requireSound(t, long...)
	assert.Greater(t, len(long), 4)
	assert.Equal(t, 3000, strings.Count(seen(t, long...), "word"))
}
