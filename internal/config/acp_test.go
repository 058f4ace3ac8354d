package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

func withACP(t *testing.T, keys ...string) string {
	t.Helper()
	return edit(t, "kind: commands", "kind: acp\n  "+strings.Join(keys, "\n  "))
}

func TestACPAgent(t *testing.T) {
	dir := t.TempDir()
	cfg := load(t, dir, withACP(t, `command: [bin/agent, --home, "{home}"]`, "env: {KEY: '${KEY}', DEBUG: 1}", "dir: agents",
		"meta: {vendor: {tools: [], strict: true}}", "sandboxed: true", "idle: 1m", "max_processes: 2"), env("KEY=dummy-key"))
	assert.Empty(t, cfg.Warnings)
	acp := cfg.Agents[0].ACP
	assert.Equal(t, []string{filepath.Join(dir, "bin/agent"), "--home", "{home}"}, acp.Command)
	assert.Equal(t, map[string]config.Secret{"KEY": "dummy-key", "DEBUG": "1"}, acp.Env)
	assert.Equal(t, filepath.Join(dir, "agents"), acp.Dir)
	assert.JSONEq(t, `{"tools": [], "strict": true}`, string(acp.Meta["vendor"]))
	assert.Equal(t, time.Minute, acp.Idle)
	assert.Equal(t, 2, acp.MaxProcesses)
	assert.NotContains(t, fmt.Sprintf("%+v", cfg.Agents), "dummy-key")
	assert.NoDirExists(t, acp.Dir, "loading starts nothing")
}

func TestACPWithoutASandboxIsWarnedOf(t *testing.T) {
	text := withACP(t, "command: agent")
	warnings := load(t, t.TempDir(), text, env()).Warnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, "can read all that the server can")
	assert.Equal(t, lineOf(t, text, "command: agent"), warnings[0].Line)
}

func TestACPMistakes(t *testing.T) {
	for keys, want := range map[string]string{
		"sandboxed: true":                  "command is missing",
		"command: []":                      "name the program",
		"command: opencode acp":            "write it as a list",
		`command: ["{home}/agent"]`:        "could replace it",
		"command: a\n  model: x":           `unknown key "model"`,
		"command: a\n  env: {HOME: /root}": "a HOME of its own",
		"command: a\n  env: {A=hidden: x}": "not the name of a variable",
		"command: a\n  env: [A]":           "`name: value` entries",
		"command: a\n  env: {A: $A}":       "write ${NAME}",
		"command: a\n  max_processes: 0":   "from 1 to 256",
		"command: a\n  sandboxed: bwrap":   "true or false",
	} {
		t.Run(keys, func(t *testing.T) {
			problems := refuse(t, t.TempDir(), withACP(t, keys), env())
			require.Len(t, problems, 1)
			assert.Contains(t, problems[0].Message, want)
			assert.NotContains(t, problems[0].Message, "hidden")
		})
	}
}

func TestACPManualAndSchema(t *testing.T) {
	page, err := os.ReadFile("../../docs/connecting/acp.md")
	require.NoError(t, err)
	schema := compileSchema(t)
	_, keys, _ := strings.Cut(refuse(t, t.TempDir(), withACP(t, "command: a", "zzzzzz: 1"), env()).Error(), "the keys here are ")
	for key := range strings.SplitSeq(keys, ", ") {
		assert.Contains(t, string(page), "`"+key+"`")
		assert.Contains(t, schema.Properties["agent"].Properties, key)
	}
}
