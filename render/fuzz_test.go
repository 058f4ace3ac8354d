package render_test

import (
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
	f.Fuzz(func(t *testing.T, unit string, more uint8) {
		markdown := repeat(unit, 1+min(int(more), 20_000/(len(unit)+1)))
		messages := render.Agent(agent, markdown)
		requireSound(t, messages...)
		require.Equal(t, strings.TrimSpace(markdown) == "", len(messages) == 0)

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
