package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

var (
	leanestSlack = []string{"slack:\n", "slack:\n  conversations: [channels]\n  files: false\n"}
	fullestSlack = []string{
		"slack:\n", "slack:\n  conversations: [channels, private_channels, direct_messages, group_messages, assistant]\n  command: /staging\n",
		"lead2: {slack: U0LEAD2}", "lead2: {email: lead2@example.com}",
		"finance: [finance1, finance2]", "finance: [group:S0FINANCE]",
	}
)

// printManifest runs the command with no token set. It decodes with slack-go's own
// type, which was written independently from Slack's reference.
func printManifest(t *testing.T, socket bool, edits []string) (m slack.Manifest, text string) {
	t.Helper()
	r := rig.New(t, rig.Options{Stopped: true, Socket: socket, Edits: edits})
	for _, secret := range []string{"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"} {
		delete(r.Env, secret)
	}
	args := []string{"manifest"}
	if !socket {
		args = append(args, "--url", "https://bot.example.com/")
	}
	text, code := r.Run(args...)
	require.Zero(t, code, text)
	require.NoError(t, json.Unmarshal([]byte(text), &m))
	return m, text
}

func TestManifestAsksForJustWhatIsUsed(t *testing.T) {
	t.Parallel()
	lean, text := printManifest(t, true, leanestSlack)
	assert.Equal(t, strings.Fields("app_mentions:read channels:history channels:read chat:write commands im:history im:write reactions:write users:read"), lean.OAuthConfig.Scopes.Bot)
	assert.Equal(t, strings.Fields(`app_home_opened app_mention app_uninstalled channel_archive channel_deleted channel_id_changed channel_left
		message.channels tokens_revoked user_change`), lean.Settings.EventSubscriptions.BotEvents)
	assert.True(t, lean.Settings.SocketModeEnabled)
	assert.True(t, lean.Settings.Interactivity.IsEnabled)
	assert.True(t, lean.Features.AppHome.MessagesTabEnabled, "cards may go to direct messages")
	assert.True(t, lean.Features.AppHome.MessagesTabReadOnlyEnabled)
	assert.True(t, lean.Features.AppHome.HomeTabEnabled)
	assert.Equal(t, "/countersign", lean.Features.SlashCommands[0].Command)
	assert.NotContains(t, text, `url"`)
	assert.NotContains(t, text, "agent_view")

	full, text := printManifest(t, false, fullestSlack)
	assert.Subset(t, full.Settings.EventSubscriptions.BotEvents, strings.Fields("group_archive group_left message.groups message.im message.mpim subteam_members_changed"))
	assert.False(t, full.Settings.SocketModeEnabled)
	assert.False(t, full.Features.AppHome.MessagesTabReadOnlyEnabled)
	assert.Equal(t, 2, strings.Count(text, `"request_url": "https://bot.example.com/slack/events"`))
	assert.Equal(t, []string{"/staging", "https://bot.example.com/slack/events"}, []string{full.Features.SlashCommands[0].Command, full.Features.SlashCommands[0].Url})
	assert.Contains(t, text, "agent_description")

	manual, err := os.ReadFile("../../../docs/start/slack.md")
	require.NoError(t, err)
	for _, name := range slices.Concat(full.OAuthConfig.Scopes.Bot, full.Settings.EventSubscriptions.BotEvents) {
		assert.True(t, strings.Contains(string(manual), "`"+name+"`"), "the manual gives no reason for %s", name)
	}
}

func TestManifestRefusesAnAddressThatCannotWork(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true})
	for _, address := range []string{"", "bot.example.com", "http://bot.example.com", "https://bot.example.com/?a=b"} {
		output, code := r.Run("manifest", "--url", address)
		assert.Equal(t, 1, code)
		assert.Contains(t, output, "--url https://")
	}
	r.Edit("signing_secret: ${SLACK_SIGNING_SECRET}", "app_token: ${SLACK_APP_TOKEN}")
	output, code := r.Run("manifest", "--url", "https://bot.example.com")
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "needs no --url")
}

