package bot_test

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// The samples are other projects' recordings, kept beside the repository.
var samples = os.DirFS("../../shared/slack-payloads")

// A fate is what becomes of a sample. It has one of heard, ignored and noted.
type fate struct {
	heard   string // the model is given this
	ignored string // the log has this reason
	noted   string // it is acted on, to no effect here, for this reason

	// inSession opens a session in its thread first.
	inSession bool
	// fill sets fields that the sample leaves blank.
	fill []string
}

const (
	notAddressed  = "it is not addressed to the bot"
	notAPerson    = "a bot, a workflow or an app wrote it"
	anEdit        = "it is an edit or a notice of Slack's own"
	noSuchEvent   = "nothing follows from this kind of event"
	noSuchAction  = "nothing follows from this kind of interaction"
	notOurButton  = "the button is not a card's"
	aCommand      = "it is answered privately"
	anAnswerShape = "it is the Web API's answer, and no delivery"
)

var fates = map[string]fate{
	"bolt-python/assistant_thread_started.json":       {ignored: noSuchEvent},
	"bolt-python/assistant_thread_title_changed.json": {ignored: anEdit},
	"bolt-python/bot_message.json":                    {ignored: notAPerson},
	"bolt-python/connect_app_mention.json":            {heard: `"hey"`},
	"bolt-python/connect_message.json":                {heard: `"Hey!"`},
	"bolt-python/file_share.json":                     {ignored: notAddressed},
	"bolt-python/message_changed.json":                {ignored: anEdit},
	"bolt-python/message_deleted.json":                {ignored: anEdit},
	"bolt-python/socket_events_api.json":              {heard: `"text":""`},
	"bolt-python/socket_interactive.json":             {ignored: noSuchAction},
	"bolt-python/socket_slash_commands.json":          {noted: aCommand},
	"bolt-python/thread_broadcast.json":               {heard: "Hi there!", inSession: true},
	"chat-sdk/app_mention.json":                       {heard: `"text":"1"`},
	"chat-sdk/app_mention_enterprise.json":            {heard: "testing"},
	"chat-sdk/app_mention_with_file.json":             {heard: `it is not text","title":"image.png"`},
	"chat-sdk/block_actions_ephemeral.json":           {ignored: notOurButton},
	"chat-sdk/block_actions_in_thread.json":           {ignored: notOurButton},
	"chat-sdk/dm_message.json":                        {heard: "hello hello"},
	"chat-sdk/member_joined_channel.json":             {ignored: noSuchEvent},
	"chat-sdk/message_changed_by_bot.json":            {ignored: anEdit},
	"chat-sdk/message_pasted_table.json":              {heard: `Manufacturer | Identifier Listed | Units\nSamsung | QB55C | 3`, fill: []string{"channel_type", "im"}},
	"chat-sdk/message_with_mention.json":              {heard: `"text":"1"`},
	"chat-sdk/own_bot_reply.json":                     {ignored: notAPerson},
	"chat-sdk/reaction_added.json":                    {ignored: noSuchEvent},
	"chat-sdk/slash_command.json":                     {noted: aCommand},
	"chat-sdk/system_user_dm.json":                    {ignored: "Slack itself wrote it"},
	"chat-sdk/thread_reply.json":                      {heard: `"text":"2"`, inSession: true},
	"chat-sdk/view_submission.json":                   {ignored: noSuchAction},
	"java-shapes/AppHomeOpenedPayload.json":           {noted: "the account is nobody's", fill: []string{"tab", "home", "user", "U1"}},
	"java-shapes/ChannelIdChangedPayload.json":        {noted: "no session is in that channel", fill: []string{"old_channel_id", "C1", "new_channel_id", "C2"}},
	"java-shapes/MessageMePayload.json":               {heard: "waves", fill: []string{"channel", "D1", "channel_type", "im", "user", "U1", "ts", "1.1", "text", "waves"}},
	"java-shapes/SubteamMembersChangedPayload.json":   {ignored: "the group fills no role"},
	"java-shapes/TokensRevokedPayload.json":           {ignored: "only an admin can restore access"},
	"java-shapes/UserChangePayload.json":              {noted: "the account is nobody's", fill: []string{"id", "U1"}},
	"java-shapes/ViewClosedPayload.json":              {ignored: noSuchAction, fill: []string{"id", "T0SIM"}},
	"java-shapes/conversations.info.json":             {noted: anAnswerShape},
	"java-shapes/users.info.json":                     {noted: anAnswerShape},
}

// A sample is a payload, seen for what tells whose it is and how it travels.
type sample struct {
	Type, Command  string
	Envelope       string `json:"envelope_id"`
	Payload        json.RawMessage
	App            string `json:"api_app_id"`
	TeamID         string `json:"team_id"`
	Team           struct{ ID string }
	Authorizations []struct {
		Team string `json:"team_id"`
	}
	Event *struct {
		User, Channel, Text string
		Root                string `json:"thread_ts"`
	}
}

