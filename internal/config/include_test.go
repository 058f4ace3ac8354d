package config_test

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

const (
	company = `version: 1
slack: {bot_token: xoxb-dummy, signing_secret: dummy}
people: {ada: {slack: U0ADA}, kim: {slack: U0KIM}, pager: {bot: B0PAGER}}
roles: {staff: [ada, kim]}
sessions: {start: [staff]}
`
	withTeams = company + "include: [teams/*.yaml]\n"
	wiki      = "services:\n  wiki: {base_url: 'https://wiki.example.com'}\n"
	editPage  = "actions:\n  edit:\n    rules: [{approve: {by: [staff]}}]\n    run: {http: {service: wiki, url: /edit}}\n"
	onAlert   = "triggers:\n  alert: {from: pager, channel: C0OPS, prompt: Look., actions: []}\n"
)

// folder makes one with the given names and texts in it, and a folder called teams.
func folder(t *testing.T, namesAndTexts ...string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "teams"), 0o700))
	for i := 0; i < len(namesAndTexts); i += 2 {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(namesAndTexts[i])), 0o700))
		write(t, dir, namesAndTexts[i], namesAndTexts[i+1])
	}
	return dir
}

func below(dir, text string) string { return strings.ReplaceAll(text, dir+"/", "") }

func named(service string) string { return strings.Replace(wiki, "wiki:", service+":", 1) }

func TestMovingToAnIncludedFileChangesNoVersion(t *testing.T) {
	const moved = wiki + `databases: {shop: {sqlite: shop.db}}
mcp_servers: {files: {command: [bin/files]}}
` + onAlert + editPage + `  sell: {rules: &ask [{approve: {by: [staff]}}], run: {sql: {db: shop, exec: DELETE FROM stock}}}
  deploy: {rules: *ask, run: {exec: {command: [bin/deploy]}}}
  tidy: {rules: *ask, run: {mcp: {server: files, tool: tidy}}}
`
	dir := folder(t, "teams/ops.yaml", "version: 1\n"+moved)
	before, after := load(t, dir, company+moved, env()), load(t, dir, withTeams, env())
	require.Len(t, after.Actions, 4)
	for i, action := range open(t, after).Actions {
		assert.Equal(t, before.Actions[i].Version(), action.Version(), action.Name())
	}
	assert.Len(t, after.Triggers, 1)
	assert.Equal(t, before.Digest, after.Digest)

	write(t, dir, "teams/ops.yaml", strings.Replace(moved, "/edit", "/erase", 1))
	assert.NotEqual(t, before.Digest, load(t, dir, withTeams, env()).Digest)
}

func TestWhatAPatternIncludes(t *testing.T) {
	dir := folder(t, "teams/b.yaml", named("b"), "teams/a.yaml", named("a"), "teams/c.yml", named("c"), "teams/hr/d.yaml", named("d"), "[x]/e.yaml", named("e"),
		"teams/.a.yaml", "[", "teams/.old/a.yaml", "[", "teams/a.yaml~", "[", "teams/#a.yaml#", "[", "teams/a.yaml.orig", "[", "teams/README", "[", "off/a.yaml", "---\n# Later.\n")
	require.NoError(t, os.Symlink("nobody@host.1", filepath.Join(dir, "teams/.#a.yaml")))
	require.NoError(t, os.Symlink("teams/a.yaml", filepath.Join(dir, "link.yaml")))
	for _, c := range []struct{ list, files, warning string }{
		{"teams/*.yaml", "teams/a.yaml teams/b.yaml", `"teams/c.yml" is not included`},
		{"teams/*", "teams/a.yaml teams/b.yaml teams/c.yml", ""},
		{"teams/*/*.yaml", "teams/hr/d.yaml", ""},
		{"teams/b.yaml, 'teams/[ab].yaml', ./teams/b.yaml, link.yaml", "teams/b.yaml teams/a.yaml", ""},
		{"'*.yaml'", "link.yaml", ""},
		{"teams/z*.yaml", "", "matches no YAML file"},
		{"off/*.yaml", "off/a.yaml", "only comments"},
		{"", "", ""},
	} {
		cfg := load(t, dir, company+"include: ["+c.list+"]\n", env())
		assert.Equal(t, c.files, below(dir, strings.Join(cfg.Included, " ")), c.list)
		assert.Equal(t, c.warning == "", len(cfg.Warnings) == 0, "%s: %v", c.list, cfg.Warnings)
		assert.Contains(t, below(dir, cfg.Warnings.Error()), c.warning)
	}
	assert.Contains(t, load(t, filepath.Join(dir, "[x]"), company+"include: '*.yaml'\n", env()).Services, "e")
}