// grantManifest starts the bot in a workspace that grants the manifest's scopes and no others.
func grantManifest(t *testing.T, opts rig.Options) (*rig.Rig, *wiretap) {
	manifest, _ := printManifest(t, opts.Socket, opts.Edits)
	opts.Binary, opts.Stopped = true, true
	opts.Workspace = func(c *slacksim.Config) {
		c.Scopes = manifest.OAuthConfig.Scopes.Bot
		giveAddresses(c)
		c.Groups = []slacksim.Group{{ID: "S0FINANCE", Members: []string{rig.Finance1}}}
		c.Channels = append(c.Channels,
			slacksim.Channel{ID: "C0PRIVATE", Name: "private", Kind: slacksim.Private, Members: []string{rig.Support1}},
			slacksim.Channel{ID: "C0HUDDLE", Kind: slacksim.MPIM, Members: []string{rig.Support1, rig.Support2}})
	}
	r := rig.New(t, opts)
	tap := tapSlack(t, r, r.Sim)
	r.Start()
	output, code := r.Run("doctor")
	require.Zero(t, code, output)
	return r, tap
}

func TestLeanestManifestIsEnough(t *testing.T) {
	t.Parallel()
	r, tap := grantManifest(t, rig.Options{Socket: true, Edits: leanestSlack})
	thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	card := thread.Wait(rig.Card)

	// A refusal goes to direct messages, and is looked for there after an uncertain post.
	r.Sim.Fail("chat.postEphemeral", slacksim.Fault{Error: "user_not_in_channel", Times: slacksim.Always})
	direct := r.Sim.DM(rig.Stranger)
	r.Sim.Fail("chat.postMessage", slacksim.Fault{Landed: true, Match: func(c slacksim.Call) bool { return c.Channel == direct }})
	r.Click(rig.Stranger, card, "Approve")
	tap.await(t, r, "conversations.history", direct)

	r.Bot.Kill()
	missed := r.Sim.Record(slacksim.Post{User: rig.Support1, Channel: rig.Channel, Text: r.Mention("get_ticket ticket_id=TKT-1")})
	r.Start()
	r.ThreadOf(missed).Wait(rig.Agent, "Box arrived crushed")
	r.Click(rig.Lead2, card, "Approve")
	thread.Wait(rig.Agent, "was applied")

	assert.Len(t, r.Sim.History(direct), 1)
	assertNoScopeWasMissed(t, tap)
}

func TestFullestManifestIsEnough(t *testing.T) {
	t.Parallel()
	r, tap := grantManifest(t, rig.Options{Edits: fullestSlack})
	private := r.Say(slacksim.Post{User: rig.Support1, Channel: "C0PRIVATE", Text: r.Mention("refund ticket_id=TKT-2 amount_cents=24000")})
	card, err := r.Sim.WaitChannel(r.Context(), r.Sim.DM(rig.Finance1), rig.Is(rig.Card))
	require.NoError(t, err)
	r.Click(rig.Finance1, card, "Approve")
	private.Wait(rig.Agent, "was applied")

	pane, err := r.Sim.StartAssistantThread(r.Context(), rig.Lead2)
	require.NoError(t, err)
	r.Say(slacksim.Post{User: rig.Lead2, Channel: pane.Channel, Thread: pane.TS, Text: "get_ticket ticket_id=TKT-1"}).Wait(rig.Agent, "Box arrived crushed")

	r.Bot.Kill()
	var missed []slacksim.Message
	for _, channel := range []string{rig.Channel, "C0PRIVATE", "C0HUDDLE", r.Sim.DM(rig.Support1)} {
		missed = append(missed, r.Sim.Record(slacksim.Post{User: rig.Support1, Channel: channel, Text: r.Mention("set_priority ticket_id=TKT-1 priority=high")}))
	}
	r.Start()
	for _, m := range missed {
		r.ThreadOf(m).Wait(rig.Card)
	}
	assertNoScopeWasMissed(t, tap)
}

// Without its scope, a download does not fail: it gives Slack's sign-in page.
func TestManifestLetsTheAgentReadFiles(t *testing.T) {
	t.Parallel()
	model := rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) { a.Say("Read it.") })
	r, _ := grantManifest(t, rig.Options{Model: model})
	log := slacksim.File{Name: "log.txt", Content: []byte("No space left on device")}
	r.Say(slacksim.Post{User: rig.Support1, Channel: rig.Channel, Text: r.Mention("look"), Files: []slacksim.File{log}}).Wait(rig.Agent, "Read it.")
	assert.Contains(t, model.Newest().Text(), string(log.Content))
}

func assertNoScopeWasMissed(t *testing.T, tap *wiretap) {
	t.Helper()
	calls, _ := tap.read()
	for _, call := range calls {
		assert.NotEqual(t, "missing_scope", call.Error, "%s %s", call.Method, call.Request)
	}
}
