//go:build integration

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/render"
)

// An emulation is the bot on the npm package emulate: a Slack Web API that others
// wrote. It delivers nothing to the bot, so the test signs the deliveries itself.
type emulation struct {
	*rig.Rig
	t          *testing.T
	api        string
	tap        *wiretap
	team, self string
}

// serveWithNode runs serve.js of a folder in testdata until the test ends, and returns
// the address that it prints.
func serveWithNode(t *testing.T, folder string, args ...string) string {
	node := exec.Command("node", append([]string{"testdata/" + folder + "/serve.js"}, args...)...)
	node.Env, node.Stderr = []string{"PATH=" + os.Getenv("PATH")}, os.Stderr
	stdin, err := node.StdinPipe()
	require.NoError(t, err)
	stdout, err := node.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start(), "this test needs Node.js")
	t.Cleanup(func() { _, _ = stdin.Close(), node.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err, "run `npm ci` in testdata/"+folder)
	return strings.TrimSpace(line)
}

func startEmulation(t *testing.T, opts rig.Options) *emulation {
	opts.Binary, opts.Stopped = true, true
	opts.Edits = []string{"{slack: U0SUPPORT1, email:", "{email:", "{slack: U0LEAD2}", "{email: lead2@example.com}", "leads: [lead1, lead2]", "leads: [lead2]"}
	manifest, _ := printManifest(t, false, opts.Edits)

	address, err := url.Parse(serveWithNode(t, "emulate", manifest.OAuthConfig.Scopes.Bot...))
	require.NoError(t, err)
	address.Host = "127.0.0.1:" + address.Port()

	e := &emulation{Rig: rig.New(t, opts), t: t, api: address.JoinPath("api/").String()}
	e.tap = tapSlack(t, e.Rig, httputil.NewSingleHostReverseProxy(address))
	e.Bot = e.StartReplica(e.ConfigPath)
	e.self, e.team = e.whoIs("xoxb-dummy")
	e.tap.await(t, e.Rig, "users.lookupByEmail", "support1@example.com")
	return e
}

type emulatedAnswer struct {
	OK        bool
	Error, TS string
	User      string `json:"user_id"`
	Team      string `json:"team_id"`
	Trigger   string `json:"trigger_id"`
	Channel   json.RawMessage
	Channels  []struct{ ID, Name string }
	Messages  []json.RawMessage
}

