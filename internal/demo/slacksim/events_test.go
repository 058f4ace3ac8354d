package slacksim_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/slack-go/slack/slackevents"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

func TestMentionArrivesTwiceAndAgainAsARetry(t *testing.T) {
	w := newWorld(t)
	_, got := w.receiver(nil)
	m, err := w.Say(w.ctx, mention)
	require.NoError(t, err)
	first := w.byType(got, 2)
	assert.NotEqual(t, first["message"].EventID, first["app_mention"].EventID)
	assert.Equal(t, "channel", first["message"].Event.ChannelType)
	assert.Empty(t, first["app_mention"].Event.ChannelType)

	require.NoError(t, w.Redeliver(w.ctx, m))
	for kind, d := range w.byType(got, 2) {
		assert.Equal(t, m.TS, d.Event.TS)
		assert.Equal(t, first[kind].EventID, d.EventID)
		assert.Equal(t, "1", d.header.Get("X-Slack-Retry-Num"))
		_, err := slackevents.ParseEvent(d.body, slackevents.OptionNoVerifyToken())
		assert.NoError(t, err)
	}

	for channel, events := range map[string]int{"CRANDOM": 0, w.DM("UANA"): 1} {
		_, err = w.Say(w.ctx, slacksim.Post{User: "UANA", Channel: channel, Text: mention.Text})
		require.NoError(t, err)
		assert.NotContains(t, w.byType(got, events), "app_mention")
		assert.Empty(t, got)
	}
}

func TestAuthorsShowAsInSlack(t *testing.T) {
	w := newWorld(t)
	_, got := w.receiver(nil)
	_, err := w.Say(w.ctx, slacksim.Post{User: "UOUT", Channel: "CSHARED", Text: mention.Text})
	require.NoError(t, err)
	events := w.byType(got, 2)
	assert.Equal(t, "TOTHER", events["message"].TeamID)
	assert.Equal(t, w.Config().TeamID, events["app_mention"].Event.Team)
	assert.Equal(t, "TOTHER", events["app_mention"].Event.UserTeam)
	assert.True(t, events["app_mention"].ExtShared)

	for via, want := range map[slacksim.Via][2]string{
		slacksim.ViaUserToken: {`"UANA"`, ""}, slacksim.ViaWorkflow: {"", "bot_message"},
	} {
		_, err = w.Say(w.ctx, slacksim.Post{User: "UANA", Channel: "CHELP", Text: "hi", Via: via})
		require.NoError(t, err)
		e := receive(w, got).Event
		assert.Equal(t, want, [2]string{string(e.User), e.Subtype})
		assert.NotEmpty(t, e.BotID)
	}
}

func TestOwnPostsEcho(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) { c.NoEcho = false })
	_, got := w.receiver(nil)
	reply := w.post("text", "hi", "thread_ts", w.Record(mention).TS)
	events := w.byType(got, 2)
	assert.Equal(t, w.Config().AppID, events["message"].Event.AppID)
	assert.Contains(t, string(events["message/message_changed"].body), "hello", "the root comes round again")

	w.call("chat.update", "channel", "CHELP", "ts", reply.TS, "text", "bye")
	assert.Equal(t, "message_changed", receive(w, got).Event.Subtype)
}

func TestEditAndDelete(t *testing.T) {
	w := newWorld(t)
	_, got := w.receiver(nil)
	root := w.Record(remark)
	reply := w.post("text", "hi", "thread_ts", root.TS)
	_, err := w.Edit(w.ctx, root, mention.Text)
	require.NoError(t, err)
	events := w.byType(got, 2)
	assert.Empty(t, events["message/message_changed"].Event.User)
	assert.Contains(t, string(events["app_mention"].body), `"edited"`)

	require.NoError(t, w.Delete(w.ctx, root))
	assert.Contains(t, string(receive(w, got).body), "tombstone")
	require.NoError(t, w.Delete(w.ctx, reply))
	assert.Equal(t, "message_deleted", receive(w, got).Event.Subtype)
	assert.Equal(t, "message_not_found", w.call("chat.update", "channel", "CHELP", "ts", reply.TS, "text", "x").Error)
}

