package slacksim_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

func TestHomeIsOnePersons(t *testing.T) {
	w := newWorld(t)
	_, got := w.receiver(nil)
	require.NoError(t, w.OpenApp(w.ctx, "UANA", "home"))
	assert.Contains(t, string(receive(w, got).body), `"type":"app_home_opened","user":"UANA","channel":"DANA","tab":"home"`)
	require.Error(t, w.OpenApp(w.ctx, "UOUT", "home"))

	publish := func(user, view string) string { return w.call("views.publish", "user_id", user, "view", view).Error }
	dividers := func(n int) string {
		return `{"type":"home","blocks":[` + strings.Repeat(`{"type":"divider"},`, n-1) + `{"type":"divider"}]}`
	}
	assert.Empty(t, publish("UANA", dividers(100)))
	assert.Equal(t, "user_not_found", publish("UNOBODY", dividers(1)))
	for _, bad := range []string{dividers(101), `{"type":"modal","blocks":[]}`, `{"type":"home","blocks":[{"type":"markdown","text":"x"}]}`} {
		assert.Equal(t, "invalid_arguments", publish("UANA", bad), bad)
	}

	require.Empty(t, publish("UANA", `{"type":"home","blocks":`+card+`}`))
	home, _ := w.Home("UANA")
	assert.Equal(t, 2, home.Version)
	_, published := w.Home("UBEN")
	assert.False(t, published)

	require.ErrorContains(t, w.ClickHome(w.ctx, "UANA", home, "Deny", "r2"), "no button")
	require.NoError(t, w.ClickHome(w.ctx, "UANA", home, "Deny", "r1"))
	in := receive(w, got).interaction(t)
	assert.Equal(t, slack.Container{Type: "view", ViewID: in.View.ID}, in.Container)
	assert.Equal(t, slack.VTHomeTab, in.View.Type)
	assert.Equal(t, "deny", in.ActionCallback.BlockActions[0].ActionID)
	assert.Empty(t, in.ResponseURL+in.Channel.ID)
}

func TestCommandIsAnsweredPrivately(t *testing.T) {
	w := newWorld(t)
	got := make(chan slack.SlashCommand, 10)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		command, err := slack.SlashCommandParse(r)
		assert.NoError(t, err)
		got <- command
		_, _ = io.WriteString(rw, command.Text)
	}))
	t.Cleanup(server.Close)
	w.SetEventsURL(server.URL)

	require.ErrorIs(t, w.Command(w.ctx, "UANA", "CHELP", "/other"), slacksim.ErrUnknownCommand)
	require.ErrorIs(t, w.Command(w.ctx, "UOUT", "CSHARED", "/countersign"), slacksim.ErrUnknownCommand)

	require.NoError(t, w.Command(w.ctx, "UANA", "CRANDOM", "/countersign a+b &amp; c"))
	command := receive(w, got)
	assert.Equal(t, []string{"/countersign", "a+b &amp; c", "UANA", "CRANDOM"}, []string{command.Command, command.Text, command.UserID, command.ChannelID})
	assert.Equal(t, "a+b & c", w.Ephemerals("UANA")[0].PlainText())

	respond := func() error { return slack.PostWebhook(command.ResponseURL, &slack.WebhookMessage{Text: "later"}) }
	for range 5 {
		require.NoError(t, respond())
	}
	require.Error(t, respond())
	assert.Len(t, w.Ephemerals("UANA"), 6)
	assert.Empty(t, w.History("CRANDOM"))

	require.ErrorContains(t, w.Command(w.ctx, "UANA", "CHELP", `/countersign {"blocks":[{"type":"nonsense"}]}`), "invalid_blocks")
	assert.Len(t, w.Rejected(), 1)
	command = receive(w, got)
	w.advance(31 * time.Minute)
	require.Error(t, respond())
}

func TestCommandTravelsBySocket(t *testing.T) {
	w := newWorld(t)
	got := w.connect()
	require.NoError(t, w.WaitForSocket(w.ctx))
	require.NoError(t, w.Command(w.ctx, "UANA", "CHELP", "/countersign help"))
	envelope := receive(w, got)
	var command slack.SlashCommand
	require.NoError(t, json.Unmarshal(envelope.Payload, &command))
	assert.Equal(t, []string{"slash_commands", "help"}, []string{envelope.Type, command.Text})
	assert.True(t, envelope.AcceptsResponsePayload)
}

func TestAlertHasOnlyAnAttachment(t *testing.T) {
	w := newWorld(t)
	_, got := w.receiver(nil)
	_, err := w.Say(w.ctx, slacksim.Alert(slacksim.Bot{ID: "BWATCH", Name: "watch"}, "CHELP", "[FIRING:1] api", "p99 > 2s"))
	require.NoError(t, err)
	var wrapper struct{ Event slack.Msg }
	require.NoError(t, json.Unmarshal(receive(w, got).body, &wrapper))
	m := wrapper.Event
	assert.Equal(t, []string{"bot_message", "BWATCH", "", ""}, []string{m.SubType, m.BotID, m.User, m.Text})
	assert.Equal(t, "p99 &gt; 2s", m.Attachments[0].Text)
}
