package session_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// A stage is the service on a real store, with the test as both agent and door.
type stage struct {
	session.Door
	t        *testing.T
	store    *store.Store
	service  *session.Service
	settings atomic.Pointer[session.Settings]
	scripts  chan func(context.Context, *session.Turn)
	messages int
	told     atomic.Pointer[string] // the newest private notice
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	logger := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db"), Logger: logger})
	require.NoError(t, err)
	directory, err := identity.NewDirectory(
		[]identity.Listing{{Name: "ann", Accounts: []identity.Account{"U0ANN"}}}, map[string]identity.Role{"staff": {People: []string{"ann"}}})
	require.NoError(t, err)

	s := &stage{t: t, store: db, scripts: make(chan func(context.Context, *session.Turn), 1)}
	s.settings.Store(&session.Settings{Directory: directory, Start: []string{"staff"}, IdleEnd: time.Hour})
	s.assign(session.Assignment{Name: "First"})
	requests := approvals.New(approvals.Config{Store: db, Logger: logger, Policy: func() *approvals.Policy { return &approvals.Policy{Directory: directory} }})
	s.service = session.New(session.Config{Store: db, Approvals: requests, Door: s, Settings: s.settings.Load, Logger: logger})
	var jobs sync.WaitGroup
	jobs.Go(func() { db.Run(t.Context(), time.Second) })
	t.Cleanup(func() { jobs.Wait(); assert.NoError(t, db.Close()) })
	return s
}

func (s *stage) assign(a session.Assignment) {
	settings := *s.settings.Load()
	a.Agent = s
	settings.Agents = []session.Assignment{a}
	s.settings.Store(&settings)
}

func (*stage) Working(context.Context, session.Place, string) {}

func (s *stage) Respond(ctx context.Context, turn *session.Turn) (string, error) {
	(<-s.scripts)(ctx, turn)
	return "", nil
}

// turn says something in a thread, and returns once script has taken the turn.
func (s *stage) turn(thread, text string, script func(context.Context, *session.Turn), files ...session.File) {
	done := make(chan struct{})
	s.scripts <- func(ctx context.Context, turn *session.Turn) { defer close(done); script(ctx, turn) }
	s.messages++
	require.NoError(s.t, s.service.Receive(s.t.Context(), session.Message{
		Address: thread, ID: fmt.Sprintf("%04d", s.messages), Channel: "C1", Sender: "U0ANN", Text: text, ToBot: true, Files: files,
	}))
	select {
	case <-done:
	case <-time.After(time.Minute):
		s.t.Fatal("the agent got no turn")
	}
}

func TestABookmarkBelongsToOneAgentInOneThread(t *testing.T) {
	s := newStage(t)
	expect := func(thread, want string) {
		s.turn(thread, "hi", func(ctx context.Context, turn *session.Turn) {
			got, err := turn.Bookmark(ctx)
			assert.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
	s.turn("a", "hi", func(ctx context.Context, turn *session.Turn) { assert.NoError(t, turn.SetBookmark(ctx, "kept")) })
	expect("a", "kept")
	expect("b", "")
	s.assign(session.Assignment{Name: "Second"})
	expect("a", "")
}

func TestSpendingFaultsAtTheCapAndIsNeverRefunded(t *testing.T) {
	s := newStage(t)
	s.assign(session.Assignment{Name: "First", MaxTokens: 10})
	s.turn("a", "hi", func(ctx context.Context, turn *session.Turn) {
		assert.NoError(t, turn.Spend(ctx, 9))
		assert.NoError(t, turn.Spend(ctx, -5))
		var fault session.Fault
		assert.ErrorAs(t, turn.Spend(ctx, 1), &fault)
	})
}