func TestRetriesFollowTheSchedule(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) { c.Retries = []time.Duration{0, time.Millisecond} })
	_, got := w.receiver(func(rw http.ResponseWriter, _ delivery) { rw.WriteHeader(http.StatusInternalServerError) })
	m, err := w.Say(w.ctx, remark)
	assert.ErrorIs(t, err, slacksim.ErrNotAcknowledged)
	assert.Len(t, w.Thread(m.Channel, m.TS), 1)
	for _, want := range []string{"", "1http_error", "2http_error"} {
		h := receive(w, got).header
		assert.Equal(t, want, h.Get("X-Slack-Retry-Num")+h.Get("X-Slack-Retry-Reason"))
	}

	_, got = w.receiver(func(rw http.ResponseWriter, _ delivery) {
		rw.Header().Set("X-Slack-No-Retry", "1")
		rw.WriteHeader(http.StatusBadRequest)
	})
	_, err = w.Say(w.ctx, remark)
	assert.Error(t, err)
	assert.Len(t, got, 1)
}

func TestSlowClickIsLost(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) { c.AckTimeout = 50 * time.Millisecond })
	release := make(chan struct{})
	defer close(release)
	_, got := w.receiver(func(http.ResponseWriter, delivery) { <-release })
	assert.ErrorIs(t, w.Click(w.ctx, "UANA", w.post("blocks", card), "Approve"), slacksim.ErrNotAcknowledged)
	assert.LessOrEqual(t, len(got), 1)
}

func TestSeveralURLsShareTheLoad(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) { c.Retries = []time.Duration{} })
	a, gotA := w.receiver(nil)
	b, gotB := w.receiver(nil)
	down := httptest.NewServer(http.NotFoundHandler())
	down.Close()
	w.SetEventsURL(a, down.URL, b)
	for range 3 {
		_, err := w.Say(w.ctx, remark)
		require.NoError(t, err)
	}
	assert.Equal(t, []int{1, 2}, []int{len(gotA), len(gotB)})
}

func TestWorkspaceChanges(t *testing.T) {
	w := newWorld(t)
	_, got := w.receiver(nil)
	expect := func(event string, err error) {
		t.Helper()
		require.NoError(t, err)
		assert.Equal(t, event, receive(w, got).Event.Type)
	}
	post := func(channel string) string { return w.call("chat.postMessage", "channel", channel, "text", "x").Error }

	expect("user_change", w.Deactivate(w.ctx, "UBEN"))
	ben, err := w.api.GetUserInfo("UBEN")
	require.NoError(t, err)
	assert.True(t, ben.Deleted)

	expect("subteam_members_changed", w.SetGroupMembers(w.ctx, "SLEADS", "UBEN"))
	members, err := w.api.GetUserGroupMembers("SLEADS")
	require.NoError(t, err)
	assert.Equal(t, []string{"UBEN"}, members)

	expect("channel_id_changed", w.ChangeChannelID(w.ctx, "CLEADS", "CNEW"))
	assert.Equal(t, "channel_not_found", post("CLEADS"))
	assert.Empty(t, post("CNEW"))
	assert.Equal(t, "CNEW", w.History("CLEADS")[0].Channel)

	expect("channel_archive", w.Archive(w.ctx, "CSHARED"))
	assert.Equal(t, "is_archived", post("CSHARED"))
	expect("channel_left", w.RemoveBot(w.ctx, "CHELP"))
	assert.Equal(t, "not_in_channel", post("CHELP"))

	root, err := w.StartAssistantThread(w.ctx, "UANA")
	require.NoError(t, err)
	assert.Contains(t, string(w.byType(got, 2)["assistant_thread_started"].body), root.TS)
}
