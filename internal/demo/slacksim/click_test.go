package slacksim_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

func reasonForm(title string) slack.ModalViewRequest {
	plain := func(s string) *slack.TextBlockObject { return slack.NewTextBlockObject("plain_text", s, false, false) }
	return slack.ModalViewRequest{
		Type: slack.VTModal, Title: plain(title), Submit: plain("Deny"), PrivateMetadata: "r1",
		Blocks: slack.Blocks{BlockSet: []slack.Block{
			slack.NewInputBlock("why", plain("Reason"), nil, slack.NewPlainTextInputBlockElement(nil, "text")),
		}},
	}
}

func TestStaleCardCanBeClicked(t *testing.T) {
	w := newWorld(t)
	_, got := w.receiver(nil)
	root := w.Record(remark)
	stale := w.post("blocks", card, "thread_ts", root.TS)
	w.call("chat.update", "channel", "CHELP", "ts", stale.TS, "text", "Settled")
	assert.ErrorContains(t, w.Click(w.ctx, "UOUT", w.Thread("CHELP", root.TS)[1], "Deny"), "no button")

	require.NoError(t, w.Click(w.ctx, "UOUT", stale, "Deny"))
	in := receive(w, got).interaction(t)
	assert.Equal(t, "TOTHER", in.User.TeamID)
	assert.Equal(t, slack.Container{Type: "message", ChannelID: "CHELP", MessageTs: stale.TS, ThreadTs: root.TS}, in.Container)
	pressed := in.ActionCallback.BlockActions[0]
	assert.Equal(t, []string{"decide", "deny", "r1"}, []string{pressed.BlockID, pressed.ActionID, pressed.Value})
}

func TestAMenuKeepsToSlacksLimitsAndSendsTheChosenOption(t *testing.T) {
	menu := func(values ...string) string {
		var options []string
		for _, v := range values {
			options = append(options, `{"text":{"type":"plain_text","text":"`+v[:1]+`"},"value":"`+v+`"}`)
		}
		return `[{"type":"actions","block_id":"decide","elements":[{"type":"overflow","action_id":"more","options":[` + strings.Join(options, ",") + `]}]}]`
	}
	w := newWorld(t)
	_, got := w.receiver(nil)
	for _, values := range [][]string{{"a"}, {"a", "b", "c", "d", "e", "f"}, {"a", strings.Repeat("b", 151)}} {
		assert.Equal(t, "invalid_blocks", w.call("chat.postMessage", "channel", "CHELP", "text", "x", "blocks", menu(values...)).Error)
	}
	require.NoError(t, w.Click(w.ctx, "UOUT", w.post("blocks", menu("a1", "b2")), "b"))
	chosen := receive(w, got).interaction(t).ActionCallback.BlockActions[0]
	assert.Equal(t, []string{"overflow", "more", "", "b2"}, []string{string(chosen.Type), chosen.ActionID, chosen.Value, chosen.SelectedOption.Value})
}

func TestTriggerIsGoodOnceAndBriefly(t *testing.T) {
	w := newWorld(t)
	_, got := w.receiver(nil)
	m := w.post("blocks", card)
	trigger := func() string {
		require.NoError(t, w.Click(w.ctx, "UANA", m, "Deny"))
		return receive(w, got).interaction(t).TriggerID
	}
	open := func(trigger, title string) error {
		_, err := w.api.OpenView(trigger, reasonForm(title))
		return err
	}
	first, second := trigger(), trigger()
	assert.EqualError(t, open(first, strings.Repeat("x", 25)), "invalid_arguments")
	assert.NoError(t, open(first, "Deny"))
	assert.EqualError(t, open(first, "Deny"), "exchanged_trigger_id")
	w.advance(4 * time.Second)
	assert.EqualError(t, open(second, "Deny"), "expired_trigger_id")
}

func TestModalRoundTrip(t *testing.T) {
	w := newWorld(t)
	w.receiver(func(rw http.ResponseWriter, d delivery) {
		in := d.interaction(t)
		if in.Type == slack.InteractionTypeBlockActions {
			_, err := w.api.OpenView(in.TriggerID, reasonForm("Deny"))
			assert.NoError(t, err)
			return
		}
		assert.Equal(t, "r1", in.View.PrivateMetadata)
		assert.Empty(t, in.Channel.ID)
		if in.View.State.Values["why"]["text"].Value == "no" {
			assert.NoError(t, json.NewEncoder(rw).Encode(slack.NewErrorsViewSubmissionResponse(map[string]string{"why": "Say more."})))
		}
	})
	require.NoError(t, w.Click(w.ctx, "UANA", w.post("blocks", card), "Deny"))
	modal, err := w.WaitModal(w.ctx, "UANA")
	require.NoError(t, err)
	assert.Equal(t, "Reason", modal.PlainText())

	assert.ErrorContains(t, w.Submit(w.ctx, "UANA", nil), "required")
	assert.ErrorContains(t, w.Submit(w.ctx, "UANA", map[string]string{"Typo": "x"}), "no input")
	assert.Equal(t, slacksim.FormErrors{"why": "Say more."}, w.Submit(w.ctx, "UANA", map[string]string{"Reason": "no"}))
	require.NoError(t, w.Submit(w.ctx, "UANA", map[string]string{"why": "Too much."}))
	_, open := w.Modal("UANA")
	assert.False(t, open)
}

func TestResponseURLOverwritesUnlessToldNotTo(t *testing.T) {
	w := newWorld(t)
	_, got := w.receiver(nil)
	m := w.post("blocks", card)
	require.NoError(t, w.Click(w.ctx, "UBEN", m, "Approve"))
	url := receive(w, got).interaction(t).ResponseURL
	respond := func(body string) int {
		response, err := http.Post(url, "application/json", strings.NewReader(body))
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	for range 4 {
		respond(`{"text":"Not yours to decide.","replace_original":false}`)
	}
	assert.Len(t, w.Ephemerals("UBEN"), 4)
	assert.NotEmpty(t, w.History("CHELP")[0].Buttons())
	respond(`{"text":"Oops."}`)
	assert.Empty(t, w.History("CHELP")[0].Buttons())
	assert.Equal(t, http.StatusNotFound, respond(`{"text":"A sixth."}`))
}
