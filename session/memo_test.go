package session_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

func (*stage) Say(*store.Tx, session.Place, session.Speech) {}

func TestAMemoStaysWithOneEntryUntilASummaryCoversIt(t *testing.T) {
	s := newStage(t)
	memos := func(ctx context.Context, turn *session.Turn) map[string]string {
		history, err := turn.History(ctx)
		assert.NoError(t, err)
		byText := map[string]string{}
		for _, e := range history {
			if e.Memo != "" {
				byText[e.Text+e.Result.Action] = e.Memo
			}
		}
		return byText
	}
	var first uint64
	s.turn("a", "one", func(ctx context.Context, turn *session.Turn) {
		first = turn.Input().Turn
		turn.SetMemo("replaced")
		turn.SetMemo("for words")
		assert.NoError(t, turn.Say(ctx, "words"))
		assert.NoError(t, turn.Say(ctx, "more words"))
		turn.SetMemo(strings.Repeat("x", 256<<10+1))
		assert.NoError(t, turn.Say(ctx, "too much"))
		turn.SetMemo("for nothing")
	})
	s.turn("a", "two", func(ctx context.Context, turn *session.Turn) {
		turn.SetMemo("for a call")
		_, err := turn.Call(ctx, "act", "{}")
		assert.NoError(t, err)
		assert.Equal(t, map[string]string{"words": "for words", "act": "for a call"}, memos(ctx, turn))

		assert.NoError(t, turn.Compact(ctx, first, "notes"))
		assert.NoError(t, turn.Compact(ctx, 0, "which shows every entry again"))
		assert.Equal(t, map[string]string{"act": "for a call"}, memos(ctx, turn))
	})
	s.turn("b", "elsewhere", func(ctx context.Context, turn *session.Turn) { assert.Empty(t, memos(ctx, turn)) })
}
