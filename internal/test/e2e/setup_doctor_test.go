package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func callsPing(_ rig.Prompt, a *rig.Answer) { a.Call("ping", "{}") }

func filesUnder(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && !entry.IsDir() && !strings.HasSuffix(path, "-shm") { // SQLite's readers meet there
			files[path] = contentOf(t, path)
		}
		return err
	}))
	return files
}

func TestDoctorChangesNothingAndRunsBesideAServer(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Socket: true, Stopped: true, Model: rig.NewModel(t, callsPing)})
	tap := tapSlack(t, r, r.Sim)
	before := filesUnder(t, r.Dir)
	output, code := r.Run("doctor")
	require.Zero(t, code, output)
	for _, want := range []string{"the first start creates", "5 of 5 facts and actions", "calls tools", "#helpdesk", "6 of 6", "All is well"} {
		assert.Contains(t, output, want)
	}
	assert.Equal(t, before, filesUnder(t, r.Dir))
	_, err := r.DB.ExecContext(r.Context(), "SELECT 1 FROM countersign_applied")
	assert.Error(t, err)
	calls, _ := tap.read()
	for _, call := range calls {
		assert.Contains(t, []string{"auth.test", "bots.info", "apps.connections.open", "users.conversations", "users.info"}, call.Method)
	}

	r.Start()
	output, code = r.Run("doctor")
	assert.Zero(t, code, output)
	assert.Regexp(t, "ok +store: (a running server holds|PostgreSQL holds)", output)
}

