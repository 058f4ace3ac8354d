package slacksim_test

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

func textsOf(messages []slack.Message) (joined string) {
	for _, m := range messages {
		joined += m.Text
	}
	return joined
}

func TestHistoryPagesNewestFirst(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) { c.PageSize = 2 })
	var ts []string
	for i := range 5 {
		ts = append(ts, w.post("text", strconv.Itoa(i)).TS)
	}
	reply := w.post("text", "r", "thread_ts", ts[4])
	read := func(p slack.GetConversationHistoryParameters) (pages []string) {
		for p.ChannelID, p.Limit = "CHELP", 100; ; {
			page, err := w.api.GetConversationHistory(&p)
			require.NoError(t, err)
			pages = append(pages, textsOf(page.Messages))
			if p.Cursor = page.ResponseMetaData.NextCursor; p.Cursor == "" {
				return pages
			}
		}
	}
	assert.Equal(t, []string{"43", "21", "0"}, read(slack.GetConversationHistoryParameters{}))
	assert.Equal(t, []string{"2"}, read(slack.GetConversationHistoryParameters{Oldest: ts[1], Latest: ts[3]}))
	assert.Equal(t, []string{"32", "1"}, read(slack.GetConversationHistoryParameters{Oldest: ts[1], Latest: ts[3], Inclusive: true}))
	assert.Equal(t, "invalid_cursor", w.call("conversations.history", "channel", "CHELP", "cursor", "x").Error)

	page, err := w.api.GetConversationHistory(&slack.GetConversationHistoryParameters{ChannelID: "CHELP", Limit: 1})
	require.NoError(t, err)
	assert.Equal(t, 1, page.Messages[0].ReplyCount)
	assert.Equal(t, reply.TS, page.Messages[0].LatestReply)
}

func TestRepliesRepeatTheRoot(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) { c.PageSize = 2 })
	root := w.post("text", "R")
	for i := range 3 {
		w.post("text", strconv.Itoa(i), "thread_ts", root.TS, "metadata", `{"event_type":"note","event_payload":{"n":"x"}}`)
	}
	p := &slack.GetConversationRepliesParameters{ChannelID: "CHELP", Timestamp: root.TS}
	first, more, cursor, err := w.api.GetConversationReplies(p)
	require.NoError(t, err)
	assert.True(t, more)
	assert.Equal(t, "R01", textsOf(first))
	assert.Empty(t, first[1].Metadata.EventPayload)

	p.Cursor, p.IncludeAllMetadata = cursor, true
	second, more, _, err := w.api.GetConversationReplies(p)
	require.NoError(t, err)
	assert.False(t, more)
	assert.Equal(t, "R2", textsOf(second))
	assert.Equal(t, "x", second[1].Metadata.EventPayload["n"])
}

func TestDirectory(t *testing.T) {
	w := newWorld(t)
	self, err := w.api.AuthTest()
	require.NoError(t, err)
	bot, err := w.api.GetBotInfo(slack.GetBotInfoParameters{Bot: self.BotID})
	require.NoError(t, err)
	assert.Equal(t, self.UserID, bot.UserID)

	outsider, err := w.api.GetUserInfo("UOUT")
	require.NoError(t, err)
	assert.Equal(t, "TOTHER", outsider.TeamID)
	assert.False(t, outsider.IsStranger)
	guest, err := w.api.GetUserInfo("UBEN")
	require.NoError(t, err)
	assert.True(t, guest.IsRestricted)
	assert.Equal(t, self.TeamID, guest.TeamID)
	ana, err := w.api.GetUserByEmail("Ana@example.com")
	require.NoError(t, err)
	assert.Equal(t, "UANA", ana.ID)

	shared, err := w.api.GetConversationInfo(&slack.GetConversationInfoInput{ChannelID: "CSHARED"})
	require.NoError(t, err)
	assert.True(t, shared.IsExtShared)
	members, _, err := w.api.GetUsersInConversation(&slack.GetUsersInConversationParameters{ChannelID: "CHELP"})
	require.NoError(t, err)
	assert.Equal(t, []string{"UANA", "UBEN", "U0BOT"}, members)
	dm, _, _, err := w.api.OpenConversation(&slack.OpenConversationParameters{Users: []string{"UANA"}})
	require.NoError(t, err)
	assert.Equal(t, w.DM("UANA"), dm.ID)

	joined, _, err := w.api.GetConversationsForUser(&slack.GetConversationsForUserParameters{Types: []string{"private_channel", "im"}})
	require.NoError(t, err)
	require.Len(t, joined, 2)
	assert.Equal(t, []string{"CLEADS", dm.ID}, []string{joined[0].ID, joined[1].ID})
}

func TestTokensAndScopes(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) { c.Scopes = []string{"users:read", "channels:history"} })
	assert.Equal(t, "not_authed", w.call("auth.test", "token", "").Error)
	assert.Equal(t, "invalid_auth", w.call("auth.test", "token", "xoxb-wrong").Error)
	assert.Equal(t, "not_allowed_token_type", w.call("apps.connections.open").Error)
	assert.Equal(t, "missing_scope", w.call("chat.postMessage", "channel", "CHELP", "text", "x").Error)
	assert.Equal(t, "missing_scope", w.call("conversations.history", "channel", "CLEADS").Error)
	assert.Empty(t, w.call("conversations.history", "channel", "CHELP").Error)

	self, err := w.api.AuthTest()
	require.NoError(t, err)
	assert.Equal(t, "users:read,channels:history", self.Header.Get("X-OAuth-Scopes"))
	ana, err := w.api.GetUserInfo("UANA")
	require.NoError(t, err)
	assert.Empty(t, ana.Profile.Email)

	_, got := w.receiver(nil)
	_, err = w.Say(w.ctx, mention)
	require.NoError(t, err)
	assert.Len(t, got, 1, "no app_mention without its scope")
}

func TestFilesNeedTheToken(t *testing.T) {
	w := newWorld(t)
	w.Record(slacksim.Post{User: "UANA", Channel: "CHELP", Files: []slacksim.File{{Name: "log.txt", Content: []byte("line 1")}}})
	page, err := w.api.GetConversationHistory(&slack.GetConversationHistoryParameters{ChannelID: "CHELP"})
	require.NoError(t, err)
	assert.Equal(t, "file_share", page.Messages[0].SubType)

	var file, signIn bytes.Buffer
	require.NoError(t, w.api.GetFile(page.Messages[0].Files[0].URLPrivate, &file))
	assert.Equal(t, "line 1", file.String())
	_ = slack.New("xoxb-wrong").GetFile(page.Messages[0].Files[0].URLPrivate, &signIn) // only what it was given matters
	assert.NotContains(t, signIn.String(), "line 1")
}
