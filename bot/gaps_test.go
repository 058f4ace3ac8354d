package bot_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const openSocket = "apps.connections.open"

// slowDial returns once the dial that cause brings about is being held.
func (d desk) slowDial(cause func()) (release func()) {
	d.t.Helper()
	hold, dials := make(chan struct{}), d.Sim.Calls(openSocket)
	d.Sim.Fail(openSocket, slacksim.Fault{Hold: hold})
	cause()
	d.must(d.Sim.WaitCalls(d.Context(), openSocket, dials+1))
	return func() { close(hold) }
}

// status sends the bot a request, and returns zero if there is no answer.
func (d desk) status(method, path string, header http.Header, body []byte) int {
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.Bot.URL+path, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header, request.Close = header, true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// retry delivers an event as Slack's third try.
func (d desk) retry(event string) {
	d.t.Helper()
	body, now := d.wrap(event), fmt.Sprint(time.Now().Unix())
	mac := hmac.New(sha256.New, []byte(d.Env["SLACK_SIGNING_SECRET"]))
	mac.Write(fmt.Appendf(nil, "v0:%s:%s", now, body))
	require.Equal(d.t, http.StatusOK, d.status(http.MethodPost, "/slack/events", http.Header{
		"X-Slack-Request-Timestamp": {now}, "X-Slack-Signature": {fmt.Sprintf("v0=%x", mac.Sum(nil))}, "X-Slack-Retry-Num": {"3"},
	}, body))
}

func TestHistoryIsReadOnceTheSocketIsOpen(t *testing.T) {
	d := newDesk(t, rig.Options{Socket: true})
	d.down()
	release := d.slowDial(func() { d.Bot = d.StartReplica(d.ConfigPath) })
	m := d.missed(rig.Channel, "", rig.Support1, d.Mention(raise))
	assert.Zero(t, d.Sim.Calls("users.conversations"), "a reading now would miss what is said next")
	release()
	d.ThreadOf(m).Wait(rig.Card)
}

func TestASocketThatClosesBeforeItsSuccessorOpensCostsNoMessage(t *testing.T) {
	d := newDesk(t, rig.Options{Socket: true})
	release := d.slowDial(d.Sim.RefreshSockets)
	d.Sim.DropSockets()
	require.Eventually(t, func() bool {
		return d.status(http.MethodGet, "/readyz", http.Header{}, nil) == http.StatusServiceUnavailable
	}, patience, poll)
	m := d.missed(rig.Channel, "", rig.Support1, d.Mention(raise))
	release()
	d.ThreadOf(m).Wait(rig.Card)
}

func TestWhatCouldNotBeStoredIsCaughtUpWithNoFurtherDelivery(t *testing.T) {
	var failing atomic.Bool
	d := newDesk(t, rig.Options{AroundCommit: func(commit func() error) error {
		if failing.Load() {
			return errors.New("the disk is full")
		}
		return commit()
	}})
	failing.Store(true)
	m, err := d.Sim.Say(d.Context(), slacksim.Post{User: rig.Support1, Channel: rig.Channel, Text: d.Mention(raise)})
	d.unheard(err)
	failing.Store(false)
	d.ThreadOf(m).Wait(rig.Card)
}

func TestStoppingDuringADialIsNoFailureToConnect(t *testing.T) {
	d := newDesk(t, rig.Options{Socket: true})
	d.slowDial(d.Sim.DropSockets)
	d.Bot.Stop()
	assert.NotContains(t, d.Bot.Log(), "cannot connect")
}

func TestLateNewsOfAClosedChannelIsChecked(t *testing.T) {
	t.Parallel()
	for event, shut := range map[string]string{"channel_archive": "archived", "channel_left": "bot removed"} {
		news := fmt.Sprintf(`{"type":%q,"channel":%q}`, event, rig.Channel)
		t.Run(event+" no longer true", func(t *testing.T) {
			d := newDesk(t, rig.Options{})
			thread, card := d.pending(rig.Channel, raise)
			d.retry(news)
			thread.Drain(rig.Support1)
			d.Click(rig.Lead1, card, "Approve")
			thread.Wait(rig.Card, "Applied")
		})
		t.Run(event+" still true", func(t *testing.T) {
			d := newDesk(t, rig.Options{})
			d.pending(rig.Channel, raise)
			d.Sim.SetEventsURL()
			d.unheard(closings[shut](d.Sim, d.Context(), rig.Channel))
			d.retry(news)
			d.direct(rig.Support1, rig.Notice, "Undeliverable")
		})
	}
}

func TestARequestWhoseThreadWasDeletedDuringDowntimeIsClosed(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, _ := d.pending(rig.Channel, raise)
	d.down()
	for _, m := range slices.Backward(d.Sim.Thread(rig.Channel, thread.Root.TS)) {
		d.unheard(d.Sim.Delete(d.Context(), m))
	}
	d.Start()
	d.direct(rig.Support1, rig.Notice, "Undeliverable", "its thread was deleted")
}