func TestIncludeMistakes(t *testing.T) {
	undoes := "actions:\n  post:\n    rules: [{approve: {by: [staff]}}]\n    run: {exec: {command: [post]}}\n    undo: {action: edit, within: 1h}\n"
	for _, c := range []struct{ main, a, b, want string }{
		{main: company + "include: team/*.yaml", want: `countersign.yaml:6: include: cannot read the folder "team" (no such file`},
		{main: company + "include: teams/z.yaml", want: `countersign.yaml:6: include: cannot read "teams/z.yaml" (no such file`},
		{main: company + "include: teams", want: `countersign.yaml:6: include: this is a folder; for the files in it, write "teams/*.yaml"`},
		{main: company + "include: countersign.yaml", want: "countersign.yaml:6: include: this is the main file itself"},
		{main: company + "include: teams/**/*.yaml", want: `countersign.yaml:6: include: "teams/**/*.yaml" is not a pattern`},
		{main: company + "include: teams/a*[.yaml", want: `countersign.yaml:6: include: "teams/a*[.yaml" is not a pattern`},
		{main: wiki + editPage, want: "countersign.yaml:1: this looks like an included file"},
		{main: "version: 1\n" + wiki, want: "countersign.yaml:1: this looks like an included file"},
		{a: "\n", want: "teams/a.yaml:1: the file is empty"},
		{a: "version: 2", want: "teams/a.yaml:1: version: this release reads only"},
		{a: "- a", want: "teams/a.yaml:1: expected `key: value` entries"},
		{a: "actions: [a]", want: "teams/a.yaml:1: actions: expected `name: value` entries"},
		{a: "acitons: {}", want: `teams/a.yaml:1: unknown key "acitons"; did you mean "actions"?`},
		{a: wiki + "roles: {staff: [ada]}", want: "teams/a.yaml:3: roles: this belongs in the main file, countersign.yaml"},
		{a: "include: [b.yaml]", want: "teams/a.yaml:1: include: this belongs in the main file"},
		{a: wiki + strings.Replace(editPage, "staff", "stuff", 1), want: `teams/a.yaml:5: actions.edit.rules.approve.by: there is no role "stuff"`},
		{a: "services: &all {}", b: "services: *all", want: "teams/b.yaml:1: not valid YAML: this alias has no anchor above it in this file"},
		{a: wiki + strings.Replace(editPage, "edit:", "countersign_plan:", 1), want: "teams/a.yaml:4: actions.countersign_plan: this name would turn plans off"},
		{main: withTeams + wiki, a: wiki, want: "teams/a.yaml:2: services.wiki: this name is already used at countersign.yaml:8"},
		{a: wiki + editPage, b: wiki + strings.Replace(editPage, "edit:", "move:", 1), want: "teams/b.yaml:2: services.wiki: this name is already used at teams/a.yaml:2"},
		{main: withTeams + wiki, a: editPage, b: "\n" + editPage, want: "teams/b.yaml:3: actions.edit: this name is already used at teams/a.yaml:2"},
		{main: withTeams + wiki, a: editPage, b: strings.Replace(editPage, "edit:", "Edit:", 1), want: "teams/b.yaml:2: actions.Edit: this name differs from edit only in its capitals; choose another, or rename that one at teams/a.yaml:2"},
		{a: wiki + editPage, b: strings.Replace(editPage, "edit:", "move:", 1), want: `teams/b.yaml:4: actions.move.run.http.service: "wiki" is defined at teams/a.yaml:2, so an edit there`},
		{a: wiki + editPage, b: undoes, want: `teams/b.yaml:5: actions.post.undo.action: "edit" is defined at teams/a.yaml:4, so an edit there`},
		{a: onAlert, b: strings.Replace(onAlert, "alert:", "page:", 1), want: "teams/b.yaml:2: triggers.page: this trigger never fires, because alert, at teams/a.yaml:2,"},
	} {
		dir := folder(t, "teams/a.yaml", cmp.Or(c.a, "{}"), "teams/b.yaml", cmp.Or(c.b, "{}"))
		problems := refuse(t, dir, cmp.Or(c.main, withTeams), env())
		assert.Len(t, problems, 1, problems.Error())
		assert.Contains(t, below(dir, problems.Error()), c.want)
	}
}

