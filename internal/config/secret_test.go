package config_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/countersign-dev/countersign/internal/config"
)

func TestSecretsDoNotPrint(t *testing.T) {
	slack := config.Slack{BotToken: "hunter2"}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %q %d", slack, slack, slack, slack.BotToken, any(slack.BotToken))
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "token", slack.BotToken, "slack", slack)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "token", slack.BotToken, "slack", slack)
	require.NoError(t, json.NewEncoder(&out).Encode(slack))
	require.NoError(t, yaml.NewEncoder(&out).Encode(slack))

	assert.NotContains(t, out.String(), "hunter2")
	assert.Contains(t, out.String(), "[redacted]")
	assert.Equal(t, "hunter2", slack.BotToken.Reveal())
}

func TestProblemsDoNotQuoteSecrets(t *testing.T) {
	const token, database = "${SLACK_BOT_TOKEN}", "sqlite: helpdesk.db"
	for _, c := range [][]string{
		{token, "xapp-hunter2"}, {token, "[hunter2]"}, {token, "{hunter2}"}, {token, "*hunter2"}, {token, "!hunter2"},
		{token, "${hunter2"}, {token, `"hunter2`}, {token, `"hunter2\nx"`}, {token, "Bearer hunter2"}, {token, "{file: hunter2}"},
		{"bot_token: " + token, "bot_token:hunter2"},
		{database, "postgres: postgres://u:hunter2%zz@127.0.0.1:1/x"},
		{database, "postgres: postgres://u:hunter2@127.0.0.1:1/x?sslmode=maybe"},
		{database, "postgres: password=hunter2 port=x"},
		{database, "sqlite: postgres://u:hunter2@127.0.0.1:1/x"},
		{database, "{postgres:postgres://u:hunter2@127.0.0.1:1/x}"},
		{"db: helpdesk", "db: postgres://u:hunter2@127.0.0.1:1/x"},
		{"path: data/countersign.db", "postgres: hunter2"},
		{"https://slack.com/api/", "https://u:hunter2@127.0.0.1:1"},
		{"24h", "${SECRET}"}, {"admins: [leads]", "admins: ${SECRET}"}, {"admins: [leads]", "admins: xoxb-hunter2"},
	} {
		assert.NotContains(t, refuse(t, t.TempDir(), edit(t, c...), env("SECRET=hunter2")).Error(), "hunter2")
	}
}

func TestSecretFromFile(t *testing.T) {
	dir := t.TempDir()
	path := write(t, dir, "token", "\ufeff xoxb-from-${FILE}\r\n")
	cfg := load(t, dir, edit(t, "${SLACK_BOT_TOKEN}", "{file: token}"), env())
	assert.Equal(t, "xoxb-from-${FILE}", cfg.Slack.BotToken.Reveal())
	assertWatches(t, cfg, path)
}

func TestLenientExcusesOnlyMissingSecrets(t *testing.T) {
	text := edit(t, "signing_secret: ${SLACK_SIGNING_SECRET}", "app_token: {file: none}", "sqlite: helpdesk.db", "postgres: ${DATABASE_URL}")
	assert.Len(t, refuse(t, t.TempDir(), text, config.Options{Getenv: emptyEnv}), 3)

	lenient := config.Options{Getenv: emptyEnv, Lenient: true}
	cfg := load(t, t.TempDir(), text, lenient)
	assert.Len(t, cfg.Warnings, 3)
	assert.True(t, cfg.Slack.SocketMode)
	assert.Len(t, cfg.Actions, 3)

	assert.ErrorContains(t, refuse(t, t.TempDir(), edit(t, "24h", "${IDLE}"), lenient), "IDLE is not set")
}

func TestSimulatedExcusesOnlyWhatIsReplaced(t *testing.T) {
	simulated := config.Options{Getenv: emptyEnv, Simulated: true}
	cfg := load(t, t.TempDir(), edit(t, "${LISTEN:-127.0.0.1:8080}", "${LISTEN}", "path: data/countersign.db", "postgres: ${URL}"), simulated)
	assert.Empty(t, cfg.Warnings)
	assert.Equal(t, "commands", load(t, t.TempDir(), "version: 1", simulated).Agents[0].Kind)

	assert.Len(t, refuse(t, t.TempDir(), edit(t, "sqlite: helpdesk.db", "postgres: ${URL}"), simulated), 1)
}
