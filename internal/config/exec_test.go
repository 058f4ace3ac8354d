package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const withCommands = `
actions:
  deploy:
    args:
      service: {type: string}
      note: {type: string, optional: true}
    facts:
      current:
        exec:
          command: [bin/status, "{service}"]
          null_codes: [4]
    rules:
      - approve: {by: [leads]}
    run:
      exec:
        command: [deployer, --from, "{facts.current.version}", [--note, "{note}"], "", "{service}"]
        env: {KEY: "${DEPLOY_KEY}", CLUSTER: {plain: east}}
        stdin: {service: "{service}", note: "{note}", force: false, parent: null}
        failed_codes: [2]
`

func withSection(t *testing.T, section string, oldNew ...string) string {
	t.Helper()
	for i := 0; i < len(oldNew); i += 2 {
		require.Contains(t, section, oldNew[i])
		section = strings.Replace(section, oldNew[i], oldNew[i+1], 1)
	}
	return edit(t, "\nactions:\n", section)
}

// requireOneProblemEach takes cases of old text, new text and the problem on its last line.
func requireOneProblemEach(t *testing.T, section string, cases [][3]string) {
	dir := t.TempDir()
	for _, c := range cases {
		text := withSection(t, section, c[0], c[1])
		problems := refuse(t, dir, text, env("DEPLOY_KEY=dummy-1", "API_TOKEN=dummy-2"))
		if assert.Len(t, problems, 1, c) {
			assert.Contains(t, problems[0].Message, c[2])
			assert.NotContains(t, problems[0].Message, "dummy-")
			assert.Equal(t, lineOf(t, withSection(t, section), section)+lineOf(t, section, c[0])-1, problems[0].Line, c)
		}
	}
}

func TestMistakesInACommand(t *testing.T) {
	const status = `[bin/status, "{service}"]`
	requireOneProblemEach(t, withCommands, [][3]string{
		{status, "status now", "no shell splits a line"},
		{status, "[status now]", "an item of its own"},
		{status, "[]", "expected a list"},
		{status, "[~/status]", "~ is not expanded"},
		{status, "[status, {service}]", `write "{service}" in quotes`},
		{status, `["{service}"]`, "no value can choose it"},
		{status, `[[status, "{service}"]]`, "no value can choose it"},
		{status, `[status, "{servce}"]`, "choose from service, note"},
		{status, `[status, "{facts.current.x}"]`, "not an argument or an earlier fact"},
		{status, `[status, -n, "{note}"]`, "note is optional; put it in a group"},
		{status, `[status, [a, b]]`, "remove its brackets"},
		{status, `[status, [["{note}"]]]`, "expected one value"},
		{status, `[status, "--{service}"]`, "option's name"},
		{status, `[sh, -c, "status {service}"]`, "as code"},
		{status, `[status, "--token=${API_TOKEN}"]`, "audit log"},
		{status, `[status, "a\0"]`, "NUL"},
		{"null_codes: [4]", "null_codes: [0]", "from 1 to 255"},
		{"null_codes: [4]", "idempotent: true", "unknown key"},
		{"null_codes: [4]", `stdin: "{note}"`, "give note a default"},
		{"{plain: east}", `"{service}"`, "not filled in here"},
		{"{plain: east}", `{plain: "${API_TOKEN}"}`, "audit log"},
		{"CLUSTER", "A=B", "name of a variable"},
		{"force: false", "force: {service}", "in quotes"},
		{"force: false", `force: "a {note}"`, "note is optional"},
		{"failed_codes: [2]", "idempotent: often", "not a length of time"},
		{"failed_codes: [2]", "failed_codes: [2]\n        read_only: true", "this key is only for a write"},
	})
}

func TestAValueForARemoteShellIsWarnedOf(t *testing.T) {
	cfg := load(t, t.TempDir(), withSection(t, withCommands, "bin/status", "ssh, host, status"), env("DEPLOY_KEY=dummy"))
	require.Len(t, cfg.Warnings, 1)
	assert.Contains(t, cfg.Warnings[0].Message, "hands its arguments to a shell")
}

func TestASettingThatIsSecretByAccidentIsWarnedOf(t *testing.T) {
	cfg := load(t, t.TempDir(), withSection(t, withCommands, "{plain: east}", "production, API_TOKEN: dummy"), env("DEPLOY_KEY=dummy"))
	require.Len(t, cfg.Warnings, 1)
	assert.Contains(t, cfg.Warnings[0].Message, "CLUSTER: this counts as a secret")
	assert.NotContains(t, cfg.Warnings[0].Message, "production")
}

// requireVersionCovers expects each change to give a new policy version, and a new key not to.
func requireVersionCovers(t *testing.T, section string, changes ...[2]string) {
	dir := t.TempDir()
	version := func(key string, oldNew ...string) string {
		text := withSection(t, section, oldNew...)
		assert.NoError(t, compileSchema(t).Validate(parse(t, text)))
		return load(t, dir, text, env("DEPLOY_KEY="+key)).Actions[0].Version()
	}
	first := version("dummy-1")
	assert.Equal(t, first, version("dummy-2"))
	for _, change := range changes {
		assert.NotEqual(t, first, version("dummy-1", change[0], change[1]), change)
	}
}

func TestACommandsVersionCoversAllButSecrets(t *testing.T) {
	const last = "failed_codes: [2]"
	requireVersionCovers(t, withCommands,
		[2]string{"bin/status", "bin/other"}, [2]string{`"", `, ""}, [2]string{`"{service}"]`, `["{service}"]]`},
		[2]string{"east", "west"}, [2]string{"KEY:", "OTHER:"}, [2]string{"force: false", "force: true"},
		[2]string{"[4]", "[5]"}, [2]string{last, "failed_codes: [3]"}, [2]string{last, last + "\n        dir: sub"},
		[2]string{last, last + "\n        idempotent: 10m"},
	)
}
