//go:build integration

package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// onCallExample installs the manual's example with an agent that takes commands, and with
// the rule for weekends, whose card is the taller, on every day.
func onCallExample(t *testing.T) (path string) {
	t.Helper()
	example, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", "examples", "on-call.yaml"))
	require.NoError(t, err)
	text := string(example)
	for old, edited := range map[string]string{
		"kind: openai\n  model: ${MODEL:-llama3.1}\n  base_url: http://127.0.0.1:11434/v1": "kind: commands",
		"in [0, 6]": ">= 0",
	} {
		require.Contains(t, text, old)
		text = strings.Replace(text, old, edited, 1)
	}
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "platform.db"))
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	_, err = db.ExecContext(t.Context(), `CREATE TABLE restarts (service TEXT);
		CREATE TABLE services (name TEXT PRIMARY KEY, owner TEXT, version TEXT);
		INSERT INTO services VALUES ('checkout', 'engineer2', 'v1.4')`)
	require.NoError(t, err)
	path = filepath.Join(dir, "on-call.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheOnCallExampleFitsEachCardOnAPhone(t *testing.T) {
	v := visitDemo(t, "--config", onCallExample(t))
	v.askFor(engineer1, "restart service=checkout")
	v.measure("example-grant", "Restart checkout", "With the grant", "hourly at 1 of 10")
	v.actAs("U0ENGINEER2")
	v.answer("Deny with reason…", "It is search that is down.")
	v.sees(pageCard, "Denied by engineer2")
	v.askAgain(engineer1, "restart service=search")
	v.measure("example-grant-changed", "Restart search", "With the grant", "It is search that is down.")

	v.askFor(engineer1, "deploy service=checkout version=v2.0")
	v.measure("example-deploy", "Deploy checkout v2.0")
	v.actAs(security1)
	v.answer("Deny with reason…", "Ship v1.5 first.")
	v.sees(pageCard, "Denied by security1")
	v.askAgain(engineer1, "deploy service=checkout version=v1.5")
	v.measure("example-deploy-changed", "Deploy checkout v1.5", "Ship v1.5 first.")
}