func TestAnIncludedFileHasOnlyItsOwnSectionsForLoaderAndEditor(t *testing.T) {
	schema := compileSchema(t)
	for key := range schema.Properties {
		if key == "version" {
			continue
		}
		text := key + ": {}"
		dir := folder(t, "teams/a.yaml", text)
		_, err := config.Load(write(t, dir, "countersign.yaml", withTeams), env())
		if slices.Contains([]string{"actions", "databases", "services", "mcp_servers", "triggers"}, key) {
			assert.NoError(t, err)
			assert.NoError(t, schema.Validate(parse(t, text)))
		} else {
			assert.ErrorContains(t, err, key+": this belongs in the main file")
			assert.Error(t, schema.Validate(parse(t, text)), key)
		}
	}
	assert.NoError(t, schema.Validate(parse(t, withTeams)))
	assert.NoError(t, schema.Validate(parse(t, wiki+editPage+onAlert)))
	assert.Error(t, schema.Validate(parse(t, "actions: {edit: {rule: []}}")))
}

func TestSharedBackEndsAndTheMainFileAreOpenToAll(t *testing.T) {
	dir := folder(t, "teams/a.yaml", editPage, "teams/shared.yaml", wiki, "teams/b.yaml", strings.Replace(onAlert, "[]", "[edit]", 1))
	cfg := load(t, dir, withTeams+"agent: {kind: commands, actions: [edit]}\n"+strings.Replace(editPage, "edit:", "move:", 1), env())
	assert.Equal(t, []string{"move", "edit"}, []string{cfg.Actions[0].Name(), cfg.Actions[1].Name()})
}

func TestAPathMeantForTheIncludedFilesFolderIsPointedOut(t *testing.T) {
	dir := folder(t, "teams/a.yaml", "databases: {shop: {sqlite: shop.db}}", "teams/shop.db", "")
	cfg := load(t, dir, withTeams, env())
	assert.Equal(t, filepath.Join(dir, "shop.db"), cfg.Databases["shop"].SQLite)
	assert.Equal(t, `teams/a.yaml:1: databases.shop.sqlite: a relative path starts at the main file's folder, so this is not "teams/shop.db"`, below(dir, cfg.Warnings.Error()))
}

func TestInputsFollowAFolder(t *testing.T) {
	dir := folder(t, "teams/a.yaml", named("a"))
	in := func(name string) string { return filepath.Join(dir, name) }
	path := write(t, dir, "countersign.yaml", withTeams)
	notices := func(change func() error) bool {
		var inputs config.Inputs
		cfg, err := config.Load(path, env())
		if wrong, ok := errors.AsType[*config.LoadError](err); ok {
			inputs = wrong.Inputs
		} else {
			inputs = cfg.Inputs
		}
		require.True(t, inputs.Same(inputs.Now()))
		require.NoError(t, change())
		return !inputs.Same(inputs.Now())
	}
	save := func(name, text string) func() error {
		return func() error { return os.WriteFile(in(name), []byte(text), 0o600) }
	}
	assert.False(t, notices(save("teams/.a.yaml.swp", "x")), "an editor's file")
	assert.True(t, notices(save("teams/a.yaml", named("longer"))), "an edit")
	assert.True(t, notices(save("teams/b.yaml", named("b"))), "a new file")
	assert.True(t, notices(func() error { return os.Remove(in("teams/b.yaml")) }), "a removal")
	assert.True(t, notices(func() error { return os.Symlink("nowhere", in("teams/c.yaml")) }), "a broken link")
	assert.True(t, notices(func() error { return os.Remove(in("teams/c.yaml")) }), "its removal")
	assert.True(t, notices(func() error { return os.RemoveAll(in("teams")) }), "a lost folder")
	assert.True(t, notices(func() error { return os.Mkdir(in("teams"), 0o700) }), "its return")
}

func TestAConfigMapIsReadOnceAndFollowed(t *testing.T) {
	dir := folder(t, "teams/..v1/a.yaml", named("a"), "teams/..v2/a.yaml", named("b"))
	for link, target := range map[string]string{"..data": "..v1", "..data_tmp": "..v2", "a.yaml": "..data/a.yaml"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, "teams", link)))
	}
	cfg := load(t, dir, company+"include: [teams/*, teams/*/*]", env())
	assert.Len(t, cfg.Included, 1)
	require.NoError(t, os.Rename(filepath.Join(dir, "teams/..data_tmp"), filepath.Join(dir, "teams/..data")))
	assert.False(t, cfg.Inputs.Same(cfg.Inputs.Now()))
}

// A replica follows a revert only if it was written after the change that it takes back.
func TestIncludedFilesAndTheirFolderDateTheConfiguration(t *testing.T) {
	dir := folder(t, "teams/a.yaml", wiki)
	when := time.Now().Truncate(time.Second)
	for _, name := range []string{"teams/a.yaml", "teams"} {
		when = when.Add(time.Hour)
		require.NoError(t, os.Chtimes(filepath.Join(dir, name), when, when))
		assert.WithinDuration(t, when, load(t, dir, withTeams, env()).Written, 0, name)
	}
}
