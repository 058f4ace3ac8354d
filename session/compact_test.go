package session_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/session"
)

func TestCompactingHidesEarlierTurnsAndRemovesNone(t *testing.T) {
	s := newStage(t)
	shown := func(ctx context.Context, turn *session.Turn) (lines []string) {
		history, err := turn.History(ctx)
		assert.NoError(t, err)
		for _, e := range history {
			lines = append(lines, string(e.Kind)+" "+e.Text)
		}
		return lines
	}
	var second uint64
	s.turn("a", "one", func(context.Context, *session.Turn) {})
	s.turn("a", "two", func(_ context.Context, turn *session.Turn) { second = turn.Input().Turn })
	s.turn("a", "three", func(ctx context.Context, turn *session.Turn) {
		assert.Error(t, turn.Compact(ctx, turn.Input().Turn, "everything"))
		assert.NoError(t, turn.Compact(ctx, second, "notes"))
		assert.Equal(t, []string{"summarised notes", "said three"}, shown(ctx, turn))
	})
	s.turn("b", "elsewhere", func(ctx context.Context, turn *session.Turn) {
		assert.Equal(t, []string{"said elsewhere"}, shown(ctx, turn))
	})
	s.turn("a", "four", func(ctx context.Context, turn *session.Turn) {
		assert.Equal(t, []string{"summarised notes", "said three", "said four"}, shown(ctx, turn))
		assert.NoError(t, turn.Compact(ctx, 0, "nothing"))
		assert.Equal(t, []string{"summarised nothing", "said one", "said two", "said three", "said four"}, shown(ctx, turn))
	})
}
