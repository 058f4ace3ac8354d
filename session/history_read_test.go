package session_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/session"
)

func TestHistoryIsTheNewestEntriesThatFit(t *testing.T) {
	s := newStage(t)
	s.turn("a", "one", func(ctx context.Context, turn *session.Turn) {
		for i := range 100 {
			assert.NoError(t, turn.Say(ctx, fmt.Sprintf("%02d", i)+strings.Repeat("x", 99_998)))
		}
		history, err := turn.History(ctx)
		assert.NoError(t, err)
		assert.Equal(t, 84, len(history), "the entry that passes 8 MiB is the last to be read")
		for i, e := range history {
			assert.Equal(t, fmt.Sprintf("%02d", 16+i), e.Text[:2])
		}
	})
}
