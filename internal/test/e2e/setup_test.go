package e2e

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// inEmptyFolder returns a rig whose commands run where there is no configuration yet.
func inEmptyFolder(t *testing.T, workspace func(*slacksim.Config)) *rig.Rig {
	r := rig.New(t, rig.Options{Binary: true, Socket: true, Stopped: true, Workspace: workspace})
	r.Dir = t.TempDir()
	r.ConfigPath = filepath.Join(r.Dir, "countersign.yaml")
	return r
}

func TestInitNeverOverwrites(t *testing.T) {
	t.Parallel()
	r := inEmptyFolder(t, nil)
	file := filepath.Join("my bot #1", "bot.yaml")
	output, code := r.Run("init", "--config", file)
	require.Zero(t, code, output)
	assert.Contains(t, output, `countersign doctor --config "my bot #1/bot.yaml"`)
	assert.Equal(t, string(config.Starter), contentOf(t, filepath.Join(r.Dir, file)))
	database := filepath.Join(r.Dir, "my bot #1", config.StarterDatabase)
	assert.Contains(t, contentOf(t, database), "CREATE TABLE notes")

	for _, path := range []string{filepath.Join(r.Dir, file), database} {
		require.NoError(t, os.WriteFile(path, []byte("mine"), 0o600))
	}
	output, code = r.Run("init", "--config", file)
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "exists already")
	assert.Equal(t, "mine", contentOf(t, filepath.Join(r.Dir, file)))

	output, code = r.Run("init", "--config", filepath.Join("my bot #1", "other.yaml"))
	assert.Zero(t, code)
	assert.Contains(t, output, "was there already")
	assert.Equal(t, "mine", contentOf(t, database))
}

// The commands and the first request are read from the manual itself.
func TestManualLeadsToAFirstApproval(t *testing.T) {
	t.Parallel()
	manual, _, _ := strings.Cut(contentOf(t, "../../../docs/start/slack.md"), "## Events over HTTP")
	var commands []string
	for _, found := range regexp.MustCompile(`(?m)^countersign (.+)$`).FindAllStringSubmatch(manual, -1) {
		commands = append(commands, found[1])
	}
	require.Equal(t, []string{"init", "manifest", "doctor", "serve"}, commands)
	request := regexp.MustCompile(`(?m)^@countersign (.+)$`).FindStringSubmatch(manual)
	require.NotNil(t, request)

	laptop := inEmptyFolder(t, nil)
	clear(laptop.Env)
	output, code := laptop.Run("init")
	require.Zero(t, code, output)
	assert.Contains(t, output, request[0])
	laptop.Edit("U0REPLACEME1", rig.Support1, "U0REPLACEME2", rig.Support2)
	output, code = laptop.Run("manifest")
	require.Zero(t, code, output)
	var manifest slack.Manifest
	require.NoError(t, json.Unmarshal([]byte(output), &manifest))

	r := inEmptyFolder(t, func(c *slacksim.Config) { c.Scopes = manifest.OAuthConfig.Scopes.Bot })
	r.Dir, r.ConfigPath = laptop.Dir, laptop.ConfigPath
	r.Edit("slack:\n", "slack:\n  api_url: ${SLACK_API_URL}\n", "127.0.0.1:8080", "${LISTEN}")
	output, code = r.Run("doctor")
	require.Zero(t, code, output)
	for line := range strings.Lines(output) {
		if subject, _, _ := strings.Cut(line, ":"); strings.HasPrefix(line, "ok") {
			assert.Contains(t, manual, subject+":")
		}
	}
	t.Log(output)

	r.Start()
	thread := r.Ask(rig.Support1, request[1])
	card := thread.Wait(rig.Card, "Add a note", "Hello")
	r.Click(rig.Support1, card, "Approve")
	r.Told(rig.Support1, "nobody may decide their own request")
	r.Click(rig.Support2, card, "Approve")
	thread.Wait(rig.Card, "Applied", "colleague")

	db, err := sql.Open("sqlite", filepath.Join(r.Dir, config.StarterDatabase)+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	var note string
	require.NoError(t, db.QueryRowContext(r.Context(), "SELECT text FROM notes").Scan(&note))
	assert.Equal(t, "Hello", note)
}
