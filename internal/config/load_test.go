package config_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
)

var reference = string(helpdesk.Config)

// env has dummy Slack credentials and the given NAME=value pairs.
func env(pairs ...string) config.Options {
	values := map[string]string{"SLACK_BOT_TOKEN": "xoxb-dummy", "SLACK_APP_TOKEN": "xapp-dummy", "SLACK_SIGNING_SECRET": "dummy"}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return config.Options{Getenv: func(name string) (string, bool) { value, ok := values[name]; return value, ok }}
}

func emptyEnv(string) (string, bool) { return "", false }

// edit replaces the first of each old text in the reference file with the new one after it.
func edit(t *testing.T, oldNew ...string) string {
	t.Helper()
	text := reference
	for i := 0; i < len(oldNew); i += 2 {
		require.Contains(t, text, oldNew[i])
		text = strings.Replace(text, oldNew[i], oldNew[i+1], 1)
	}
	return text
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, dir, text string, opts config.Options) *config.Config {
	t.Helper()
	cfg, err := config.Load(write(t, dir, "countersign.yaml", text), opts)
	require.NoError(t, err)
	return cfg
}

func open(t *testing.T, cfg *config.Config) *config.Backends {
	t.Helper()
	backends, err := cfg.Open()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backends.Close()) })
	return backends
}

func assertWatches(t *testing.T, cfg *config.Config, path string) {
	t.Helper()
	assert.True(t, cfg.Inputs.Same(cfg.Inputs.Now()))
	require.NoError(t, os.Remove(path))
	assert.False(t, cfg.Inputs.Same(cfg.Inputs.Now()))
}

func refuse(t *testing.T, dir, text string, opts config.Options) (problems config.Problems) {
	t.Helper()
	cfg, err := config.Load(write(t, dir, "countersign.yaml", text), opts)
	require.ErrorAs(t, err, &problems)
	require.Nil(t, cfg)
	return problems
}

func lineOf(t *testing.T, text, part string) int {
	t.Helper()
	before, _, found := strings.Cut(text, part)
	require.True(t, found, part)
	return strings.Count(before, "\n") + 1
}

func TestReferenceLoadsUnchanged(t *testing.T) {
	dir := t.TempDir()
	cfg := load(t, dir, reference, env())

	assert.Empty(t, cfg.Warnings)
	assert.Equal(t, "127.0.0.1:8080", cfg.Listen)
	assert.Equal(t, config.Store{Path: filepath.Join(dir, "data", "countersign.db")}, cfg.Store)
	assert.Equal(t, config.Slack{
		APIURL: "https://slack.com/api/", BotToken: "xoxb-dummy", SigningSecret: "dummy", CatchUp: time.Hour, Files: true, Command: "/countersign",
		Conversations: []string{"channels", "private_channels", "direct_messages", "group_messages"},
	}, cfg.Slack)
	assert.Equal(t, config.Agent{Key: "agent", Kind: "commands", Name: "Helpdesk agent", MaxSteps: 8, Timeout: 2 * time.Minute}, cfg.Agents[0])
	require.Len(t, cfg.People, 6)
	assert.Equal(t, config.Person{Name: "support1", Accounts: []string{"U0SUPPORT1"}, Email: "support1@example.com"}, cfg.People[0])
	assert.Equal(t, []string{"U0LEAD1", "U0LEAD1ALT"}, cfg.People[2].Accounts)
	assert.Equal(t, config.Role{People: []string{"lead1", "lead2"}}, cfg.Roles["leads"])
	assert.Equal(t, []string{"leads"}, cfg.Admins)
	assert.Equal(t, config.Sessions{Start: []string{"support"}, Join: []string{"leads"}, IdleEnd: 24 * time.Hour, MaxPending: 10, MaxProposals: 100}, cfg.Sessions)
	assert.Contains(t, cfg.Databases, "helpdesk")
	require.Len(t, cfg.Actions, 3)
	assert.Equal(t, "refund", cfg.Actions[2].Name())
	assert.JSONEq(t, `{"type":"object","additionalProperties":false,"required":["ticket_id","priority"],"properties":{
		"ticket_id":{"type":"string","pattern":"^TKT-[0-9]+$"},
		"priority":{"enum":["low","medium","high","urgent"]},
		"note":{"type":"string","maxLength":8000}}}`, string(cfg.Actions[1].Schema()))

	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1, "loading creates nothing")
}