func TestDoctorNamesEachFailureAndItsFix(t *testing.T) {
	const lead2 = "lead2: {slack: U0LEAD2}"
	byEmail := []string{lead2, "lead2: {email: lead2@example.com}"}
	byGroup := []string{"[finance1, finance2]", "[group:S0FINANCE]"}
	sendTo := []string{"expires: 72h", "send_to: [C0APPROVERS]"}
	approvers := func(channel slacksim.Channel) func(*slacksim.Config) {
		channel.ID, channel.Name = "C0APPROVERS", "approvers"
		return func(c *slacksim.Config) { c.Channels = append(c.Channels, channel) }
	}
	changeLead2 := func(change func(*slacksim.User)) func(*rig.Rig) {
		return func(r *rig.Rig) { changeAccount(r, rig.Lead2, change) }
	}
	setenv := func(name, value string) func(*rig.Rig) { return func(r *rig.Rig) { r.Env[name] = value } }
	failing := func(method, code string) func(*rig.Rig) {
		return func(r *rig.Rig) { r.Sim.Fail(method, slacksim.Fault{Error: code, Times: slacksim.Always}) }
	}
	execute := func(statement string) func(*rig.Rig) { return func(r *rig.Rig) { r.Exec(statement) } }
	answering := func(status int, message string) func(rig.Prompt, *rig.Answer) {
		return func(_ rig.Prompt, a *rig.Answer) {
			http.Error(a.Raw(), fmt.Sprintf(`{"error":{"message":%q}}`, message), status)
		}
	}
	for name, c := range map[string]struct {
		edits     []string
		workspace func(*slacksim.Config)
		spoil     func(*rig.Rig)
		model     func(rig.Prompt, *rig.Answer)
		onFiles   bool
		line, fix string // the line is a pattern
	}{
		"bot token":         {spoil: setenv("SLACK_BOT_TOKEN", "xoxb-wrong"), line: `FAIL  bot token: .*invalid_auth.*\n.*\nok    app token`, fix: "Bot User OAuth Token"},
		"no bot token":      {spoil: func(r *rig.Rig) { delete(r.Env, "SLACK_BOT_TOKEN") }, line: "FAIL  configuration: .*SLACK_BOT_TOKEN", fix: "Install the app"},
		"no app token":      {spoil: func(r *rig.Rig) { delete(r.Env, "SLACK_APP_TOKEN") }, line: "FAIL  configuration: .*SLACK_APP_TOKEN", fix: "ok    people"},
		"app token":         {spoil: setenv("SLACK_APP_TOKEN", "xapp-wrong"), line: "FAIL  app token: .*invalid_auth", fix: "connections:write"},
		"another app's":     {workspace: func(c *slacksim.Config) { c.AppToken = "xapp-1-A0OTHER-1-dummy" }, line: "FAIL  app token: .*another app", fix: "Basic Information"},
		"Slack is down":     {spoil: failing("auth.test", "service_unavailable"), line: "FAIL  bot token: cannot reach Slack", fix: "slack.api_url"},
		"scopes":            {workspace: func(c *slacksim.Config) { c.Scopes = []string{"chat:write"} }, line: "FAIL  scopes: .*im:write.*users:read", fix: "reinstall"},
		"no channel":        {workspace: func(c *slacksim.Config) { c.Channels[0].BotAbsent = true }, line: "FAIL  channels: .*not in any channel", fix: "/invite"},
		"no send_to":        {edits: sendTo, line: "FAIL  send_to C0APPROVERS: .*no such channel", fix: "correct the ID"},
		"not in send_to":    {edits: sendTo, workspace: approvers(slacksim.Channel{BotAbsent: true}), line: "FAIL  send_to C0APPROVERS: .*not in #approvers", fix: "/invite"},
		"archived send_to":  {edits: sendTo, workspace: approvers(slacksim.Channel{Archived: true}), line: "FAIL  send_to C0APPROVERS: .*archived", fix: "Unarchive"},
		"shared send_to":    {edits: sendTo, workspace: approvers(slacksim.Channel{Shared: true}), line: "warn  send_to C0APPROVERS: .*another organisation", fix: "may read"},
		"no such account":   {edits: []string{"U0LEAD2", "U0NOBODY"}, line: "FAIL  person lead2: .*no account U0NOBODY", fix: "Copy member ID"},
		"deactivated":       {spoil: changeLead2(func(u *slacksim.User) { u.Deleted = true }), line: "FAIL  person lead2: .*deactivated", fix: "reactivate"},
		"a bot":             {spoil: changeLead2(func(u *slacksim.User) { u.Bot = true }), line: "FAIL  person lead2: .*a bot", fix: "take it out"},
		"listed guest":      {spoil: changeLead2(func(u *slacksim.User) { u.Guest = true }), line: "warn  person lead2: .*a guest", fix: "unless that is meant"},
		"listed outsider":   {spoil: changeLead2(func(u *slacksim.User) { u.TeamID = "T0OTHER" }), line: "warn  person lead2: .*another organisation", fix: "unless that is meant"},
		"no such address":   {edits: byEmail, line: "FAIL  person lead2: .*lead2@example.com", fix: "Correct the address"},
		"a guest's address": {edits: byEmail, workspace: giveAddresses, spoil: changeLead2(func(u *slacksim.User) { u.Guest = true }), line: "FAIL  person lead2: .*only a full member", fix: "list their account"},
		"stray name":        {edits: []string{"[finance1, finance2]", "[finance1, finance2, finnace2]"}, line: "FAIL  configuration: .*not in people", fix: "did you mean"},
		"no such group":     {edits: byGroup, line: "FAIL  group S0FINANCE: .*no such group", fix: "Copy group ID"},
		"free plan":         {edits: byGroup, spoil: failing("usergroups.users.list", "plan_upgrade_required"), line: "FAIL  group S0FINANCE: .*plan", fix: "one by one"},
		"empty group":       {edits: byGroup, workspace: func(c *slacksim.Config) { c.Groups = []slacksim.Group{{ID: "S0FINANCE"}} }, line: "warn  group S0FINANCE: .*no members", fix: "Add people"},
		"not a store":       {onFiles: true, edits: []string{"data/countersign.db", "countersign.yaml"}, line: "FAIL  store", fix: "store.path"},
		"store's folder":    {onFiles: true, edits: []string{"data/countersign.db", "countersign.yaml/store.db"}, line: "FAIL  store: .*not a directory", fix: "store.path"},
		"no database":       {onFiles: true, edits: []string{"helpdesk.db", "gone.db"}, line: "FAIL  database helpdesk: .*gone.db", fix: "correct the path"},
		"no table":          {spoil: execute("DROP TABLE refunds"), line: `FAIL  actions.refund.facts.order.sql: .*refunds.*\n.*\nFAIL  actions.refund.run.sql: statement 1`, fix: "3 of 5"},
		"no column":         {edits: []string{"SET priority", "SET urgency"}, line: "FAIL  actions.set_priority.run.sql: .*urgency", fix: "Correct the SQL"},
		"ledger has no key": {spoil: execute("CREATE TABLE countersign_applied (request TEXT)"), line: "FAIL  actions.refund.run.sql: .*unique key", fix: "Correct the SQL"},
		"model's key":       {model: answering(http.StatusUnauthorized, "bad key "+rig.ModelKey[:9]), line: "FAIL  model: the server refused the key\n", fix: "agent.api_key"},
		"model's name":      {model: answering(http.StatusNotFound, "no such model for "+rig.ModelKey), line: `FAIL  model: .*no such model for \[redacted\]`, fix: "agent.model"},
		"model hangs":       {model: func(_ rig.Prompt, a *rig.Answer) { <-a.Context.Done() }, edits: []string{"agent:\n", "agent:\n  timeout: 1s\n"}, line: "FAIL  model: .*deadline", fix: "agent.base_url"},
		"model has no tool": {model: func(_ rig.Prompt, a *rig.Answer) { a.Say("pong") }, line: "warn  model: .*did not call a tool", fix: "tool calling"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.onFiles && rig.OnPostgres {
				t.Skip("about files")
			}
			opts := rig.Options{Stopped: true, Socket: true, Edits: c.edits, Workspace: c.workspace}
			if c.model != nil {
				opts.Model = rig.NewModel(t, c.model)
			}
			r := rig.New(t, opts)
			if c.spoil != nil {
				c.spoil(r)
			}
			output, code := r.Run("doctor")
			assert.Regexp(t, c.line, output)
			assert.Contains(t, output, c.fix)
			assert.Equal(t, strings.HasPrefix(c.line, "FAIL"), code == 1, output)
			assert.Contains(t, output, " bot token: ", "it goes on after a failure")
			assert.NotRegexp(t, "xoxb-[a-z]|xapp-[a-z1]|dummy", output)
		})
	}
}

