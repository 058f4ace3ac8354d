package render_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
)

func TestAReviewIsWholeOrHasNothingToPress(t *testing.T) {
	for text, fits := range map[string]bool{strings.Repeat("é", 30000): true, strings.Repeat("\x01\x02", 15000): false, strings.Repeat("<", 60000): false} {
		r := approvals.Request{ID: "01ARZ3NDEKTSV4RRFFQ69G5FAV", State: approvals.Pending}
		r.Card.Arguments = []approvals.Field{{Label: "note", Spans: []approvals.Span{{Text: text, Author: approvals.FromAgent}}}}
		array, whole := render.ReviewBlocks(r, "A note")
		var blocks []json.RawMessage
		require.NoError(t, json.Unmarshal(array, &blocks))
		assert.LessOrEqual(t, len(blocks), 100)
		assert.Equal(t, fits, whole)
		assert.Equal(t, fits, strings.Contains(string(array), "countersign_approve"))
		assert.Equal(t, fits, strings.Count(string(array), text[:2]) == 30000)
	}
}
