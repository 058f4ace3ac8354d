package helpdesk_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
)

func TestInstallCreatesOnceAndKeepsEdits(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new folder")
	path, err := helpdesk.Install(dir)
	require.NoError(t, err)
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, helpdesk.Config, written)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 2)

	db, err := sql.Open("sqlite", filepath.Join(dir, "helpdesk.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	var mode string
	require.NoError(t, db.QueryRow("PRAGMA journal_mode").Scan(&mode))
	assert.Equal(t, "wal", mode)

	_, err = db.Exec("DELETE FROM tickets WHERE id = 'TKT-4'")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("edited"), 0o600))
	_, err = helpdesk.Install(dir)
	require.NoError(t, err)

	var tickets int
	require.NoError(t, db.QueryRow("SELECT count(*) FROM tickets").Scan(&tickets))
	assert.Equal(t, 3, tickets)
	written, err = os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "edited", string(written))
}