func TestSecretsFromFilesReachNoOutput(t *testing.T) {
	t.Parallel()
	const mark = "hush"
	model := rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) {
		http.Error(a.Raw(), `{"error":{"message":"not for `+rig.ModelKey+`"}}`, http.StatusBadRequest)
	})
	// The model's port answers at once, and not as PostgreSQL does.
	archive := "postgres://bot:" + mark + "@" + strings.TrimPrefix(model.URL, "http://") + "?connect_timeout=1"
	r := rig.New(t, rig.Options{Binary: true, Socket: true, Stopped: true, Model: model,
		Workspace: func(c *slacksim.Config) { c.BotToken, c.AppToken = "xoxb-"+mark, "xapp-"+mark },
		Edits: []string{
			"${SLACK_BOT_TOKEN}", "{file: bot}", "${SLACK_APP_TOKEN}", "{file: app}", rig.ModelKey, "{file: key}",
			"databases:\n", "databases:\n  archive: {postgres: {file: url}}\n",
		}})
	save := func(name, secret string) {
		require.NoError(t, os.WriteFile(filepath.Join(r.Dir, name), []byte(secret+"\r\n"), 0o600))
	}
	sound := map[string]string{"bot": "xoxb-" + mark, "app": "xapp-" + mark, "key": rig.ModelKey, "url": archive}
	for name, secret := range sound {
		save(name, secret)
	}
	var all strings.Builder
	run := func(commands ...string) {
		for _, command := range commands {
			output, _ := r.Run(command)
			all.WriteString(output)
		}
	}
	r.Start()
	r.Ask(rig.Support1, "hello").Wait(rig.Notice)
	run("check", "manifest", "doctor")

	for name, wrong := range map[string]string{"bot": "xapp-" + mark, "app": mark + " " + mark, "key": mark + "\n" + mark, "url": "postgres://bot:" + mark + "@@" + mark + "/%zz"} {
		save(name, wrong)
	}
	r.Bot.WaitLog("not reloaded")
	r.Bot.Stop()
	run("check", "doctor", "serve")

	sound["bot"] += "-revoked"
	for name, secret := range sound {
		save(name, secret)
	}
	run("doctor", "serve")

	all.WriteString(r.Bot.Log())
	for _, want := range []string{"FAIL  database archive", "FAIL  model", "line break", "slack.bot_token was refused"} {
		assert.Contains(t, all.String(), want)
	}
	assert.NotContains(t, all.String(), mark)
	assert.NotContains(t, all.String(), rig.ModelKey)
}
