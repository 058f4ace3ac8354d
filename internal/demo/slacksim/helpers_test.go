package slacksim_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

// world is a served workspace with slack-go as the bot's client.
type world struct {
	*slacksim.Sim
	t       *testing.T
	ctx     context.Context
	url     string
	api     *slack.Client
	elapsed atomic.Int64 // how far the Sim's clock has been moved
}

func newWorld(t *testing.T, adjust ...func(*slacksim.Config)) *world {
	t.Helper()
	t.Parallel()
	w, start := &world{t: t}, time.Now()
	cfg := slacksim.Config{
		Now:    func() time.Time { return start.Add(time.Duration(w.elapsed.Load())) },
		NoEcho: true,
		Users: []slacksim.User{
			{ID: "UANA", Name: "ana", Email: "ana@example.com"},
			{ID: "UBEN", Name: "ben", Guest: true},
			{ID: "UOUT", Name: "otto", TeamID: "TOTHER"},
		},
		Channels: []slacksim.Channel{
			{ID: "CHELP", Name: "help"},
			{ID: "CLEADS", Name: "leads", Kind: slacksim.Private, Members: []string{"UANA"}},
			{ID: "CRANDOM", Name: "random", BotAbsent: true},
			{ID: "CSECRET", Name: "secret", Kind: slacksim.Private, BotAbsent: true},
			{ID: "COLD", Name: "old", Archived: true},
			{ID: "CSHARED", Name: "shared", Members: []string{"UANA", "UOUT"}},
		},
		Groups: []slacksim.Group{{ID: "SLEADS", Handle: "leads", Members: []string{"UANA"}}},
	}
	for _, f := range adjust {
		f(&cfg)
	}
	w.Sim = slacksim.New(cfg)
	t.Cleanup(w.Close)
	var err error
	w.url, err = w.Listen()
	require.NoError(t, err)
	w.api = slack.New(w.Config().BotToken, slack.OptionAPIURL(w.url), slack.OptionAppLevelToken(w.Config().AppToken))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	t.Cleanup(cancel)
	w.ctx = ctx
	return w
}

func (w *world) advance(d time.Duration) { w.elapsed.Add(int64(d)) }

type answer struct {
	Error string
	TS    string
}

// call sends a form of name and value pairs, untouched by any client library.
func (w *world) call(method string, pairs ...string) answer {
	w.t.Helper()
	form := url.Values{"token": {w.Config().BotToken}}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	response, err := http.PostForm(w.url+method, form)
	require.NoError(w.t, err)
	var a answer
	require.NoError(w.t, json.NewDecoder(response.Body).Decode(&a))
	require.NoError(w.t, response.Body.Close())
	return a
}

// post posts to #help as the bot.
func (w *world) post(pairs ...string) slacksim.Message {
	w.t.Helper()
	a := w.call("chat.postMessage", append([]string{"channel", "CHELP"}, pairs...)...)
	require.Empty(w.t, a.Error, w.Rejected())
	m, err := w.WaitChannel(w.ctx, "CHELP", func(m slacksim.Message) bool { return m.TS == a.TS })
	require.NoError(w.t, err)
	return m
}

// delivery is a request that reached the bot with a valid signature.
type delivery struct {
	header http.Header
	body   []byte

	EventID   string `json:"event_id"`
	TeamID    string `json:"team_id"`
	ExtShared bool   `json:"is_ext_shared_channel"`
	Event     struct {
		Type, Subtype, Channel, TS, Team string
		User                             json.RawMessage
		BotID                            string `json:"bot_id"`
		AppID                            string `json:"app_id"`
		UserTeam                         string `json:"user_team"`
		ChannelType                      string `json:"channel_type"`
	}
}

func (d delivery) interaction(t *testing.T) (in slack.InteractionCallback) {
	t.Helper()
	assert.NoError(t, json.Unmarshal(d.body, &in))
	return in
}

// receiver starts an events endpoint that answers with respond, or else 200.
func (w *world) receiver(respond func(http.ResponseWriter, delivery)) (string, chan delivery) {
	got := make(chan delivery, 100)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		verifier, err := slack.NewSecretsVerifier(r.Header, w.Config().SigningSecret)
		assert.NoError(w.t, err)
		d := delivery{header: r.Header}
		d.body, err = io.ReadAll(io.TeeReader(r.Body, &verifier))
		assert.NoError(w.t, err)
		assert.NoError(w.t, verifier.Ensure())
		if strings.HasPrefix(string(d.body), "payload=") {
			form, err := url.ParseQuery(string(d.body))
			assert.NoError(w.t, err)
			d.body = []byte(form.Get("payload"))
		}
		assert.NoError(w.t, json.Unmarshal(d.body, &d))
		got <- d
		if respond != nil {
			respond(rw, d)
		}
	}))
	w.t.Cleanup(server.Close)
	w.SetEventsURL(server.URL)
	return server.URL, got
}

func receive[T any](w *world, from <-chan T) (value T) {
	w.t.Helper()
	select {
	case value = <-from:
	case <-w.ctx.Done():
		w.t.Fatal("nothing arrived")
	}
	return value
}

// byType takes n deliveries, which come in any order.
func (w *world) byType(got chan delivery, n int) map[string]delivery {
	events := map[string]delivery{}
	for range n {
		d := receive(w, got)
		events[strings.TrimSuffix(d.Event.Type+"/"+d.Event.Subtype, "/")] = d
	}
	return events
}

var mention = slacksim.Post{User: "UANA", Channel: "CHELP", Text: "<@U0BOT> hello"}

var remark = slacksim.Post{User: "UANA", Channel: "CHELP", Text: "hello"}

const card = `[
	{"type":"header","text":{"type":"plain_text","text":"Refund"}},
	{"type":"rich_text","elements":[
		{"type":"rich_text_section","elements":[{"type":"text","text":"Amount ","style":{"bold":true}},{"type":"text","text":"240"}]},
		{"type":"rich_text_list","style":"bullet","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"one"}]}]}]},
	{"type":"context","elements":[{"type":"mrkdwn","text":"a &lt; b","verbatim":true}]},
	{"type":"actions","block_id":"decide","elements":[
		{"type":"button","action_id":"approve","value":"r1","style":"primary","text":{"type":"plain_text","text":"Approve"}},
		{"type":"button","action_id":"deny","value":"r1","text":{"type":"plain_text","text":"Deny"}}]}]`
