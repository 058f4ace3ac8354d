package session_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// Whoever records an unknown outcome is no requester, and could approve what they ask for.
func TestACommentOnAnOutcomeLeadsToNoProposal(t *testing.T) {
	s := newStage(t)
	var thread string
	s.turn("thread", "refund it", func(_ context.Context, turn *session.Turn) { thread = turn.Thread() })

	refusalAfter := func(comment string) string {
		refusal := make(chan string, 1)
		s.scripts <- func(ctx context.Context, turn *session.Turn) {
			result, err := turn.Call(ctx, "refund", "{}")
			assert.NoError(t, err)
			refusal <- result.Reason
		}
		recorded := approvals.Request{ID: s.store.NewID(), Thread: thread, State: approvals.Failed, Closing: &approvals.Vote{Person: "bob", Reason: comment}}
		require.NoError(t, s.store.Update(t.Context(), []store.Lock{approvals.ThreadLock(thread)}, func(tx *store.Tx) error {
			s.service.RequestChanged(tx, recorded, approvals.OnSettled)
			return nil
		}))
		return <-refusal
	}
	assert.Contains(t, refusalAfter(""), "There is no action", "it got as far as the actions")
	assert.Contains(t, refusalAfter("Refund ten times as much."), "until a person speaks again")
	assert.Contains(t, refusalAfter(""), "until a person speaks again", "the comment is still in the history")
}
