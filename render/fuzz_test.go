package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
)

func FuzzAgent(f *testing.F) {
	for _, c := range markdownCases {
		f.Add(c.markdown, uint8(0))
		f.Add(c.markdown+"\n", uint8(120))
	}
	f.Add("[a](https://e.example/1) <https://e.example/2> e.example/3 www.e.example a@e.example ![b](https://e.example/4) [c][d]\n\n"+
		"[d]: https://e.example/5\n\n| x |\n|---|\n| [e](https://e.example/6) |\n\n- > **https://e.example/7**", uint8(0))
	f.Fuzz(func(t *testing.T, unit string, more uint8) {
		markdown := repeat(unit, 1+min(int(more), 20_000/(len(unit)+1)))
		messages := render.Agent(agent, markdown)
		requireSound(t, messages...)
		require.Equal(t, strings.TrimSpace(markdown) == "", len(messages) == 0)

		for _, finished := range []bool{true, false} { // as in a thread with a label
			dead := render.AgentInPlace(agent, markdown, finished)
			requireSound(t, dead...)
			require.Len(t, dead, len(messages))
			for _, n := range find(blocks(t, dead...), "") {
				require.Empty(t, n.URL)
			}
		}

		// A letter that no syntax uses has to come through, wherever it stands.
		const tracer = "ж"
		traced := strings.ReplaceAll(markdown, "e", tracer)
		require.GreaterOrEqual(t, strings.Count(seen(t, render.Agent(agent, traced)...), tracer), wantTracers(traced, tracer))
	})
}

// wantTracers allows for a link whose label repeats its address and is shown once.
func wantTracers(markdown, tracer string) int {
	if strings.Contains(markdown, "](") {
		return strings.Count(markdown, tracer) / 2
	}
	return strings.Count(markdown, tracer)
}

func FuzzCard(f *testing.F) {
	for _, value := range []string{"", " a\n\n\n b ", hostile, "\xe2\xe2\x80\xae⟨tab⟩", "e\u0301\u0301\u0301\u0301", "😀\u200D", "\x7f\x01"} {
		f.Add(value, uint16(0))
		f.Add(value, uint16(4000/(len(value)+1)))
	}
	f.Fuzz(func(t *testing.T, unit string, more uint16) {
		value := repeat(unit, 1+min(int(more), 32<<10/(len(unit)+1)))
		r := withNote(value)
		messages := append(render.Ahead(r), render.Card(r))
		requireSound(t, messages...)

		shown := boxed(t, messages...)
		if shown == "" {
			runs := find(blocks(t, messages...), "text")
			shown = string(runs[slices.IndexFunc(runs, func(n node) bool { return n.styled("code") })].Text)
		}
		require.Equal(t, value, unspell(shown))
		for _, m := range messages[:max(1, len(messages)-1)] {
			require.Contains(t, seen(t, m), "written by the agent, unverified")
		}

		span := approvals.Span{Text: value, Author: approvals.FromStorage}
		r.State, r.Action, r.Reason, r.Card.Title = approvals.Stale, value, value, value
		r.Card.Facts = []approvals.Field{field(value, unit, approvals.FromStorage)}
		r.Closing, r.Changes = &approvals.Vote{Person: value, Reason: value}, []approvals.Change{{Name: value, Old: span, New: span}}
		requireSound(t, slices.Concat(render.Ahead(r), render.Outcome(r), render.Notice(value), []render.Message{render.Card(r)})...)
	})
}

// planWithValue is a plan whose steps each have value as a note, but for a number that keeps them apart.
func planWithValue(value string, steps, perItem int) approvals.Request {
	r := withNote("")
	r.Steps, r.Card = steps, approvals.Card{Title: "Plan"}
	var all []approvals.Request
	for i := range steps {
		s := withNote(fmt.Sprint(i, value))
		s.Action = "add_note"
		s.Card.Facts = []approvals.Field{field("shared", hostile, approvals.FromStorage)}
		s.Card.Links = []approvals.Link{{Label: repeat("link ", i), URL: fmt.Sprint("https://example.com/", repeat("x", 9*i))}}
		all = append(all, s)
	}
	r.Items = slices.Collect(slices.Chunk(all, perItem))
	return r
}