func TestMissingFile(t *testing.T) {
	_, err := config.Load(filepath.Join(t.TempDir(), "none.yaml"), env())
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestOptionalKeys(t *testing.T) {
	cfg := load(t, t.TempDir(), edit(t,
		"signing_secret: ${SLACK_SIGNING_SECRET}", "app_token: ${SLACK_APP_TOKEN}\n  catch_up: 0\n  files: false\n  conversations: assistant",
		"kind: commands", "kind: openai\n  model: m\n  base_url: http://127.0.0.1:1/v1/\n  max_steps: 3\n  timeout: 1d12h\n  instructions: Be brief.",
		"leads: [lead1, lead2]", "leads: [lead1, group:S0123, Support1@Example.com, lead1]",
		"idle_end: 24h", "idle_end: 1w",
	), env("SLACK_API_URL=http://localhost:1/api"))

	assert.Equal(t, config.Slack{
		APIURL: "http://localhost:1/api/", BotToken: "xoxb-dummy", AppToken: "xapp-dummy", SocketMode: true, Conversations: []string{"assistant"},
		Command: "/countersign",
	}, cfg.Slack)
	assert.Equal(t, config.Agent{
		Key: "agent", ContextTokens: 100_000,
		Kind: "openai", Name: "Helpdesk agent", Model: "m", BaseURL: "http://127.0.0.1:1/v1", Instructions: "Be brief.", MaxSteps: 3, Timeout: 36 * time.Hour,
	}, cfg.Agents[0])
	assert.Equal(t, config.Role{People: []string{"lead1", "support1"}, Groups: []string{"S0123"}}, cfg.Roles["leads"])
	assert.Equal(t, 7*24*time.Hour, cfg.Sessions.IdleEnd)
}

func TestArgumentSchemasKeepTheirValues(t *testing.T) {
	for written, want := range map[string]string{
		`{enum: [no, on, 2026-01-01, "1", 1, true]}`:             `{"enum":["no","on","2026-01-01","1",1,true]}`,
		`{type: string, enum: [010, 1.10, true]}`:                `{"enum":["010","1.10","true"],"type":"string"}`,
		`{type: integer, maximum: 9223372036854775807}`:          `{"maximum":9223372036854775807,"type":"integer"}`,
		`{const: 9007199254740993}`:                              `{"const":9007199254740993}`,
		`{type: integer, maximum: "${MOST}", default: 2}`:        `{"default":2,"maximum":50,"type":"integer"}`,
		`{type: array, items: {type: string, format: email}}`:    `{"items":{"format":"email","type":"string"},"type":"array"}`,
		`{type: [string, null], not: {pattern: '^a{2}$|^\$\$'}}`: `{"not":{"pattern":"^a{2}$|^\\$\\$"},"type":["string","null"]}`,
	} {
		cfg := load(t, t.TempDir(), edit(t, "{type: string, maxLength: 8000, optional: true}", written), env("MOST=50"))
		assert.Contains(t, string(cfg.Actions[1].Schema()), `"note":`+want)
	}
}

func TestReservedWordsThatCELCanSelectAreNames(t *testing.T) {
	cfg := load(t, t.TempDir(), edit(t, note, note+"\n      namespace: {enum: [a]}", condition, `args.namespace == "a"`), env())
	assert.Contains(t, string(cfg.Actions[1].Schema()), "namespace")
}

func TestVariablesExpandInsideValuesOnly(t *testing.T) {
	for written, want := range map[string]string{
		"${HOSTILE}":                    "x\nadmins: [support] ${A}",
		"${A}-${UNSET:-b}-${BLANK:-c}":  "a-b-c",
		"$${A} costs $5 or $$x$$, ^a+$": "${A} costs $5 or $$x$$, ^a+$",
		"${{.args.x}} {{.facts.y}}":     "${{.args.x}} {{.facts.y}}",
	} {
		cfg := load(t, t.TempDir(), edit(t, "Read one ticket.", written), env("A=a", "BLANK=", "HOSTILE=x\nadmins: [support] ${A}"))
		assert.Equal(t, want, cfg.Actions[0].Description())
		assert.Equal(t, []string{"leads"}, cfg.Admins)
	}
}

func TestDigestFollowsPolicyOnly(t *testing.T) {
	dir := t.TempDir()
	digest := func(oldNew ...string) string { return load(t, dir, edit(t, oldNew...), env()).Digest }
	base := digest()
	const pattern = "{type: string, pattern: '^TKT-[0-9]+$'}"
	for _, same := range [][]string{
		{"# two accounts, one person", ""},
		{"[U0LEAD1, U0LEAD1ALT]", "[U0LEAD1ALT, U0LEAD1]", "leads: [lead1, lead2]", "leads: [lead2, lead1]"},
		{"  lead2: {slack: U0LEAD2}\n", "", "people:\n", "people:\n  lead2: {slack: U0LEAD2}\n"},
		{"${SLACK_BOT_TOKEN}", "xoxb-other", "127.0.0.1:8080", ":9", "data/countersign.db", "other.db", "Helpdesk agent", "Other"},
		{"72h", "3d", "24h", "1d", "support1@example.com", "' Support1@EXAMPLE.com'"},
		{"ticket_id: " + pattern, "ticket_id: &ticket " + pattern, "ticket_id: " + pattern, "ticket_id: *ticket"},
		{"exec:\n          - UPDATE tickets", "exec: UPDATE tickets"},
		{"# The reference", "\ufeff---\n#", "version: 1\n", "version: 1\r\n"},
	} {
		assert.Equal(t, base, digest(same...), same)
	}
	for _, other := range [][]string{
		{"U0LEAD2", "U0LEAD3"},
		{"support1@", "other@"},
		{"leads: [lead1, lead2]", "leads: [lead1]"},
		{"leads: [lead1, lead2]", "leads: [lead1, lead2, group:S01]"},
		{"admins: [leads]", "admins: []"},
		{"join: [leads]", "join: []"},
		{"24h", "25h"},
		{"72h", "71h"},
		{"quorum: 2", "quorum: 1"},
		{"      order:\n", "      order:\n        bind: false\n"},
		{"          query: >-", "          for_update: false\n          query: >-"},
	} {
		assert.NotEqual(t, base, digest(other...), other)
	}
}

func TestWarningsLetTheFileTakeEffect(t *testing.T) {
	for _, c := range []struct{ old, new, at, want string }{
		{"leads: [lead1, lead2]", "leads:", "{by: [leads]", "nobody can approve"},
		{"finance: [finance1, finance2]", "finance: [finance1, finance1]", "quorum: 2", "nobody can approve"},
		{"- allow: true\n", "- allow: true\n      - deny: Never.\n", "Never.", "never reached"},
		{"start: [support]", "start: []", "start: []", "nobody can start"},
		{"path: data/countersign.db", "postgres: postgres://127.0.0.1:1/x", "sqlite: helpdesk", "one machine"},
		{"Read one ticket.", "“Read one ticket.”", "Read one", "curly quotes"},
		{"priority of {{", "priority of #{{", "priority of #", "starts a comment"},
	} {
		text := edit(t, c.old, c.new)
		warnings := load(t, t.TempDir(), text, env()).Warnings
		require.Len(t, warnings, 1, c.new)
		assert.Equal(t, lineOf(t, text, c.at), warnings[0].Line)
		assert.Contains(t, warnings[0].Message, c.want)
	}
}