// call goes to emulate directly, with pairs of names and values.
func (e *emulation) call(token, method string, pairs ...string) (answer emulatedAnswer) {
	e.t.Helper()
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	request, err := http.NewRequestWithContext(e.Context(), http.MethodPost, e.api+method, strings.NewReader(form.Encode()))
	require.NoError(e.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	require.NoError(e.t, err)
	defer func() { require.NoError(e.t, response.Body.Close()) }()
	require.NoError(e.t, json.NewDecoder(response.Body).Decode(&answer))
	require.True(e.t, answer.OK, "%s: %s", method, answer.Error)
	return answer
}

func (e *emulation) whoIs(token string) (account, team string) {
	answer := e.call(token, "auth.test")
	return answer.User, answer.Team
}

func (e *emulation) helpdesk() (id string) {
	for _, channel := range e.call("xoxb-dummy", "conversations.list").Channels {
		if channel.Name == "helpdesk" {
			id = channel.ID
		}
	}
	return id
}

func (e *emulation) channelOf(answer emulatedAnswer) string {
	var channel struct{ ID string }
	require.NoError(e.t, json.Unmarshal(answer.Channel, &channel))
	return channel.ID
}

// signed delivers a body as Slack would.
func (e *emulation) signed(body string) {
	e.t.Helper()
	require.Equal(e.t, http.StatusOK, deliver(e.t, e.Rig, e.Env["SLACK_SIGNING_SECRET"], time.Now(), body))
}

func (e *emulation) mention(person, channel, thread, text string) (ts string) {
	e.t.Helper()
	account, _ := e.whoIs("xoxp-" + person)
	text = "<@" + e.self + "> " + text
	ts = e.call("xoxp-"+person, "chat.postMessage", "channel", channel, "thread_ts", thread, "text", text).TS
	e.signed(fmt.Sprintf(`{"type":"event_callback","team_id":%q,"event":{"type":"app_mention","user":%q,"channel":%q,"ts":%q,"thread_ts":%q,"text":%q}}`,
		e.team, account, channel, ts, thread, text))
	return ts
}

// press presses a button of a card as emulate has stored it.
func (e *emulation) press(person, channel, card, action string) {
	e.t.Helper()
	account, _ := e.whoIs("xoxp-" + person)
	var stored slack.Message
	require.NoError(e.t, json.Unmarshal([]byte(card), &stored))
	var value string
	for _, block := range stored.Blocks.BlockSet {
		if buttons, ok := block.(*slack.ActionBlock); ok {
			value = buttons.Elements.ElementSet[0].(*slack.ButtonBlockElement).Value
		}
	}
	trigger := e.call("xoxb-dummy", "views.generateTriggerId", "user_id", account).Trigger
	e.signed("payload=" + url.QueryEscape(fmt.Sprintf(
		`{"type":"block_actions","team":{"id":%q},"user":{"id":%q},"trigger_id":%q,"container":{"channel_id":%q,"thread_ts":%q},"message":%s,"actions":[{"action_id":%q,"value":%q}]}`,
		e.team, account, trigger, channel, stored.ThreadTimestamp, card, action, value)))
}

// stored returns the one message of a kind that holds text, in a thread or else a channel.
func (e *emulation) stored(channel, thread, kind, text string) string {
	e.t.Helper()
	method := "conversations.replies"
	if thread == "" {
		method = "conversations.history"
	}
	var found []string
	for _, m := range e.call("xoxb-dummy", method, "channel", channel, "ts", thread).Messages {
		if strings.Contains(string(m), `"event_type":"`+kind+`"`) && strings.Contains(string(m), text) {
			found = append(found, string(m))
		}
	}
	require.Len(e.t, found, 1)
	return found[0]
}

// failedOnlyWhereEmulateLacks allows the methods that emulate does not have.
func (e *emulation) failedOnlyWhereEmulateLacks() {
	for method, failure := range e.tap.failures() {
		assert.Contains(e.t, []string{"agents.sessions.setStatus", "assistant.threads.setStatus", "users.conversations"}, method, failure)
	}
}

func TestEmulateTakesACardFromPostToSettled(t *testing.T) {
	t.Parallel()
	e := startEmulation(t, rig.Options{})
	channel := e.helpdesk()
	thread := e.mention("support1", channel, "", "set_priority ticket_id=TKT-1 priority=high")
	e.tap.await(t, e.Rig, "chat.postMessage", rig.Card)
	card := e.stored(channel, thread, rig.Card, "Change the priority of TKT-1")

	e.press("stranger", channel, card, "countersign_approve")
	e.tap.await(t, e.Rig, "chat.postEphemeral", toldUnknown)
	e.press("lead2", channel, card, "countersign_deny_with_reason")
	e.tap.await(t, e.Rig, "views.open", render.ReasonCallback)
	e.press("lead2", channel, card, "countersign_approve")
	e.tap.await(t, e.Rig, "chat.update", "Applied")
	e.tap.await(t, e.Rig, "chat.postMessage", "was applied")

	assert.NotContains(t, e.stored(channel, thread, rig.Card, "Applied"), "countersign_approve")
	assert.Contains(t, e.stored(channel, thread, rig.Agent, "was applied"), "in its own words")
	assert.Equal(t, "high", e.Priority("TKT-1"))
	e.failedOnlyWhereEmulateLacks()
}

func TestEmulateTakesACardToDirectMessages(t *testing.T) {
	t.Parallel()
	e := startEmulation(t, rig.Options{})
	private := e.channelOf(e.call("xoxp-support1", "conversations.open", "users", e.self))
	direct := e.channelOf(e.call("xoxp-lead2", "conversations.open", "users", e.self))
	thread := e.mention("support1", private, "", "set_priority ticket_id=TKT-1 priority=high")
	e.tap.await(t, e.Rig, "chat.postMessage", "channel="+direct)
	e.press("lead2", direct, e.stored(direct, "", rig.Card, "TKT-1"), "countersign_deny")
	for channel, root := range map[string]string{direct: "", private: thread} { // each copy has its own lane
		e.tap.await(t, e.Rig, "chat.update", "channel="+channel)
		e.stored(channel, root, rig.Card, "Denied")
	}
	e.failedOnlyWhereEmulateLacks()
}

func TestEmulateGivesContextAndShowsWork(t *testing.T) {
	t.Parallel()
	seen := make(chan struct{})
	model := rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) {
		select {
		case <-seen:
			a.Say("The **disk** is full.")
		case <-a.Context.Done():
		}
	})
	e := startEmulation(t, rig.Options{Model: model})
	channel := e.helpdesk()
	thread := e.call("xoxp-lead2", "chat.postMessage", "channel", channel, "text", "No space left on device").TS
	e.mention("support1", channel, thread, "what is this?")
	e.tap.await(t, e.Rig, "reactions.add", "eyes")
	close(seen)
	e.tap.await(t, e.Rig, "reactions.remove", "eyes")
	e.tap.await(t, e.Rig, "chat.postMessage", "is full")
	e.stored(channel, thread, rig.Agent, "is full")
	assert.Contains(t, model.Newest().Text(), "No space left on device")
	e.failedOnlyWhereEmulateLacks()
}
