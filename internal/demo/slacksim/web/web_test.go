package web_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/demo/slacksim/web"
)

// demo is the page with a bot that passes on the interactions it receives.
type demo struct {
	t            *testing.T
	sim          *slacksim.Sim
	api          *slack.Client
	url          string
	interactions chan slack.InteractionCallback
	restarts     atomic.Int32
	advanced     atomic.Int64
}

func newDemo(t *testing.T) *demo {
	t.Parallel()
	d := &demo{t: t, interactions: make(chan slack.InteractionCallback, 10)}
	d.sim = slacksim.New(slacksim.Config{
		Users: []slacksim.User{{ID: "UANA"}, {ID: "UBEN"}, {ID: "UCEO"}},
		Bots:  []slacksim.Bot{{ID: "BWATCH"}},
		Channels: []slacksim.Channel{
			{ID: "CHELP", Name: "help"},
			{ID: "CLEADS", Name: "leads", Kind: slacksim.Private, Members: []string{"UBEN"}},
		},
	})
	bot := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var in slack.InteractionCallback
		if json.Unmarshal([]byte(r.FormValue("payload")), &in) == nil {
			d.interactions <- in
		}
	}))
	d.sim.SetEventsURL(bot.URL)

	mux := http.NewServeMux()
	mux.Handle("/api/", d.sim)
	mux.Handle("/", web.New(d.sim, web.Options{
		People:  []web.Person{{Account: "UANA", Name: "Ana Lopez"}, {Account: "UBEN", Name: "Ben"}, {Account: "BWATCH"}},
		Advance: func(by time.Duration) { d.advanced.Add(int64(by)) },
		Restart: func(context.Context) error { d.restarts.Add(1); return nil },
		Tables: func(context.Context) ([]web.Table, error) {
			return []web.Table{{Name: "orders", Columns: []string{"id"}, Rows: [][]string{{"ORD-1"}}}}, nil
		},
	}))
	server := httptest.NewServer(mux)
	t.Cleanup(func() { d.sim.Close(); server.Close(); bot.Close() })
	d.url, d.api = server.URL, slack.New(d.sim.Config().BotToken, slack.OptionAPIURL(server.URL+"/api/"))
	return d
}

type action struct {
	As, Channel, Thread, Text, TS, Label string
	Minutes                              int
	Values                               map[string]string
}

type answer struct {
	TS, Error, Warning string
	Errors             map[string]string
}

func (d *demo) do(method, path string, body []byte, adjust func(*http.Request)) (int, http.Header, []byte) {
	d.t.Helper()
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.url+path, bytes.NewReader(body))
	require.NoError(d.t, err)
	if adjust != nil {
		adjust(request)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(d.t, err)
	body, err = io.ReadAll(response.Body)
	require.NoError(d.t, err)
	require.NoError(d.t, response.Body.Close())
	return response.StatusCode, response.Header, body
}

func (d *demo) post(name string, a action) (status int, got answer) {
	d.t.Helper()
	body, err := json.Marshal(a)
	require.NoError(d.t, err)
	status, _, body = d.do(http.MethodPost, "/ui/"+name, body, nil)
	require.NoError(d.t, json.Unmarshal(body, &got))
	return status, got
}

func (d *demo) get(path string) string {
	d.t.Helper()
	status, _, body := d.do(http.MethodGet, path, nil, nil)
	require.Equal(d.t, http.StatusOK, status)
	return string(body)
}

func plain(s string) *slack.TextBlockObject {
	return slack.NewTextBlockObject("plain_text", s, false, false)
}

func (d *demo) postCard() (ts string) {
	_, ts, err := d.api.PostMessage("CHELP", slack.MsgOptionBlocks(slack.NewActionBlock("b", slack.NewButtonBlockElement("deny", "r1", plain("Deny")))))
	require.NoError(d.t, err)
	return ts
}

func TestServesOnlyLoopbackHosts(t *testing.T) {
	d := newDemo(t)
	for host, want := range map[string]int{
		"localhost:8080": 200, "127.0.0.1": 200, "[::1]:80": 200,
		"demo.example": 403, "localhost.example": 403, "127.0.0.1.example:80": 403, "192.0.2.1": 403,
	} {
		status, header, _ := d.do(http.MethodGet, "/", nil, func(r *http.Request) { r.Host = host })
		assert.Equal(t, want, status, host)
		assert.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'")
	}
	assert.Contains(t, d.get("/static/app.js"), "import")
	assert.Contains(t, d.get("/ui/tables"), "ORD-1")
}

