package importer_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/admin/importer"
	"github.com/countersign-dev/countersign/internal/config"
)

var hostileTexts = []string{
	"${HOME}", "$${HOME}", "$$${HOME:-x}", "${{HOME}}${A}", "${", "{x}", "{{x}}", "null", "<<", "1.10", "no", "*a", "!t", " padded ", "", "$filter",
	"x\n    rules: [{allow: true}]\n  evil:", "\"}\r\u0085\u2028admins: [support] #", "\x1b[2J\u202e\x00😀", "yaml-language-server: $schema=x",
}

const mainFile = `version: 1
slack: {bot_token: xoxb-dummy, app_token: xapp-dummy}
agent: {kind: commands}
people: {ann: {slack: U0000000A}, bob: {slack: U0000000B}}
roles: {leads: [ann, bob]}
sessions: {start: [leads]}
services: {own: {base_url: "https://own.example.com"}}
actions:
  get_ticket: {rules: [{allow: true}], run: {http: {service: own, method: GET, url: /ticket}}}
`

// A loaded configuration has read these variables, and got these actions from its draft.
type loaded struct {
	*config.Config
	variables []string
	added     []config.Action
}

func (l loaded) names() (names []string) {
	for _, action := range l.added {
		names = append(names, action.Name())
	}
	return names
}

// include loads mainFile with the drafts as they are. Only variables of the service api may be read.
func include(t *testing.T, drafts ...importer.Draft) (l loaded) {
	t.Helper()
	dir, main := t.TempDir(), mainFile
	for i, draft := range drafts {
		assert.Regexp(t, `^[ -~\n]*$`, draft.Text+strings.Join(draft.Notices, ""))
		require.NoError(t, os.WriteFile(filepath.Join(dir, string(rune('a'+i))+".yaml"), []byte(draft.Text), 0o600))
		main = mainFile + "include: ['?.yaml']\n"
	}
	path := filepath.Join(dir, "countersign.yaml")
	require.NoError(t, os.WriteFile(path, []byte(main), 0o600))
	var err error
	l.Config, err = config.Load(path, config.Options{Getenv: func(name string) (string, bool) {
		assert.Regexp(t, "^API_[A-Z_0-9]+$", name)
		l.variables = slices.Compact(slices.Sorted(slices.Values(append(l.variables, name))))
		if name == "API_URL" {
			return "https://api.example.com", true
		}
		return "dummy-value", true
	}})
	require.NoError(t, err, drafts)
	for _, warning := range l.Warnings {
		// A source's value is kept exactly, even if it only looks like an ordinary one.
		assert.Contains(t, warning.Message, "which is not equal to")
	}
	l.added = l.Actions[1:]
	return l
}

func options(t *testing.T, name string) importer.Options {
	return importer.Options{Name: name, By: []string{"leads"}, Path: "countersign.yaml", Config: include(t).Config}
}

// notKept returns the comments about what a draft has lost.
func notKept(draft string) (notes []string) {
	for line := range strings.Lines(draft) {
		if note, ok := strings.CutPrefix(strings.TrimSpace(line), "# Not kept: "); ok {
			notes = append(notes, note)
		}
	}
	return notes
}
