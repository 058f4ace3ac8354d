package rig

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

// Flood mentions the bot in count new threads, and returns once all are acknowledged.
func (r *Rig) Flood(user, channel, text string, count int) {
	r.t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for range count {
		group.Go(func() error {
			_, err := r.Sim.Say(r.Context(), slacksim.Post{User: user, Channel: channel, Text: r.Mention(text)})
			return err
		})
	}
	require.NoError(r.t, group.Wait())
}

// LockedDatabase makes a SQLite file with a table `marks (n)`, and holds its write lock.
func LockedDatabase(t testing.TB) (path string, unlock func()) {
	path = filepath.Join(t.TempDir(), "locked.db")
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	unlock = func() { require.NoError(t, db.Close()) }
	t.Cleanup(unlock)
	_, err = db.ExecContext(t.Context(), `PRAGMA journal_mode = WAL; CREATE TABLE marks (n); BEGIN IMMEDIATE`)
	require.NoError(t, err)
	return path, unlock
}
