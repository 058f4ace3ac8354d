package approvals_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
	"github.com/countersign-dev/countersign/render"
)

func deskWithPage(t *testing.T) (propose func(before any, after string) approvals.Request) {
	d := newDesk(t, probe("n: {type: string}", `facts: {page: {sql: {db: helpdesk, query: "SELECT note FROM tickets WHERE id = 'TKT-1'"}}}
    card: {diffs: {Text: {before: "{{.facts.page.note}}", after: "{{.args.n}}"}}}
    `+askLeads)...)
	return func(before any, after string) approvals.Request {
		_, err := d.db.ExecContext(d.ctx, "UPDATE tickets SET note = ?", before)
		require.NoError(t, err)
		arguments, err := json.Marshal(map[string]string{"n": after})
		require.NoError(t, err)
		return d.propose("probe", string(arguments), support1)
	}
}

func drawnDiff(t *testing.T, r approvals.Request) string {
	for _, line := range render.ViewOf(r).Summary {
		for _, span := range line.Spans {
			if span.Diff {
				assert.Equal(t, approvals.FromAgent, span.Author)
				return span.Text
			}
		}
	}
	return ""
}

func TestADiffHidesNoChangeAndAdmitsNoForgedMarker(t *testing.T) {
	propose := deskWithPage(t)
	for _, c := range []struct{ before, after, want string }{
		{"a\nb\nc\n", "a\n  B\nc\n", "▌  a\n▌- b\n▌+   B\n▌  c"},
		{"a\n", "a\n", "▌  a"},
		{"a\n", "a  \n", "▌- a\n▌+ a⟨space ×2⟩"},
		{"a\n", "a\r\n", "▌- a\n▌+ a⟨U+000D⟩"},
		{"a\n", "a", "▌- a\n▌+ a⟨no newline⟩"},
		{"a\n", "a ▋- b\n", "▌- a\n▌+ a ⟨U+258B⟩- b"},
		{"a\n", "a\n\n", "▌  a\n▌+"},
		{"a b\n", "a\tb\u200b\u2028- c\n", "▌- a b\n▌+ a⟨tab⟩b⟨U+200B⟩⟨U+2028⟩- c"},
		{"a\n", "a\n-a\n\\no newline\n@3 unchanged lines\n", "▌  a\n▌+ -a\n▌+ \\no newline\n▌+ @3 unchanged lines"},
		{"a\n", "a\nwraps here ▌- a⟨no newline⟩\n", "▌  a\n▌+ wraps here ⟨U+258C⟩- a⟨U+27E8⟩no newline⟩"},
	} {
		r := propose(c.before, c.after)
		assert.Equal(t, c.want, drawnDiff(t, r))
		assert.True(t, r.Card.Arguments[0].Shown)
		assert.Empty(t, r.Card.Facts)
	}
}

func TestADiffOfANewOrEmptiedTextStillListsTheValueThatHasNoLines(t *testing.T) {
	propose := deskWithPage(t)
	r := propose(nil, "a\n")
	assert.Equal(t, "▌+ a", drawnDiff(t, r))
	assert.Equal(t, []string{"page.note: operator((none))"}, sketch(r.Card.Facts))
	r = propose("a\n", "")
	assert.Equal(t, "▌- a", drawnDiff(t, r))
	assert.False(t, r.Card.Arguments[0].Shown)
}

func numberedLines(n int, word string) (text string) {
	for i := range n {
		text += fmt.Sprintf("%s %d\n", word, i+1)
	}
	return text
}

func TestADiffThatLeavesOutLinesDoesNotStandForItsValues(t *testing.T) {
	before := numberedLines(40, "line")
	r := deskWithPage(t)(before, strings.Replace(before, "line 20\n", "twenty\n", 1))
	assert.Equal(t, "▌  ⟨16 unchanged lines⟩\n▌  line 17\n▌  line 18\n▌  line 19\n▌- line 20\n▌+ twenty\n▌  line 21\n▌  line 22\n▌  line 23\n▌  ⟨17 unchanged lines⟩", drawnDiff(t, r))
	assert.Contains(t, terminal.Card(r), "1 line removed, 1 added")
	assert.Equal(t, 2, strings.Count(terminal.Card(r), "line 35\n"), "the argument and the fact are both listed")
	assert.Equal(t, 2, strings.Count(asPosted(t, render.Card(r)), `line 35\n`))
}

func TestALongDiffGoesWholeBeforeTheCard(t *testing.T) {
	r := deskWithPage(t)(numberedLines(300, "old"), numberedLines(300, "new"))
	ahead := asPosted(t, render.Ahead(r)...)
	for i := range 300 {
		assert.Regexp(t, fmt.Sprintf(`▌- old %d\b`, i+1), ahead)
		assert.Regexp(t, fmt.Sprintf(`▌\+ new %d\b`, i+1), ahead)
	}
	assert.Contains(t, asPosted(t, render.Card(r)), "too long for the card")
}

func asPosted(t *testing.T, messages ...render.Message) (text string) {
	for _, m := range messages {
		blocks, err := json.Marshal(m.Blocks)
		require.NoError(t, err)
		text += string(blocks)
	}
	return text
}
