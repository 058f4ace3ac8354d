package slacksim_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack/socketmode"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

// connect runs slack-go's Socket Mode client, acknowledging every envelope.
func (w *world) connect() <-chan socketmode.Request {
	client, got := socketmode.New(w.api), make(chan socketmode.Request, 100)
	ctx, stop := context.WithCancel(w.ctx)
	w.t.Cleanup(stop)
	go func() { _ = client.RunContext(ctx) }() // ends with the test
	go func() {
		for {
			select {
			case e := <-client.Events:
				if e.Request != nil && e.Request.EnvelopeID != "" {
					got <- *e.Request
					assert.NoError(w.t, client.Ack(*e.Request))
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return got
}

func (w *world) dial() (*websocket.Conn, int) {
	_, url, err := w.api.StartSocketModeContext(w.ctx)
	require.NoError(w.t, err)
	conn, response, _ := websocket.DefaultDialer.DialContext(w.ctx, url, nil)
	require.NotNil(w.t, response)
	require.NoError(w.t, response.Body.Close())
	return conn, response.StatusCode
}

func TestSocketModeSurvivesRefreshAndDrop(t *testing.T) {
	w := newWorld(t)
	got := w.connect()
	m := w.post("blocks", card)
	for _, disturb := range []func(){func() {}, w.RefreshSockets, w.DropSockets} {
		disturb()
		require.NoError(t, w.WaitForSocket(w.ctx))
		_, err := w.Say(w.ctx, remark)
		require.NoError(t, err)
		assert.Equal(t, "events_api", receive(w, got).Type)
		require.NoError(t, w.Click(w.ctx, "UANA", m, "Approve"))
		assert.Equal(t, "interactive", receive(w, got).Type)
	}
	assert.Equal(t, 3, w.Calls("apps.connections.open"))
}

func TestSocketGreetsPingsAndRetries(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) {
		c.AckTimeout, c.PingInterval, c.Retries = 100*time.Millisecond, time.Millisecond, []time.Duration{0}
	})
	_, err := w.Say(w.ctx, remark)
	assert.ErrorIs(t, err, slacksim.ErrNotAcknowledged)
	w.RefuseSockets(true)
	_, status := w.dial()
	assert.Equal(t, http.StatusServiceUnavailable, status)

	w.RefuseSockets(false)
	conn, _ := w.dial()
	defer func() { assert.NoError(t, conn.Close()) }()
	pinged := false
	conn.SetPingHandler(func(string) error { pinged = true; return nil })
	require.NoError(t, w.WaitForSocket(w.ctx))
	_, err = w.Say(w.ctx, remark)
	assert.ErrorIs(t, err, slacksim.ErrNotAcknowledged)

	var hello, first, retry socketmode.Request
	for _, into := range []*socketmode.Request{&hello, &first, &retry} {
		require.NoError(t, conn.ReadJSON(into))
	}
	assert.Equal(t, "hello", hello.Type)
	assert.Equal(t, first.Payload, retry.Payload)
	assert.NotEqual(t, first.EnvelopeID, retry.EnvelopeID)
	assert.Equal(t, 1, retry.RetryAttempt)
	assert.Equal(t, "timeout", retry.RetryReason)
	assert.True(t, pinged)
}