func TestRefusesCrossOriginWrites(t *testing.T) {
	d := newDemo(t)
	for header, value := range map[string]string{"Origin": "https://other.example", "Sec-Fetch-Site": "same-site"} {
		status, _, _ := d.do(http.MethodPost, "/ui/restart", []byte(`{"as":"UANA"}`), func(r *http.Request) { r.Header.Set(header, value) })
		assert.Equal(t, http.StatusForbidden, status, header)
	}
	assert.Zero(t, d.restarts.Load())
	d.post("restart", action{As: "UANA"})
	assert.EqualValues(t, 1, d.restarts.Load())
}

func TestEachPersonSeesOnlyTheirOwn(t *testing.T) {
	d := newDemo(t)
	_, err := d.api.PostEphemeral("CHELP", "UBEN", slack.MsgOptionText("whisper", false))
	require.NoError(t, err)
	d.sim.Record(slacksim.Post{User: "UBEN", Channel: "CLEADS", Text: "leads only"})
	d.sim.Record(slacksim.Post{User: "UBEN", Channel: d.sim.DM("UBEN"), Text: "direct"})
	for _, text := range []string{"whisper", "leads only", "direct"} {
		assert.Contains(t, d.get("/ui/state?as=UBEN"), text)
		assert.NotContains(t, d.get("/ui/state?as=UANA"), text)
	}

	status, _ := d.post("say", action{As: "UANA", Channel: "CLEADS", Text: "hi"})
	assert.Equal(t, http.StatusNotFound, status)
	status, _ = d.post("say", action{As: "UCEO", Channel: "CHELP", Text: "hi"})
	assert.Equal(t, http.StatusBadRequest, status)
}

func TestStateWaitsForAChange(t *testing.T) {
	d := newDemo(t)
	var before struct{ Revision int }
	require.NoError(t, json.Unmarshal([]byte(d.get("/ui/state?as=UANA")), &before))
	go d.sim.Record(slacksim.Post{User: "UBEN", Channel: "CHELP", Text: "news"})
	assert.Contains(t, d.get(fmt.Sprint("/ui/state?as=UANA&after=", before.Revision)), "news")
}

func TestClickAndSubmit(t *testing.T) {
	d := newDemo(t)
	status, _ := d.post("click", action{As: "UBEN", Channel: "CHELP", TS: d.postCard(), Label: "Deny"})
	require.Equal(t, http.StatusOK, status)
	click := <-d.interactions
	assert.Equal(t, "UBEN", click.User.ID)

	_, err := d.api.OpenView(click.TriggerID, slack.ModalViewRequest{
		Type: slack.VTModal, Title: plain("Why not?"), Submit: plain("Deny"),
		Blocks: slack.Blocks{BlockSet: []slack.Block{slack.NewInputBlock("why", plain("Reason"), nil, slack.NewPlainTextInputBlockElement(nil, "text"))}},
	})
	require.NoError(t, err)
	assert.Contains(t, d.get("/ui/state?as=UBEN"), "Why not?")
	_, got := d.post("submit", action{As: "UBEN"})
	assert.Contains(t, got.Errors, "why")

	status, _ = d.post("submit", action{As: "UBEN", Values: map[string]string{"why": "Too much"}})
	require.Equal(t, http.StatusOK, status)
	assert.Equal(t, "Too much", (<-d.interactions).View.State.Values["why"]["text"].Value)
	assert.NotContains(t, d.get("/ui/state?as=UBEN"), "Why not?")
}

func TestSaysWhenTheBotIsAway(t *testing.T) {
	d := newDemo(t)
	card := d.postCard()
	d.sim.SetEventsURL()
	status, got := d.post("click", action{As: "UBEN", Channel: "CHELP", TS: card, Label: "Deny"})
	assert.Equal(t, http.StatusBadGateway, status)
	assert.Contains(t, got.Error, "did not acknowledge")

	_, got = d.post("say", action{As: "UANA", Channel: "CHELP", Text: "anyone?"})
	assert.NotEmpty(t, got.Warning)
	assert.Len(t, d.sim.Thread("CHELP", got.TS), 1)
}
