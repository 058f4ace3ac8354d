package render_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/render"
)

type workspace struct {
	*slacksim.Sim
	t   *testing.T
	api string
}

func newWorkspace(t *testing.T) workspace {
	sim := slacksim.New(slacksim.Config{
		NoEcho:   true,
		Users:    []slacksim.User{{ID: "U0LEAD1", Name: "lead1"}},
		Channels: []slacksim.Channel{{ID: "CHELP", Name: "help"}},
	})
	t.Cleanup(sim.Close)
	api, err := sim.Listen()
	require.NoError(t, err)
	return workspace{sim, t, api}
}

func (w workspace) call(method string, form url.Values) (ts string) {
	form.Set("token", w.Config().BotToken)
	response, err := http.PostForm(w.api+method, form)
	require.NoError(w.t, err)
	var answer struct{ TS, Error string }
	require.NoError(w.t, json.NewDecoder(response.Body).Decode(&answer))
	require.NoError(w.t, response.Body.Close())
	require.Empty(w.t, answer.Error, w.Rejected())
	return answer.TS
}

// carelessly turns on all of Slack's parsing and previews, which no sender should.
func carelessly(m render.Message) url.Values {
	return url.Values{
		"channel": {"CHELP"}, "text": {m.Text}, "blocks": {string(m.Blocks)},
		"link_names": {"true"}, "unfurl_links": {"true"},
	}
}

func TestSlackAcceptsEverythingAndNotifiesNobody(t *testing.T) {
	w := newWorkspace(t)
	r := crowded()
	r.Card.Title, r.Reason = hostile+" @lead1", hostile
	messages := slices.Concat(render.Ahead(r), []render.Message{render.Card(r)}, render.Outcome(r), render.Notice(hostile), render.Agent(agent, repeat("- ", 30)+"deep"))
	for _, plan := range []approvals.Request{planWithValue(hostile, 2, 1), planWithValue("@lead1", 100, 1), inEveryState(planWithValue(hostile, 100, 3), hostile)} {
		plan.Card.Title, plan.Card.Warnings = hostile, []approvals.Field{field("⚠ "+hostile, hostile, approvals.FromData)}
		messages = slices.Concat(messages, render.Ahead(plan), []render.Message{render.Card(plan)}, render.Outcome(plan))
	}
	for _, c := range markdownCases {
		messages = append(messages, render.Agent(agent, c.markdown)...)
	}
	for _, m := range messages {
		w.call("chat.postMessage", carelessly(m))
	}
	posted := w.History("CHELP")
	require.Len(t, posted, len(messages))
	for i, m := range posted {
		assert.Empty(t, m.Pings, m)
		if len(find(blocks(t, messages[i]), "link")) == 0 {
			assert.Empty(t, m.Unfurls, m)
		}
	}
}

func TestCardIsRedrawnAndOpensItsModal(t *testing.T) {
	w, r := newWorkspace(t), propose(t, hostile)
	triggers := make(chan string, 1)
	bot := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var click struct {
			TriggerID string `json:"trigger_id"`
		}
		assert.NoError(t, json.Unmarshal([]byte(request.FormValue("payload")), &click))
		triggers <- click.TriggerID
	}))
	defer bot.Close()
	w.SetEventsURL(bot.URL)

	ts := w.call("chat.postMessage", carelessly(render.Card(r)))
	require.NoError(t, w.Click(t.Context(), "U0LEAD1", w.History("CHELP")[0], "Deny with reason…"))
	view := render.ReasonModal(r, approvals.Deny, r.ID)
	w.call("views.open", url.Values{"trigger_id": {<-triggers}, "view": {string(view)}})
	modal, open := w.Modal("U0LEAD1")
	require.True(t, open)
	assert.Contains(t, modal.PlainText(), "This denies the request")
	for _, want := range []string{
		`"callback_id":"` + render.ReasonCallback, `"block_id":"` + render.ReasonBlock, `"action_id":"` + render.ReasonInput,
		`"private_metadata":"` + r.ID, `"max_length":1000`,
	} {
		assert.Contains(t, string(view), want)
	}

	for _, r.State = range []approvals.State{approvals.Approved, approvals.Unknown, approvals.Applied} {
		form := carelessly(render.Card(r))
		form.Set("ts", ts)
		w.call("chat.update", form)
	}
	card := w.History("CHELP")[0]
	assert.Contains(t, card.PlainText(), "Applied.")
	assert.Empty(t, slices.Concat(card.Buttons(), card.Pings, card.Unfurls))
}
