package slacksim_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

func (w *world) tryPost(text string) error {
	_, _, err := w.api.PostMessageContext(w.ctx, "CHELP", slack.MsgOptionText(text, false))
	return err
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault  slacksim.Fault
		want   string
		stored int
	}{
		"error":      {slacksim.Fault{Error: "restricted_action"}, "restricted_action", 0},
		"status":     {slacksim.Fault{Status: http.StatusBadGateway}, "502", 0},
		"rate limit": {slacksim.Fault{RetryAfter: 1500 * time.Millisecond}, "2s", 0},
		"landed":     {slacksim.Fault{Landed: true}, "internal_error", 1},
		"hangup":     {slacksim.Fault{Landed: true, Hangup: true}, "EOF", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Fail("chat.postMessage", c.fault)
			assert.ErrorContains(t, w.tryPost("x"), c.want)
			assert.Len(t, w.History("CHELP"), c.stored)
			assert.NoError(t, w.tryPost("x"), "the fault is used up")
			assert.Equal(t, 2, w.Calls("chat.postMessage"))
			assert.Empty(t, w.Rejected())
		})
	}
}

func TestFaultMatchesUntilLifted(t *testing.T) {
	w := newWorld(t)
	lift := w.Fail("chat.postMessage", slacksim.Fault{Times: slacksim.Always, Match: func(c slacksim.Call) bool { return c.Text == "card" }})
	assert.Error(t, w.tryPost("card"))
	assert.NoError(t, w.tryPost("notice"))
	assert.Error(t, w.tryPost("card"))
	lift()
	assert.NoError(t, w.tryPost("card"))
}

func TestHeldCallBlocksNoOther(t *testing.T) {
	w := newWorld(t)
	hold, done := make(chan struct{}), make(chan error)
	w.Fail("chat.postMessage", slacksim.Fault{Hold: hold})
	go func() { done <- w.tryPost("held") }()
	require.NoError(t, w.WaitCalls(w.ctx, "chat.postMessage", 1))
	require.NoError(t, w.tryPost("free"))
	assert.Len(t, w.History("CHELP"), 1)
	close(hold)
	require.NoError(t, receive(w, done))
	assert.Equal(t, "held", w.History("CHELP")[1].Text)
}