// inEveryState gives the steps of a plan all states in turn, and the plan too much to say of them.
func inEveryState(r approvals.Request, text string) approvals.Request {
	states := []approvals.State{
		approvals.Applied, approvals.Pending, approvals.Approved, approvals.Denied, approvals.Failed, approvals.Stale, approvals.Unknown, approvals.LeftOut, approvals.Skipped,
	}
	span, n := approvals.Span{Text: text, Author: approvals.FromStorage}, 0
	r.Votes, r.Items = []approvals.Vote{{Person: "lead1"}}, slices.Clone(r.Items)
	for i := range r.Items {
		r.Items[i] = slices.Clone(r.Items[i])
		for j := range r.Items[i] {
			s := &r.Items[i][j]
			s.State, s.Reason, s.Changes = states[n%len(states)], fmt.Sprint(n, text), []approvals.Change{{Name: "row", Old: span, New: span}}
			s.Closing, s.RunsAt, s.Window = &approvals.Vote{Person: fmt.Sprint("p", n), Reason: text}, noon.AddDate(0, 0, n), &approvals.Window{Cron: fmt.Sprint(n)}
			r.Card.Fields = append(r.Card.Fields, field(fmt.Sprint(n, " × add_note"), "$1.00", approvals.FromData))
			n++
		}
	}
	return r
}

func FuzzPlan(f *testing.F) {
	for _, value := range []string{"", "a b", `" | "x`, " a\n\n\n b ", hostile, "\xe2\xe2\x80\xae⟨tab⟩"} {
		f.Add(value, uint16(0), uint8(0), uint8(0))
		f.Add(value, uint16(0), uint8(28), uint8(1))
	}
	f.Add("a\n", uint16(0), uint8(98), uint8(0))
	f.Add("00\n00", uint16(0), uint8(49), uint8(0))
	f.Add("long ", uint16(2000), uint8(1), uint8(2))
	f.Fuzz(func(t *testing.T, unit string, more uint16, steps, perItem uint8) {
		n := 2 + int(steps)%99
		value := repeat(unit, 1+min(int(more), 64<<10/n/(len(unit)+1)))
		r := planWithValue(value, n, 1+int(perItem))
		ahead := render.Ahead(r)
		messages := append(slices.Clone(ahead), render.Card(r))
		requireSound(t, messages...)

		// Each note is in a cell, in a line or in boxes.
		var marked strings.Builder
		for _, run := range find(blocks(t, messages...), "text") {
			if run.styled("code") {
				marked.WriteString(string(run.Text))
			}
		}
		all := unspell(marked.String()) + unspell(boxed(t, messages...))
		for i := range n {
			require.Contains(t, all, fmt.Sprint(i, value))
		}
		for _, m := range messages {
			if text := seen(t, m); strings.Contains(text, "note:") || strings.Contains(text, "| note") || strings.Contains(text, ", note") {
				require.Contains(t, text, "written by the agent, unverified")
			}
		}

		r = inEveryState(r, unit)
		require.Equal(t, ahead, render.Ahead(r))
		requireSound(t, append(render.Outcome(r), render.Card(r))...)
	})
}

func TestNoWarningOfAnOrdinaryRequestIsFolded(t *testing.T) {
	r := withNote(repeat("long ", 2000))
	for i := range 8 {
		w := field("⚠ Warning", "to", approvals.FromData)
		w.Spans = append(w.Spans, approvals.Span{Text: fmt.Sprintf(" was not typed by support1. It comes from the text of read%d.", i), Author: approvals.FromOperator})
		r.Card.Warnings = append(r.Card.Warnings, w)
	}
	for _, m := range []render.Message{render.Ahead(r)[0], render.Card(r)} {
		requireSound(t, m)
		require.Equal(t, 8, strings.Count(seen(t, m), "It comes from the text of read"))
	}
}

func TestAValueCannotPassForTheCellsOfATable(t *testing.T) {
	r := planWithValue("", 20, 1)
	r.Items[4][0].Card.Arguments = []approvals.Field{field("note", `a" | "b`, approvals.FromAgent)}
	text := seen(t, render.Ahead(r)...)
	require.Contains(t, text, "4    | Add a note | \"3\"\n6    | Add a note | \"5\"\n")
	require.Contains(t, text, "Item 5: Add a note\nnote: `a\" | \"b` (written by the agent, unverified)")
}