func readSample(data []byte) (s sample) {
	_ = json.Unmarshal(data, &s) // some fields have other shapes in other samples
	return s
}

func TestEverySamplePayloadIsHandledOrIgnoredForAStatedReason(t *testing.T) {
	t.Parallel()
	names, err := fs.Glob(samples, "*/*.json")
	require.NoError(t, err)
	if len(names) == 0 {
		t.Skip("the sample payloads are not beside the repository")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			want, listed := fates[name]
			require.True(t, listed, "the table does not say what becomes of it")
			data, err := fs.ReadFile(samples, name)
			require.NoError(t, err)
			if want.noted == anAnswerShape {
				var answer struct {
					User    slack.User
					Channel slack.Channel
				}
				require.NoError(t, json.Unmarshal(data, &answer))
				return
			}
			for i := 0; i < len(want.fill); i += 2 {
				data = regexp.MustCompile(`"`+want.fill[i]+`":\s*"[^"]*"`).ReplaceAll(data, fmt.Appendf(nil, "%q:%q", want.fill[i], want.fill[i+1]))
			}
			if strings.HasPrefix(name, "java-shapes/") {
				data = regexp.MustCompile(`"type":\s*""`).ReplaceAll(data, []byte(`"type":"event_callback"`))
				data = regexp.MustCompile(`"(team_id|app_installed_team_id)":\s*""`).ReplaceAll(data, []byte(`"$1":"T0SIM"`))
			}
			checkFate(t, data, want)
		})
	}
}

var firstMention = regexp.MustCompile(`^<@(\w+)>`)

// checkFate delivers a sample to a bot that is installed where the sample was recorded.
func checkFate(t *testing.T, data []byte, want fate) {
	envelope := readSample(data)
	if envelope.Envelope != "" {
		data = envelope.Payload
	}
	s, model := readSample(data), newParrot(t)
	opts := rig.Options{Model: model, Socket: envelope.Envelope != "", Workspace: func(c *slacksim.Config) {
		c.AppID, c.TeamID = s.App, cmp.Or(s.TeamID, s.Team.ID)
		if len(s.Authorizations) > 0 {
			c.TeamID = cmp.Or(s.Authorizations[0].Team, c.TeamID)
		}
		if want.heard != "" && firstMention.MatchString(s.Event.Text) {
			c.BotUserID = firstMention.FindStringSubmatch(s.Event.Text)[1]
		}
	}}
	if want.heard != "" {
		// The directory takes only IDs that look like Slack's.
		data = bytes.ReplaceAll(data, []byte(`"`+s.Event.User+`"`), []byte(`"`+rig.Support1+`"`))
	}
	d := newDesk(t, opts)
	if want.inSession {
		opening := slacksim.Message{Channel: s.Event.Channel, User: rig.Support1, TS: s.Event.Root, Text: d.Mention("hello")}
		d.must(d.Sim.DeliverEvent(d.Context(), d.wrap(eventOf(opening, ""))))
	}
	switch {
	case envelope.Envelope != "":
		d.must(d.Sim.DeliverEnvelope(d.Context(), envelope.Type, data))
	case s.Command != "":
		d.postForm(data)
	case s.Event != nil:
		d.must(d.Sim.DeliverEvent(d.Context(), data))
	default:
		d.must(d.Sim.DeliverInteraction(d.Context(), data))
	}

	if want.heard != "" {
		require.Eventually(t, func() bool { return len(model.Prompts()) > 0 && strings.Contains(model.Newest().Last(), want.heard) }, patience, poll)
		return
	}
	if want.ignored != "" {
		assert.Contains(t, d.Bot.WaitLog("delivery ignored"), want.ignored)
	} else {
		assert.NotContains(t, d.Bot.Log(), `"delivery `)
	}
	assert.Empty(t, d.Audit("session_opened"))
}

// postForm sends an object's fields as a signed form.
func (d desk) postForm(data []byte) {
	var fields map[string]string
	d.must(json.Unmarshal(data, &fields))
	form := url.Values{}
	for name, value := range fields {
		form.Set(name, value)
	}
	now, mac := fmt.Sprint(time.Now().Unix()), hmac.New(sha256.New, []byte(d.Sim.Config().SigningSecret))
	mac.Write([]byte("v0:" + now + ":" + form.Encode()))
	request, err := http.NewRequestWithContext(d.Context(), http.MethodPost, d.Bot.EventsURL(), strings.NewReader(form.Encode()))
	d.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Slack-Request-Timestamp", now)
	request.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
	response, err := http.DefaultClient.Do(request)
	d.must(err)
	d.must(response.Body.Close())
	assert.Equal(d.t, http.StatusOK, response.StatusCode)
}
